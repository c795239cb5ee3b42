"""Covariates made fit for a smooth model: outliers tamed, with a few gentle curves beside each straight line."""

import numpy as np
from numba import njit
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from fasrank.pairs.anonymous import blurred_quantiles, mid_shares
from fasrank.pairs.priors import CURVE, LINE

MAX_LINES = 400  # a wider table is replaced by this many of its principal components
_CLIP = 3.0  # deviations, so that one outlier cannot turn a principal component
_MAX_CURVED = 40  # each curved covariate adds five parameters to every Newton step
_KNOTS = 48  # about one for every second percentile
_WAVES = np.arange(1, 5)  # up to two full turns; real effects bend less
_RANGE, _RANGE_OF_LEVEL = 2.0, 1.4  # of a line with few values; two levels of a category then differ by about 2 too
_RAW_SHARE = 0.6  # a line is this mix of the clipped value and its normal score


class SmoothBasis:
    """Piecewise linear functions of each covariate, which are flat beyond the training range.

    Parameters
    ----------
    X : ndarray of shape (n, p)
    sources : ndarray of shape (p,)
        As in `Training`.
    residuals : ndarray of shape (n,)
        If there are too many numeric covariates to give curves to all, those that follow these most closely get them.

    Attributes
    ----------
    n_lines : int
        The design starts with this many lines; the curves follow.
    owners, kinds : ndarray
        The source of each column of the design, and which of the two it is.
    """

    def __init__(self, X: np.ndarray, sources: np.ndarray, residuals: np.ndarray) -> None:
        clipped, siblings = np.clip(X, -_CLIP, _CLIP), np.bincount(sources)[sources]
        self._curves: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._rotation, line_owners = None, sources
        if X.shape[1] > MAX_LINES:
            self._rotation = randomized_svd(clipped, min(MAX_LINES, len(X)), n_iter=2, random_state=0)[2]
            line_owners = np.full(len(self._rotation), sources.max() + 1)
        ordered = np.ascontiguousarray(np.sort(X.T))
        self._lines = [] if self.rotated else list(map(_line, ordered, siblings > 1))
        for j in np.argsort(-np.abs(residuals @ clipped), kind="stable"):
            knots, values = self._lines[j] if self._lines else _line(ordered[j], False)
            if len(knots) > 3:
                self._curves[int(j)] = knots, _curves(ordered[j], knots, values)
            if len(self._curves) == _MAX_CURVED:
                break
        self.n_lines = len(line_owners)
        self.owners = np.append(line_owners, np.repeat(sources[list(self._curves)], len(_WAVES) + 1))
        self.kinds = np.where(np.arange(len(self.owners)) < self.n_lines, LINE, CURVE)

    @property
    def rotated(self) -> bool:
        """Whether the lines are principal components."""
        return self._rotation is not None

    def collapse(self, coefficients: np.ndarray) -> np.ndarray:
        """Replace any principal components by their fitted sum, and return the coefficients of the new design.

        A model must not keep the components: a training subject lies much nearer to their span than anyone else.
        """
        if self._rotation is None:
            return coefficients
        lines, curves = np.split(coefficients, [self.n_lines])
        self._rotation = (lines @ self._rotation)[None]
        self.owners, self.kinds, self.n_lines = self.owners[self.n_lines - 1 :], self.kinds[self.n_lines - 1 :], 1
        return np.append(1.0, curves)

    def design(self, X: np.ndarray) -> np.ndarray:
        """Return the lines, of variance about 1 or less for a rare category, and then the curves."""
        design, columns = np.empty((len(X), len(self.owners))), np.ascontiguousarray(X.T)
        if self._rotation is not None:
            design[:, : self.n_lines] = np.einsum("ij,kj->ik", np.clip(X, -_CLIP, _CLIP), self._rotation)
        for j, (knots, values) in enumerate(self._lines):
            _interpolate(columns[j], knots, values[:, None], design, j)
        for index, (j, (knots, curves)) in enumerate(self._curves.items()):
            _interpolate(columns[j], knots, curves, design, self.n_lines + index * curves.shape[1])
        return design


def _line(ordered: np.ndarray, one_of_several: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return knots for a sorted column, and the line's values at them."""
    distinct = np.unique(ordered)
    if len(distinct) <= 3:
        # Scaling by the range, not the deviation, leaves a rare category with as small a say as its few rows deserve.
        width = _RANGE_OF_LEVEL if one_of_several else _RANGE
        return distinct, (distinct - ordered.mean()) * width / (np.ptp(distinct) or 1.0)
    knots = blurred_quantiles(ordered, _KNOTS)
    knots = knots if len(knots) > 3 else distinct[np.unique(np.linspace(0, len(distinct) - 1, 5).astype(np.int64))]
    raw, normal = (_standardised(values, ordered, knots) for values in (knots, ndtri(mid_shares(ordered, knots))))
    return knots, _standardised(_RAW_SHARE * raw + (1 - _RAW_SHARE) * normal, ordered, knots)


def _curves(ordered: np.ndarray, knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the values at the knots of curves that are uncorrelated with the line; the wavier, the smaller."""
    shares, line = mid_shares(ordered, knots), np.interp(ordered, knots, values)
    skew = _standardised(ndtri(shares), ordered, knots) - _standardised(knots, ordered, knots)
    position = (shares + (values - values[0]) / np.ptp(values)) / 2
    curves = np.column_stack([skew, np.cos(np.pi * np.outer(position, _WAVES)) * 4 / np.maximum(_WAVES, 2) ** 1.5])
    seen = np.empty((len(ordered), curves.shape[1]))
    _interpolate(ordered, knots, curves, seen, 0)
    return curves - seen.mean(axis=0) - np.outer(values, line @ seen / len(line))


def _standardised(values: np.ndarray, ordered: np.ndarray, knots: np.ndarray) -> np.ndarray:
    seen = np.interp(ordered, knots, values)
    mean = seen.sum() / len(seen)
    seen -= mean
    return (values - mean) / np.sqrt(seen @ seen / len(seen))


@njit(cache=True, nogil=True)
def _interpolate(column: np.ndarray, knots: np.ndarray, values: np.ndarray, out: np.ndarray, start: int) -> None:
    """Interpolate several functions at once, into the columns of ``out`` from ``start`` on."""
    last = len(knots) - 1
    for i in range(len(column)):
        x, passed = min(column[i], knots[last]), 0
        for k in range(last):  # among so few knots, counting is faster than a search that branches
            passed += knots[k + 1] <= x
        left, right = np.uint64(passed), np.uint64(min(passed + 1, last))
        share = max(x - knots[left], 0.0) / (knots[right] - knots[left]) if right > left else 0.0
        for k in range(values.shape[1]):
            out[i, np.uint64(start + k)] = values[left, k] + share * (values[right, k] - values[left, k])
