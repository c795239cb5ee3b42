"""The observed curve of a risk group, with its band, from the study's risk sets."""

from typing import NamedTuple

import numpy as np

from fasrank.metrics.estimates import normal_quantile
from fasrank.metrics.inputs import copies
from fasrank.plot.axes import PIXELS
from fasrank.survival.censoring import ObservationCurve
from fasrank.survival.design import Observed
from fasrank.survival.risk_sets import RiskSets, sum_at_risk


class Curve(NamedTuple):
    """The chance of the event of interest by each time, with its pointwise 95% band."""

    times: np.ndarray
    incidence: np.ndarray
    low: np.ndarray
    high: np.ndarray


def common_start(groups: list[Observed]) -> float:
    """Return the time from which the curves can be compared: under delayed entry, when enough of each have entered."""
    entries = [group.entry.min() for group in groups if group.entry is not None]
    if not entries:
        return 0.0
    starts = [ObservationCurve(group).start for group in groups]
    late = [start for start, group in zip(starts, groups, strict=True) if start > group.time.min()]
    return float(max(entries + late))


def observed_curve(observed: Observed, start: float) -> Curve:
    """Return Aalen-Johansen's curve of those free of events until `start`, in no more steps than a picture can show."""
    if not (later := observed.time >= start).any():
        return Curve(*np.empty((4, 0)))
    observed = observed.subset(later)
    sets = RiskSets(observed)
    incidence = sets.incidence(sets.times)
    # Greenwood's band, on the log-log scale of the chance of no such event. It is undefined where that is 0 or 1.
    with np.errstate(all="ignore"):
        spared = np.where((incidence > 0) & (incidence < 1 - 1e-12), 1 - incidence, np.nan)
        power = np.exp(
            normal_quantile(0.95) * np.sqrt(_variance(observed, sets, incidence)) / (spared * np.log(spared))
        )
        columns = sets.times, incidence, 1 - spared**power, 1 - spared ** (1 / power)
    shown = np.unique(np.linspace(0, len(incidence), 2 * PIXELS).round().astype(int))
    return Curve(
        *(np.append(first, rest)[shown] for first, rest in zip((start, 0, np.nan, np.nan), columns, strict=True))
    )


def _variance(observed: Observed, sets: RiskSets, incidence: np.ndarray) -> np.ndarray:
    """Return the delta method's variance of the incidence. Sampling weights count as Kish's effective numbers."""
    event, ending = sets.share(sets.events), sets.share(sets.events + sets.competing)
    before = np.append(1.0, sets.event_free(sets.times[:-1]))
    per_subject = sum_at_risk(observed, sets.times, observed.weight**2 / copies(observed.weight)) / sets.at_risk**2
    of_ending = per_subject * np.divide(ending, 1 - ending, out=np.zeros(len(ending)), where=ending < 1 - 1e-12)
    of_event, of_both = per_subject * before**2 * event * (1 - event), per_subject * before * event
    # The sum over s ≤ t of (F(t) − F(s))²·of_ending − 2·(F(t) − F(s))·of_both + of_event, multiplied out.
    constant = np.cumsum(incidence**2 * of_ending + 2 * incidence * of_both + of_event)
    linear = np.cumsum(incidence * of_ending + of_both)
    return np.maximum(incidence**2 * np.cumsum(of_ending) - 2 * incidence * linear + constant, 0)
