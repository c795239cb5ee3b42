"""Temperatures for annealing, read off the arcs that a local optimum leaves backward."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from fasrank.ordering.heuristics.descent import Expired
from fasrank.ordering.problem.component import Component, Dense
from fasrank.ordering.problem.graph import positions
from fasrank.system.clock import now


@dataclass(frozen=True)
class CoolingTuning:
    """The shape of a schedule. A heat is a temperature in units of ``Scales.heavy``."""

    full_heat: float = 0.9  # at which an order forgets where it started
    settled_heat: float = 0.1  # at which the heavy arcs have settled, so most sweeps are spent above it
    least_fall: float = 2.5  # the factor by which even a cool run falls in those sweeps
    quench_share: float = 0.1  # of the sweeps: the last ones, which settle the light arcs
    cold: float = 1 / 30  # of the mean weight, for each unit of heat: the end, where hardly a move goes uphill
    corrections: int = 16  # the least number of times that a timed run adjusts its pace, so that it ends on time


TUNING = CoolingTuning()


@dataclass(frozen=True)
class Scales:
    """The backward arcs of an order: their total and mean weight, and their weight and length averaged by weight."""

    total: int
    mean: float
    heavy: float
    length: float

    @classmethod
    def of(cls, component: Component, order: np.ndarray) -> Scales | None:
        """Return None if no arc points backward."""
        position = positions(order).astype(np.int32)
        if isinstance(component, Dense):
            backward = np.flatnonzero((component.margins > 0) & (position[:, None] > position))
            (tail, head), weight = np.divmod(backward, component.n), component.margins.take(backward)
        else:
            backward = np.flatnonzero(position[component.tail] > position[component.head])
            tail, head, weight = component.tail[backward], component.head[backward], component.weight[backward]
        if len(weight) == 0:
            return None
        total = int(weight.sum())
        share = weight / total
        length = (share * (position[tail] - position[head])).sum()
        return cls(total, total / len(weight), float((share * weight).sum()), float(length))

    def clip(self, margins: np.ndarray) -> np.ndarray:
        """No better order turns an arc that outweighs all the backward ones, so its excess need not use up bits."""
        cap = min(2 * self.total, 2**62)
        return margins.clip(-cap, cap)


@dataclass(frozen=True)
class Cooling:
    """A schedule of ``sweeps`` temperatures. With ``seconds``, that is a first guess and the clock sets the pace."""

    scales: Scales
    sweeps: int
    heat: float = TUNING.full_heat
    seconds: float | None = None
    expired: Expired = None

    def stopped(self) -> bool:
        return self.expired is not None and self.expired()

    def slices(self, size: int) -> Iterator[np.ndarray]:
        """Yield the temperatures, at most ``size`` at a time, until the schedule ends or is stopped."""
        settled = min(TUNING.settled_heat, self.heat / TUNING.least_fall) * self.scales.heavy
        levels = np.log([self.heat * self.scales.heavy, settled, TUNING.cold * self.heat * self.scales.mean])
        if self.seconds is not None:
            size = min(size, ceil(self.sweeps / TUNING.corrections))
        began, progress, done, left = now(), 0.0, 0, self.sweeps
        while left > 0 and not self.stopped():
            count = min(size, left)
            steps = progress + (1 - progress) * np.arange(1, count + 1) / left
            yield np.exp(np.interp(steps, [0, 1 - TUNING.quench_share, 1], levels))
            progress, done, left = steps[-1], done + count, left - count
            if self.seconds is not None and left > 0:
                spent = max(now() - began, 1e-9)
                left = max(int(done * (self.seconds - spent) / spent), 1)
