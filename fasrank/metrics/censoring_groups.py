"""Where censoring depends on the covariates, part the subjects into groups that each get a censoring curve."""

import numpy as np

from fasrank.metrics.inputs import copies
from fasrank.survival.censoring import CensoringCurve
from fasrank.survival.design import Observed
from fasrank.survival.drop_out import STRICT, DropOut, significant

_LEVELS = (STRICT,) + (0.2,) * 5  # of the test for a split at each depth; once censoring does depend, doubt is cheap
_CUTS = np.array([-0.7, 0.0, 0.7])  # deviations from a column's mean: about its quartiles, with no sort
_FEWEST_FOLLOWED = 10  # subjects' worth of a group that would reach the time; fewer make its weights too noisy
_MOST_TRIED = 12  # splits of one group, each of which costs two curves


def censoring_groups(observed: Observed, until: float, covariates: np.ndarray, depth: int = 0) -> list[np.ndarray]:
    """Return the rows of each group, from a tree whose splits are log-rank tests of the censoring before `until`.

    There is one group unless some column shows a dependence. A split must leave both sides followed that far, so
    subjects who could never be seen then, such as the last to be recruited, stay with others who stand for them.
    """
    above = _best_split(observed, until, covariates, _LEVELS[depth]) if depth < len(_LEVELS) else None
    if above is None:
        return [np.arange(len(covariates))]
    groups = []
    for side in (np.flatnonzero(above), np.flatnonzero(~above)):
        groups += [side[rows] for rows in censoring_groups(observed.subset(side), until, covariates[side], depth + 1)]
    return groups


def _best_split(observed: Observed, until: float, covariates: np.ndarray, level: float) -> np.ndarray | None:
    drop_out, weight = DropOut.before(until, observed), observed.weight
    if not drop_out.lost.any():
        return None
    mean = weight @ covariates / weight.sum()
    cuts = mean + _CUTS[:, None] * np.sqrt(weight @ (covariates - mean) ** 2 / weight.sum())
    scores = np.concatenate([drop_out.scores(covariates > cut, weight / copies(weight)) for cut in cuts])
    for split in np.argsort(-scores)[: min(significant(scores, level).sum(), _MOST_TRIED)]:
        above = covariates[:, split % len(mean)] > cuts.flat[split]
        if all(_is_followed(observed.subset(side), until) for side in (above, ~above)):
            return above
    return None


def _is_followed(observed: Observed, until: float) -> bool:
    curve = CensoringCurve(observed.time, observed.ended, observed.weight)
    return bool(curve.before(until) * copies(observed.weight).sum() >= _FEWEST_FOLLOWED)
