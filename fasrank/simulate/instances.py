"""Generated feedback arc set instances: random, with a planted optimum, or from a simulated cohort."""

from typing import NamedTuple

import numpy as np

from fasrank.ordering.problem.checks import MAX_INTEGER_TOTAL, MAX_ITEMS
from fasrank.ordering.problem.tournament import Tournament
from fasrank.simulate import MODELS
from fasrank.system.memory import require_memory
from fasrank.system.names import require_known

MAX_WEIGHT = 100
_CYCLE_LENGTH = 4
_ARCS_PER_CYCLE = 6


class Planted(NamedTuple):
    """An instance and its least cost."""

    tournament: Tournament
    optimum: int


def random(n: int, arcs: int | None = None, max_weight: int = MAX_WEIGHT, seed: int = 0) -> Tournament:
    """Return a matrix of whole weights from 0 to `max_weight`, or a graph of `arcs` distinct arcs of weight 1 up."""
    rng = _checked_rng(n, arcs, max_weight, seed)
    if arcs is None:
        return Tournament(rng.integers(0, max_weight, (n, n), endpoint=True))
    tail, offset = np.divmod(np.sort(rng.choice(n * (n - 1), arcs, replace=False)), max(n - 1, 1))
    return Tournament.from_arcs(n, tail, offset + (offset >= tail), rng.integers(1, max_weight, arcs, endpoint=True))


def planted(n: int, arcs: int | None = None, max_weight: int = MAX_WEIGHT, seed: int = 0) -> Planted:
    """Return an instance whose optimum is known by construction, as a matrix or a graph of `arcs` arcs.

    The instance is a sum of cycles, each with one weight on all its arcs, and of arcs that agree with a hidden order.
    Every order pays for at least one arc of each cycle, and the hidden order pays for exactly one. Parallel arcs
    can occur.
    """
    rng = _checked_rng(n, arcs, max_weight, seed)
    if n < _CYCLE_LENGTH:
        raise ValueError(f"A planted instance needs at least {_CYCLE_LENGTH} items, got {n}.")
    total = n * (n - 1) if arcs is None else arcs
    require_memory(100 * total, f"A planted instance of {total:,} arcs")
    n_cycles = total // _ARCS_PER_CYCLE
    cycles = _rising(rng, n, n_cycles, _CYCLE_LENGTH)
    forward = _rising(rng, n, total - cycles.size, 2)
    weights = rng.integers(1, max_weight, n_cycles + len(forward), endpoint=True)

    # Neither the items' numbers nor the order of the arcs may give the hidden order away.
    item, shuffle = rng.permutation(n), rng.permutation(total)
    tail = item[np.concatenate([cycles.ravel(), forward[:, 0]])]
    head = item[np.concatenate([np.roll(cycles, -1, axis=1).ravel(), forward[:, 1]])]
    weight = np.concatenate([weights[:n_cycles].repeat(_CYCLE_LENGTH), weights[n_cycles:]])
    graph = Tournament.from_arcs(n, tail[shuffle], head[shuffle], weight[shuffle])
    return Planted(Tournament(graph.to_dense()) if arcs is None else graph, int(weights[:n_cycles].sum()))


def cohort(n: int, model: str = "wheel", seed: int = 0) -> Tournament:
    """Return the tournament of the true margins between `n` subjects of a model in `fasrank.simulate.MODELS`."""
    require_known(model, MODELS, "model")
    _checked_rng(n, None, 1, seed)
    law = MODELS[model]()
    return Tournament(np.maximum(law.margins(law.sample(n, censoring=0, seed=seed)[0]), 0))


def _rising(rng: np.random.Generator, n: int, rows: int, length: int) -> np.ndarray:
    """Return rows of strictly increasing positions below `n`."""
    return np.sort(rng.integers(0, n - length, (rows, length), endpoint=True), axis=1) + np.arange(length)


def _checked_rng(n: int, arcs: int | None, max_weight: int, seed: int) -> np.random.Generator:
    if not 1 <= n <= MAX_ITEMS:
        raise ValueError(f"The number of items must be from 1 to {MAX_ITEMS:,}, got {n:,}.")
    if arcs is not None and not 0 <= arcs <= n * (n - 1):
        raise ValueError(f"{n:,} items can have from 0 to {n * (n - 1):,} arcs, got {arcs:,}.")
    if not 1 <= max_weight <= MAX_INTEGER_TOTAL:
        raise ValueError(f"The largest weight must be from 1 to 2**62, got {max_weight}.")
    if seed < 0:
        raise ValueError(f"The seed must be at least 0, got {seed}.")
    require_memory(24 * n * n if arcs is None else 80 * n + 100 * arcs, f"An instance of {n:,} items")
    return np.random.default_rng(seed)
