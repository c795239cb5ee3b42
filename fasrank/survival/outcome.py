"""Survival outcomes: times and events with their design, and the one check that every estimator shares."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.survival.alignment import aligned, in_different_orders
from fasrank.survival.design import Observed
from fasrank.survival.errors import Cause, Problem, TableError
from fasrank.survival.event_codes import read_causes, read_events
from fasrank.survival.subject_values import column_error, read_numbers
from fasrank.system.options import option

if TYPE_CHECKING:
    from fasrank.survival.cells import RawTable


def outcome(
    time: ArrayLike, event: ArrayLike, event_value: Any = None, entry: ArrayLike | None = None, competing: Any = None
) -> NDArray[np.void]:
    """Join follow-up times and event indicators into the outcome that every estimator takes.

    Parameters
    ----------
    time : array-like of shape (n,)
        Time to the event or to censoring: finite and not negative. Durations are converted to days.
    event : array-like of shape (n,)
        1/0, true/false or yes/no. Any other coding needs `event_value`, and so does a column
        whose name, such as ``censored``, suggests that 1 means no event.
    event_value : scalar, optional
        The code of an event. Every other code counts as censored, but ``unknown`` and the like are refused.
    entry : array-like of shape (n,), optional
        When each subject came under observation, on the scale of `time` and below it.
    competing : scalar or list, optional
        The codes of other causes, which rule the event out. With three or more codes it must be given, even if empty.

    Returns
    -------
    ndarray of shape (n,)
        A structured array with the fields ``event`` (bool) and ``time`` (float64), as in scikit-survival.
        A design adds the field ``entry`` (float64) or ``competing`` (bool), so that a slice keeps it.

    Examples
    --------
    >>> outcome([5, 8], ["dead", "alive"], event_value="dead")["event"]
    array([ True, False])
    """
    times, (events, others) = read_times(time), read_causes(event, event_value, competing)
    if len(times) != len(events):
        raise ValueError(f"Got {len(times)} times but {len(events)} event indicators. Give one of each per subject.")
    for name, values in ("event", event), ("entry", entry):
        if in_different_orders(time, values):  # the result has no labels, so either order could be the wrong one for X
            raise ValueError(
                f"The time and the {name} list their subjects in different orders. Sort both by their index."
            )
    entries = None if entry is None else read_entries(entry, times)
    return Observed(times, events, np.ones(len(times)), entries, others).to_outcome()


def split_outcome(
    y: Any, need_events: bool = True, method: str = "This method"
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return the times and events of a plain outcome. A design raises `UnsupportedDesign` in the name of `method`."""
    observed = read_outcome(y, need_events=need_events)
    observed.require(method)
    return observed.time, observed.event


def read_outcome(y: Any, sample_weight: ArrayLike | None = None, need_events: bool = True) -> Observed:
    """Check an outcome, with its design and its weights, and return them as contiguous arrays.

    Parameters
    ----------
    y : structured array or DataFrame
        From `outcome` or scikit-survival, or a table with the columns ``time`` and ``event``, and perhaps ``entry``
        and ``competing``.
    sample_weight : array-like of shape (n,), optional
        Rows of weight 0 are kept.
    need_events : bool
        Refuse an outcome in which nobody has the event.
    """
    fields = getattr(getattr(y, "dtype", None), "names", None) or ()
    flags = [name for name in fields if y.dtype[name].kind == "b"]
    names = set(fields or getattr(y, "column_names", None) or getattr(y, "columns", ()))
    if len(fields) == 2 and len(flags) == 1:
        names = set()
        time, event = y[fields[1 - fields.index(flags[0])]], y[flags[0]]
    elif {"time", "event"} <= names:
        time, event = y["time"], y["event"]
    else:
        raise TypeError(
            f"Expected a survival outcome, got {type(y).__name__}. Build one with fasrank.outcome(time, event)."
        )
    times, events = read_times(time), read_events(event)
    if need_events and not events.any():
        finding = f"The outcome has no events among its {len(events)} subjects, so no pair is comparable."
        advice = f"Check the event column, or name the code of an event with {option('event_value', 'CODE')}."
        raise TableError(Problem(Cause.NO_EVENTS, getattr(event, "name", None), finding, advice))
    entries = read_entries(y["entry"], times) if "entry" in names else None
    others = read_events(y["competing"]) if "competing" in names else None
    if others is not None and (both := others & events).any():
        advice = "Record only the cause that came first."
        raise column_error(Cause.UNCLEAR_EVENT, event, "event", "is also a competing event", advice, both)
    if sample_weight is None:
        return Observed(times, events, np.ones(len(times)), entries, others)
    weights = read_weights(aligned(y, sample_weight, "y and sample_weight"), len(times))
    if need_events and not weights[events].any():
        raise ValueError("Every event has a sample weight of zero, so there is nothing to fit or to score.")
    return Observed(times, events, weights, entries, others)


def read_entries(entry: Any, times: np.ndarray, table: "RawTable | None" = None) -> NDArray[np.float64]:
    """Return entry times as float64, naming the first one that is not below its subject's time."""
    entries = read_times(entry, table, "entry")
    if len(entries) != len(times):
        raise ValueError(f"Got {len(times)} times but {len(entries)} entry times. Give one of each per subject.")
    if (late := entries >= times).any():
        first = int(np.argmax(late))
        fault = f"is {entries[first]:g}, not before the time ({times[first]:g}),"
        advice = (
            "A subject is at risk after entry and up to the time, both on one scale, such as age. "
            "Correct them, or remove a subject who was never at risk."
        )
        raise column_error(Cause.NEGATIVE, entry, "entry", fault, advice, late)
    return entries


def read_weights(sample_weight: Any, n: int, table: "RawTable | None" = None) -> NDArray[np.float64]:
    """Return `n` case weights as float64, naming the first one that is missing or negative."""
    weights = read_numbers(sample_weight, "sample weight", table)
    if len(weights) != n:
        raise ValueError(f"Got {len(weights)} sample weights for {n} subjects. Give one for each.")
    if (weights < 0).any():
        advice = "Weights must be 0 or more."
        raise column_error(Cause.NEGATIVE, sample_weight, "sample weight", "is negative", advice, weights < 0)
    return weights


def read_times(time: Any, table: "RawTable | None" = None, role: str = "time") -> NDArray[np.float64]:
    """Return follow-up times as float64, naming the first one that is missing or negative."""
    time = time.to_pandas() if hasattr(time, "to_pandas") else time  # a Polars type has no kind
    kind = getattr(getattr(time, "dtype", None), "kind", None)
    if kind == "m":
        time = time / np.timedelta64(1, "D")
    elif kind in ("M", "b"):
        fault = f"holds {'dates' if kind == 'M' else 'true/false values'}"
        raise column_error(Cause.WRONG_TYPE, time, role, fault, "Give each subject's length of follow-up.")
    times = read_numbers(time, role, table)
    if (negative := times < 0).any():
        advice = "A time counts from the start of follow-up: correct it, or remove the subject."
        raise column_error(Cause.NEGATIVE, time, role, f"is negative ({times[negative][0]:g})", advice, negative)
    return times
