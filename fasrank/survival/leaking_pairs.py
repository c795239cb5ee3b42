"""Find two columns that give the time together: by a difference, as two dates do, or a ratio, as a total and a rate."""

import numpy as np

from fasrank.survival.association import rank_correlation
from fasrank.survival.percentiles import Ordered, ranks_of

_MIN_ROWS = 20  # with both values; among many pairs, some would fit fewer by chance
_LIKELY = 0.85  # the share of the time's variance that a pair explains, from which it is looked at closely
_CLOSE = 0.96  # the rank correlation that convicts it; ages in whole years reach this for a follow-up of a few
_EXACT = 0.997  # the same, where too few are censored to tell a leak from two strong predictors
_FENCE = 4  # values further out than this many central ranges are taken for slips


def leaking_pairs(
    values: np.ndarray, measured: list[int], examined: list[int], time: np.ndarray, event: np.ndarray
) -> dict[int, int]:
    """Return the partner of each column that is to blame. A pair has two `measured` columns, one of them `examined`."""
    found: dict[int, int] = {}
    leaders = np.flatnonzero(np.isin(measured, examined))
    if len(measured) < 2 or not len(leaders):
        return found
    columns = values[measured]
    for scale in (np.asarray, _logarithm):
        scaled, target = _standardised(scale(columns)), _standardised(scale(time)[None])[0]
        explained, first_slope, second_slope = _pair_fits(scaled[leaders], scaled, target)
        for row in np.flatnonzero(explained.max(axis=1) > _LIKELY):
            first, second = leaders[row], int(explained[row].argmax())
            slopes = first_slope[row, second], second_slope[row, second]
            if _gives_time(slopes[0] * scaled[first], slopes[1] * scaled[second], time, event):
                # The end or the total grows with the time. The start or the rate was known from the beginning.
                blamed, partner = (first, second) if slopes[0] > slopes[1] else (second, first)
                found.setdefault(measured[blamed], measured[partner])
    return found


def _logarithm(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))


def _standardised(values: np.ndarray) -> np.ndarray:
    """Centre and scale each row by its percentiles, and empty its far outliers."""
    ordered = Ordered(values)
    low, middle, high = ordered.at(ranks_of([0.1, 0.5, 0.9], ordered.counts))[:, :, None]
    scaled = (values - middle) / np.where(high > low, high - low, np.nan)
    return np.where(np.abs(scaled) <= _FENCE, scaled, np.nan)


def _pair_fits(first: np.ndarray, second: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regress `target` on each pair of rows, where all three are known. Return R squared and the two slopes."""
    has_a, has_b = (1.0 * ~np.isnan(side + target) for side in (first, second))
    a, b, t = np.nan_to_num(first) * has_a, np.nan_to_num(second) * has_b, np.nan_to_num(target)
    count = has_a @ has_b.T
    with np.errstate(divide="ignore", invalid="ignore"):
        sum_a, sum_b, sum_t = a @ has_b.T, has_a @ b.T, (has_a * t) @ has_b.T
        aa = (a * a) @ has_b.T - sum_a**2 / count
        bb = has_a @ (b * b).T - sum_b**2 / count
        tt = (has_a * t * t) @ has_b.T - sum_t**2 / count
        ab = a @ b.T - sum_a * sum_b / count
        at = (a * t) @ has_b.T - sum_a * sum_t / count
        bt = has_a @ (b * t).T - sum_b * sum_t / count
        determinant = aa * bb - ab**2
        slope_a, slope_b = (bb * at - ab * bt) / determinant, (aa * bt - ab * at) / determinant
        explained = (slope_a * at + slope_b * bt) / tt
    usable = (count >= _MIN_ROWS) & (determinant > 1e-9 * aa * bb) & (np.minimum(np.minimum(aa, bb), tt) > 1e-9)
    return np.where(usable, explained, 0), slope_a, slope_b


def _gives_time(first: np.ndarray, second: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """Honest columns may foretell the events or the censoring, but not both."""
    fitted = first + second
    known = ~np.isnan(fitted)
    groups = known & event, known & ~event
    together, *alone = (rank_correlation(part[known], time[known]) for part in (fitted, first, second))
    # Where nearly all are censored on one day, a date of entry gives the time with no help from the other column.
    if together > _EXACT and 1 - together < (1 - max(alone)) / 2:
        return True
    varied = all(len(np.unique(time[rows])) >= _MIN_ROWS / 2 for rows in groups)
    agreement = [rank_correlation(fitted[rows], time[rows]) for rows in groups] if varied else [0.0]
    return min(agreement) > 0.9 and together > _CLOSE
