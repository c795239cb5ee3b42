"""Each column's part in a subject's probability: its Shapley value against the made-up subjects of a `Background`.

A *walk* turns a made-up subject into the real one, a column at a time, and credits each column with the change that it
makes. Each made-up subject is walked in an order of its own and in the reverse. That is exact for effects of one or two
columns, and the errors from higher interactions average out over the orders. All subjects take the same walks.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.special import logit

from fasrank.pairs.rows import distinct_rows
from fasrank.ranker.background import Background

Probability = Callable[[np.ndarray], np.ndarray]  # of the rows of a standardised matrix

MAX_STEPS = 20  # of a walk. In a wider table, the columns that matter least take one step together
_VALUES_AT_ONCE = 1 << 22  # 32 MB of rows for each call of the model
_DRAWN = 8  # random orders to choose from, for each one that is needed; more gained nothing
_PROBES = 4  # made-up subjects in whom a column's effect by itself is measured
_KNOT_STRIDE = 4  # it is measured at every fourth quantile, and is taken as straight between them
_BEYOND = np.array([0.5, 1.5, 4.0])  # deviations past the outer quantiles at which that effect is measured too
_EDGE = 1e-9  # keeps log odds finite


def shapley_parts(probability: Probability, background: Background, Z: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each source column's part for each row of `Z`, and the base that they add to."""
    made_up, sources = background.subjects(), background.sources
    base, n_columns = float(probability(made_up).mean()), sources.max() + 1
    rows, row = distinct_rows(Z)
    if n_columns <= MAX_STEPS:
        return _walk(probability, made_up, rows, sources)[row], base

    effects, spreads = _lone_effects(probability, background, rows)
    leading, others = np.split(np.argsort(-spreads, kind="stable"), [MAX_STEPS - 1])
    step = np.full(n_columns, len(leading))
    step[leading] = np.arange(len(leading))
    walked = _walk(probability, made_up, rows, step[sources])
    parts = np.empty((len(rows), n_columns))
    parts[:, leading] = walked[:, :-1]
    slope = _slope(base, base + walked.sum(axis=1))
    parts[:, others] = _shared_out(walked[:, -1], effects[:, others] * slope[:, None])
    return parts[row], base


def _walk(probability: Probability, made_up: np.ndarray, rows: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the mean change that each step makes, for each row. Covariate j changes in step ``step[j]``."""
    n_steps = step.max() + 1
    turns = _balanced_orders(len(made_up), n_steps)
    turns = np.vstack([turns, n_steps - 1 - turns])  # when each walk takes each step
    starts = np.tile(made_up, (2, 1))
    first, last = probability(starts), probability(rows)
    parts = np.zeros((len(rows), n_steps))
    height = max(1, _VALUES_AT_ONCE // (n_steps * len(step)))
    for start, turn, at_start in zip(starts, turns, first, strict=True):
        for top in range(0, len(rows), height):
            some = slice(top, top + height)
            parts[some] += _changes(probability, start, rows[some], turn[step], at_start, last[some])[:, turn]
    return parts / len(starts)


def _balanced_orders(count: int, n_steps: int) -> np.ndarray:
    """Return orders in which each of any three steps is the middle one about equally often.

    An order and its reverse misplace an effect of three columns only by which is in the middle, so these errors cancel.
    """
    drawn = np.random.default_rng(1).permuted(np.tile(np.arange(n_steps), (_DRAWN * count, 1)), axis=1)
    triples = np.array(list(combinations(range(n_steps), 3)), dtype=np.intp).reshape(-1, 3)
    excess = 3 * (drawn[:, triples].argsort().argsort() == 1).reshape(len(drawn), -1) - 1
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(int(np.argmin(excess @ excess[chosen].sum(axis=0))))
    return drawn[chosen]


def _changes(
    probability: Probability, start: np.ndarray, rows: np.ndarray, turn: np.ndarray, first: float, last: np.ndarray
) -> np.ndarray:
    """Return the change at each turn of one walk, from `start` with probability `first` to `rows` with `last`."""
    turns = np.arange(turn.max() + 1)
    # A turn that changes no value, as is common with categories, needs no call of the model.
    moves = (rows != start) @ (turn[:, None] == turns)
    done = moves.cumsum(axis=1)
    subject, when = np.nonzero(moves & (done < done[:, -1:]))
    reached = np.full((len(rows), len(turns) + 1), first)  # after each number of moves
    reached[np.arange(len(rows)), done[:, -1]] = last
    if len(subject):
        # Subjects often share the first few values that a walk takes from them.
        mixed, index = distinct_rows(np.where(turn <= when[:, None], rows[subject], start))
        reached[subject, done[subject, when]] = probability(mixed)[index]
    return np.diff(np.take_along_axis(reached, done, axis=1), prepend=reached[:, :1], axis=1)


def _lone_effects(probability: Probability, background: Background, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what each column by itself adds to each row's log odds, and its spread over the background."""
    probes, effects, spreads = background.subjects()[:_PROBES], [], []
    for source in range(background.sources.max() + 1):
        own = background.sources == source
        quantiles, values = background.quantiles[:, own], rows[:, own]
        if own.sum() == 1:  # a table of its effect serves any number of rows
            usual = np.unique(quantiles)
            knots = np.concatenate([usual[0] - _BEYOND[::-1], usual[:-1:_KNOT_STRIDE], usual[-1:], usual[-1] + _BEYOND])
            table = _log_odds(probability, probes, own, knots[:, None])
            effect = np.interp(np.append(quantiles, values), knots, table)
        else:
            levels, level = distinct_rows(np.vstack([quantiles, values]))
            effect = _log_odds(probability, probes, own, levels)[level]
        usual, effect = np.split(effect, [len(quantiles)])
        effects.append(effect - usual.mean())
        spreads.append(usual.std())
    return np.column_stack(effects), np.array(spreads)


def _log_odds(probability: Probability, probes: np.ndarray, own: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the mean log odds of the probes, with their `own` covariates set to each row of `values`."""
    changed = np.tile(probes, (len(values), 1, 1))
    changed[:, :, own] = values[:, None]
    chances = probability(changed.reshape(-1, len(own))).clip(_EDGE, 1 - _EDGE)
    return logit(chances).reshape(len(values), -1).mean(axis=1)


def _slope(base: float, chances: np.ndarray) -> np.ndarray:
    """Return the probability gained for each unit of log odds, on the way from the base to each of the chances."""
    rise = logit(chances.clip(_EDGE, 1 - _EDGE)) - logit(np.clip(base, _EDGE, 1 - _EDGE))
    return np.divide(chances - base, rise, out=np.full(len(rise), base * (1 - base)), where=np.abs(rise) > _EDGE)


def _shared_out(total: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """Adjust each row of effects, in proportion to their sizes, so that it adds up to its total."""
    sizes = np.abs(effects) + np.finfo(np.float64).tiny
    return effects + (total - effects.sum(axis=1))[:, None] * (sizes / sizes.sum(axis=1, keepdims=True))
