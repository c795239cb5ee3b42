"""The chance that a subject's state at some time is known, and how each subject moves the estimate of that chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasrank.metrics.censoring_groups import censoring_groups
from fasrank.metrics.inputs import copies
from fasrank.metrics.sorting import sort_floats
from fasrank.survival.censoring import CensoringCurve
from fasrank.survival.design import Observed

# Under delayed entry, each band of entry times has a curve of its own. Fewer subjects would make its tail too noisy.
_MOST_BANDS, _SUBJECTS_IN_BAND = 10, 200
_LEAST_CHANCE = 0.05  # of being followed to the time, against the best chance: no weight is over 20 times another
_NOBODY = 1e-6  # of a subject's weight: what is left after the last one is rounding error


class Band(NamedTuple):
    """The `members` who share a censoring curve, and in which order they leave it; the rest of them leave last."""

    members: np.ndarray | slice
    leaving: np.ndarray
    by_covariates: bool = False


def still_followed(event: np.ndarray, n: int) -> NDArray[np.float64]:
    """Return the censoring curve G just before each of the first subjects of `n` leaves, and after the last of them.

    `event` is in time order with events first, which makes G a running product that needs no second sort.
    """
    followed = np.arange(n + 1, n - len(event), -1.0)  # worked on in place: new arrays would double the time
    np.divide(~event, followed[1:], out=followed[1:])
    followed[0] = 0
    return np.cumprod(np.subtract(1, followed, out=followed), out=followed)


def followed_at(times: np.ndarray, source: Observed, convention: str) -> NDArray[np.float64]:
    """Return the G(t−) of `source` at the times of events, or G(t) as scikit-survival has it."""
    curve = CensoringCurve(source.time, source.ended, source.weight)
    return curve.at(times) if convention == "sksurv" else curve.before(times)


def from_start(
    observed: Observed, free: np.ndarray, until: float, train: Observed | None, convention: str
) -> tuple[NDArray[np.float64], list[Band]]:
    """Return each subject's chance of being followed up to its own time or, if `free` of events, up to `until`."""
    time, ended = observed.time, observed.ended
    gone = np.flatnonzero(~free)
    gone = gone[sort_floats(time[gone], ~ended[gone])[0]]
    if train is None and convention != "sksurv" and (observed.weight == 1).all():
        followed = still_followed(ended[gone], len(time))
    else:
        last = np.nextafter(until, 0) if convention == "sksurv" else until
        followed = followed_at(np.append(time[gone], last), train or observed, convention)
    chance = np.full(len(time), followed[-1])
    chance[gone] = followed[:-1]
    return chance, [Band(slice(None), gone)]


def within_groups(
    observed: Observed, free: np.ndarray, until: float, covariates: np.ndarray
) -> tuple[NDArray[np.float64], list[Band]]:
    """Return the same chances, from a curve for each group of subjects whom the `covariates` show to leave alike."""
    chance, bands, groups = np.empty(len(free)), [], censoring_groups(observed, until, covariates)
    for members in groups:
        chance[members], (band,) = from_start(observed.subset(members), free[members], until, None, "default")
        bands.append(Band(members, band.leaving, len(groups) > 1))
    return chance, bands


def since_entry(
    observed: Observed, by: float, inclusive: bool, train: Observed | None, covariates: np.ndarray | None
) -> tuple[NDArray[np.float64], list[Band]]:
    """Return the same chances given entry, or NaN for whoever entered too late or too early to be seen at `by`.

    Censoring may follow the time since entry, as when the scale is age, or the scale itself. Among subjects who enter
    at about one time these agree, so each band of them gets a curve of the time since entry. If `inclusive`, a subject
    must outlast the censoring at `by` itself. The `covariates` may part a band further.
    """
    source = train or observed
    assert source.entry is not None and observed.entry is not None
    chance, bands = np.full(len(observed.time), np.nan), list[Band]()
    if not (entered := source.entry < by).any():
        return chance, bands
    count = int(np.clip(copies(source.weight)[entered].sum() // _SUBJECTS_IN_BAND, 1, _MOST_BANDS))
    levels = np.arange(1, count + 1) / count
    tops = np.unique(np.quantile(source.entry[entered], levels, weights=source.weight[entered], method="inverted_cdf"))
    (known, _, band_of_source), (seen, needed, band_of) = (
        _durations(subjects, by, inclusive, tops) for subjects in (source, observed)
    )
    reach = np.zeros(len(chance))
    for band in range(len(tops)):
        rows = np.flatnonzero(band_of == band)
        groups = [(rows, band_of_source == band)]
        if covariates is not None:
            until = np.quantile(needed[rows], 0.5, weights=seen.weight[rows], method="inverted_cdf")
            groups = [(rows[part],) * 2 for part in censoring_groups(seen.subset(rows), until, covariates[rows])]
        for members, among in groups:
            curve = CensoringCurve(known.time[among], known.event[among], known.weight[among])
            chance[members], reach[members] = curve.before(seen.time[members]), curve.before(needed[members])
            bands.append(Band(members, np.lexsort((~seen.event[members], seen.time[members])), len(groups) > 1))
    reach[by - observed.entry > (source.time - source.entry).max()] = 0
    chance[(reach == 0) | (reach < _LEAST_CHANCE * reach.max())] = np.nan
    return chance, bands


def with_curve(leaving: np.ndarray, censored: np.ndarray, weight: np.ndarray | None, direct: np.ndarray) -> np.ndarray:
    """Add to `direct` what each member of a band does to a figure by moving the weights of all who leave later."""
    if weight is None:
        moved, gone, at_risk = direct, 1.0, np.arange(len(direct), len(direct) - len(leaving), -1.0)
    else:
        moved, gone = weight * direct, weight[leaving]
        at_risk = weight.sum() - np.cumsum(gone) + gone
    own = censored[leaving] * (moved.sum() - np.cumsum(moved[leaving])) / at_risk
    shared = np.append(0.0, np.cumsum(own * gone / np.maximum(at_risk - gone, _NOBODY * gone)))
    whole = np.full(len(direct), -shared[-1])
    whole[leaving] = own - shared[:-1]
    whole += direct
    return whole


def _durations(
    subjects: Observed, by: float, inclusive: bool, tops: np.ndarray
) -> tuple[Observed, np.ndarray, np.ndarray]:
    """Return the time since entry until the state at `by` is known, the time needed to reach `by`, and the band."""
    assert subjects.entry is not None
    free = subjects.time > by if inclusive else subjects.time >= by
    needed = np.nextafter(by - subjects.entry, np.inf) if inclusive else by - subjects.entry
    band = np.where(subjects.entry < by, tops[:-1].searchsorted(subjects.entry), -1)
    followed = np.where(free, needed, subjects.time - subjects.entry)
    return Observed(followed, free | subjects.ended, subjects.weight), needed, band
