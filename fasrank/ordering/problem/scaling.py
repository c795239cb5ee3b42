"""Turn a strong component's net weights into whole numbers, so that a bound on those holds for the real ones."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fasrank.ordering.problem.component import Component, Dense, Sparse, matrix_arcs
from fasrank.ordering.problem.graph import adjacency, offsets, strong_components

FLOAT_TOLERANCE = 1e-6  # the largest gap, as a share of the avoidable cost, that counts as a proof for float weights
_FLOAT_BITS = 56
_WIDE_INTEGERS = 2**44
_WIDE_RANGE = 1024
_OFF_STEP = 1e-10  # how far a weight may be from a multiple of the step, as a share of itself
_TIE_DIGITS = 10  # of the heaviest float weight: fewer than sums of floats get right, and more than data have
_DIVISORS = np.arange(1.0, 101)[:, None]  # of the lightest weight, to try as the step


@dataclass(frozen=True)
class Scale:
    """A whole weight of 1 stands for ``factor * 2**exponent``.

    Floats are rounded down, except ``raised`` arcs so light that they would vanish, which get weight 1. Floats that
    are all multiples of one ``step`` become those multiples, so that a bound can still be rounded up to the next.
    """

    exact: bool
    factor: int = 1
    exponent: int = 0
    raised: int = 0
    step: float = 0.0

    @property
    def unit(self) -> Fraction:
        return Fraction(self.step) or self.factor * Fraction(2) ** self.exponent

    def real(self, value: int) -> int | float:
        if self.exact:
            return value * self.factor
        return value * self.step if self.step else math.ldexp(value, self.exponent)

    def real_bound(self, bound: int) -> int | float:
        return self.real(max(bound - self.raised, 0))

    def proves(self, component: Component, order: np.ndarray, cost: int, bound: int) -> bool:
        """Say whether ``bound`` proves ``order`` optimal for the real weights."""
        if self.exact:
            return bound >= cost
        room = FLOAT_TOLERANCE * cost - (cost - bound + self.raised)
        if self.step:
            return room >= 2 * _OFF_STEP * cost
        # Rounding down took less than 1 from each backward arc.
        return room >= 0 and (room >= component.n**2 or room >= _unweighted(component).cost(order))


def _unweighted(component: Component) -> Component:
    if isinstance(component, Dense):
        return Dense(np.sign(component.margins))
    return Sparse(component.n, component.tail, component.head, np.sign(component.weight))


def whole_matrix(margins: np.ndarray, seek_step: bool) -> tuple[Dense, Scale]:
    """Scale the antisymmetric matrix of a strong component."""
    top = margins.max().item()
    if _may_need_cap(margins.dtype, top):
        heavy = margins > top / _WIDE_RANGE
        if 2 * np.count_nonzero(heavy) < np.count_nonzero(margins) and _is_acyclic(*adjacency(heavy)):
            cap = _cap(len(margins), *matrix_arcs(margins))
            margins = margins.clip(-cap, cap)
    whole, scale = whole_values(margins, 2, seek_step)
    return Dense(whole), scale


def whole_arcs(n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray, seek_step: bool) -> tuple[Sparse, Scale]:
    """Scale the net arcs of a strong component, sorted by tail."""
    top = weight.max()
    if _may_need_cap(weight.dtype, top):
        heavy = weight > top / _WIDE_RANGE
        if not heavy.all() and _is_acyclic(offsets(tail[heavy], n), head[heavy]):
            weight = np.minimum(weight, _cap(n, tail, head, weight))
    whole, scale = whole_values(weight, 1, seek_step)
    return Sparse(n, tail, head, whole), scale


def _may_need_cap(dtype: np.dtype, top: float) -> bool:
    return dtype.kind == "f" or top > _WIDE_INTEGERS


def _is_acyclic(start: np.ndarray, head: np.ndarray) -> bool:
    return strong_components(start, head)[1] == len(start) - 1


def _cap(n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> int | float:
    """Return a weight to which heavier arcs can be lowered without changing any optimal order or its cost.

    Without it a few huge arcs would use up all the digits. If the arcs above a level hold no cycle, some order
    pays at most the lighter ones, and no optimal order reverses an arc that costs more than that.
    """
    levels = np.frexp(weight)[1]
    cyclic, acyclic = int(levels.min()) - 1, int(levels.max())
    while acyclic - cyclic > 1:
        middle = (cyclic + acyclic) // 2
        heavy = levels > middle
        if _is_acyclic(offsets(tail[heavy], n), head[heavy]):
            acyclic = middle
        else:
            cyclic = middle
    return min(2 * weight[levels <= acyclic].sum().item(), weight.max().item())


def _common_step(weight: np.ndarray) -> float:
    """Return a step of which each weight is all but a multiple, and never less; or 0 if none is found."""

    def on_step(multiples: np.ndarray) -> np.ndarray:
        return (abs(multiples - np.rint(multiples)) <= _OFF_STEP * multiples).all(axis=-1)

    least = float(weight.min())
    if float(weight.sum()) / least > 2 ** (_FLOAT_BITS - 7):
        return 0.0
    for divisor in _DIVISORS[on_step(weight[:: len(weight) // 50 + 1] / least * _DIVISORS), 0][:8]:
        if on_step(multiples := weight / least * divisor):
            return float((weight / np.rint(multiples)).min())
    return 0.0


def whole_values(values: np.ndarray, copies: int, seek_step: bool) -> tuple[np.ndarray, Scale]:
    """Scale ``values``, in which each arc's weight stands ``copies`` times, with either sign."""
    if values.dtype.kind == "i":
        flat = values.ravel()
        factor = int(np.gcd.reduce(flat[:64]))
        if factor != 1:
            factor = int(np.gcd.reduce(flat))
        return values if factor == 1 else values // factor, Scale(exact=True, factor=factor)
    if seek_step and (step := _common_step(values[values > 0])):
        return np.rint(values / step).astype(np.int64), Scale(exact=False, step=step)
    exponent = math.frexp(np.maximum(values, 0).sum())[1] - _FLOAT_BITS
    whole = np.ldexp(values, -exponent).astype(np.int64)  # rounds toward zero
    raised = int(np.count_nonzero(values) - np.count_nonzero(whole))
    if raised:
        vanished = whole == 0
        whole[vanished] = np.sign(values[vanished])
    return whole, Scale(exact=False, exponent=exponent, raised=raised // copies)


def rounded_for_ties(weight: np.ndarray) -> np.ndarray:
    """Return weights as whole numbers whose sums are equal where those of the floats are meant to be."""
    if weight.dtype.kind == "i" or not weight.any():
        return weight.astype(np.int64, copy=False)
    power = math.floor(math.log10(weight.max()))
    with np.errstate(over="ignore"):
        step = _common_step(weight[weight > 0])
    return np.rint(weight / step if step else weight / 10.0**power * 10 ** (_TIE_DIGITS - 1)).astype(np.int64)
