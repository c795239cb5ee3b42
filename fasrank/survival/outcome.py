"""Survival outcomes: how times and event codes are read, and the one check that every estimator shares."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.survival.alignment import aligned, in_different_orders
from fasrank.survival.design import Observed
from fasrank.survival.errors import Cause, Problem, TableError, locate, warn
from fasrank.system.options import option

if TYPE_CHECKING:
    from fasrank.survival.cells import Cells, RawTable

YES_OR_NO = {"1": True, "0": False, "yes": True, "no": False, "true": True, "false": False}
UNKNOWN = frozenset(
    {"?", "-", "--", "na", "n/a", "nan", "null", "missing", "unknown"}
    | {f"not {word}" for word in ("known", "available", "applicable", "reported", "recorded")}
)
_SHOWN = 8  # event codes that a message lists
# Under these names a 1 usually marks the absence of an event. "cens" is left out: the classic data sets use it for one.
_REVERSED_NAME = re.compile(r"censor|(?<![a-z])(cnsr|alive|survived|event.?free)(?![a-z])")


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
        raise _refusal(Cause.UNCLEAR_EVENT, event, "event", "is also a competing event", advice, int(np.argmax(both)))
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
        raise _refusal(Cause.NEGATIVE, entry, "entry", fault, advice, first)
    return entries


def read_weights(sample_weight: Any, n: int, table: "RawTable | None" = None) -> NDArray[np.float64]:
    """Return `n` case weights as float64, naming the first one that is missing or negative."""
    weights = read_numbers(sample_weight, "sample weight", table)
    if len(weights) != n:
        raise ValueError(f"Got {len(weights)} sample weights for {n} subjects. Give one for each.")
    if (weights < 0).any():
        first = int(np.argmax(weights < 0))
        advice = "Weights must be 0 or more."
        raise _refusal(Cause.NEGATIVE, sample_weight, "sample weight", "is negative", advice, first)
    return weights


def read_times(time: Any, table: "RawTable | None" = None, role: str = "time") -> NDArray[np.float64]:
    """Return follow-up times as float64, naming the first one that is missing or negative."""
    time = time.to_pandas() if hasattr(time, "to_pandas") else time  # a Polars type has no kind
    kind = getattr(getattr(time, "dtype", None), "kind", None)
    if kind == "m":
        time = time / np.timedelta64(1, "D")
    elif kind in ("M", "b"):
        fault = f"holds {'dates' if kind == 'M' else 'true/false values'}"
        raise _refusal(Cause.WRONG_TYPE, time, role, fault, "Give each subject's length of follow-up.")
    times = read_numbers(time, role, table)
    if (times < 0).any():
        first = int(np.argmax(times < 0))
        advice = "A time counts from the start of follow-up: correct it, or remove the subject."
        raise _refusal(Cause.NEGATIVE, time, role, f"is negative ({times[first]:g})", advice, first)
    return times


def read_numbers(
    values: Any, role: str, table: "RawTable | None" = None, infinite: bool = False
) -> NDArray[np.float64]:
    """Return one float64 for each subject, finite unless `infinite` is set, or name the first row that has none.

    If the values are text and a column of `table`, its other columns may show their decimal mark.
    """
    array, cells = _vector(values, role), None
    if array.dtype.kind not in "biuf":
        cells = _cells(values, array, table)
        array = cells.spread(cells.numbers()[0], np.nan)
    numbers = np.ascontiguousarray(array, dtype=np.float64)
    usable = ~np.isnan(numbers) if infinite else np.isfinite(numbers)
    if usable.all():
        return numbers
    first = int(np.argmin(usable))
    advice = f"Give that subject a numeric {role}, or remove the subject."
    if np.isinf(numbers[first]):
        raise _refusal(Cause.INFINITE, values, role, f"is '{numbers[first]}', not a finite number,", advice, first)
    if cells is None or cells.codes[first] < 0:
        raise _refusal(Cause.MISSING, values, role, "is missing", advice, first)
    fault = f"is {cells.labels[cells.codes[first]]!r}, not a finite number,"
    raise _refusal(Cause.NOT_A_NUMBER, values, role, fault, advice, first)


def read_causes(
    event: Any, event_value: Any = None, competing: Any = None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_] | None]:
    """Return who had the event, and who had a competing one, or None if no such code is named."""
    named = [] if competing is None else [competing] if np.isscalar(competing) else list(competing)
    others = {_meaning(event_code(code)) for code in named}
    if _meaning(event_code(1 if event_value is None else event_value)) in others:
        finding = f"The code of the event, {1 if event_value is None else event_value}, is also among the competing."
        advice = f"Name the event with {option('event_value', 'CODE')}, and only other causes as competing."
        raise TableError(Problem(Cause.UNCLEAR_EVENT, getattr(event, "name", None), finding, advice))
    events = read_events(event, event_value, others)
    if event_value is None and not others:
        return events, None
    codes, inverse = _event_codes(event, _vector(event, "event"))
    present = {_meaning(code) for code in codes}
    if competing is None and len(present) > 2:
        fault = f"holds the codes {_listing(codes)}, so some may be other causes that rule the event out"
        advice = (
            f"List those with {option('competing', 'CODES')}; the rest mean censored. "
            f"If there are none, give an empty list: {option('competing', [])}."
        )
        raise _refusal(Cause.UNCLEAR_COMPETING, event, "event", fault, advice)
    competes = np.array([_meaning(code) in others for code in codes], dtype=bool)[inverse]
    if absent := [str(code) for code in named if _meaning(event_code(code)) not in present]:
        fault = f"has no competing code {', '.join(absent)} among its codes ({_listing(codes)})"
        refusal = _refusal(Cause.UNCLEAR_COMPETING, event, "event", fault, "Check the list.")
        if len(present - others) > 2:  # the code that was meant would pass for a second kind of censoring
            raise refusal
        warn([str(refusal)])
    return events, competes if others else None


def read_events(event: Any, event_value: Any = None, others: Collection[str | bool] = ()) -> NDArray[np.bool_]:
    """Return True for each event, refusing any coding that could be read both ways. `others` are known not to be."""
    array = _vector(event, "event")
    if event_value is None and _REVERSED_NAME.search(str(getattr(event, "name", "")).lower()):
        fault = "is ambiguous: by its name, 1 or yes may mean that there was no event"
        advice = f"Name the code of an event with {option('event_value')}, for example {option('event_value', 0)}."
        raise _refusal(Cause.UNCLEAR_EVENT, event, "event", fault, advice)
    if array.dtype.kind == "b" and event_value is None:
        return np.ascontiguousarray(array)

    codes, inverse = _event_codes(event, array)
    listing = _listing(codes)
    if event_value is None:
        if odd := [index for index, code in enumerate(codes) if code not in YES_OR_NO and code not in others]:
            first = int(np.argmax(np.isin(inverse, odd)))
            fault = f"holds the codes {listing}, so it is unclear which is the event; {codes[inverse[first]]} is first"
            advice = f"Name the event with {option('event_value', 'CODE')}, or recode as 1/0 or yes/no."
            raise _refusal(Cause.UNCLEAR_EVENT, event, "event", fault, advice, first)
        return np.array([YES_OR_NO.get(code, False) for code in codes], dtype=bool)[inverse]
    wanted = event_code(event_value)
    matches = np.array([_meaning(code) == _meaning(wanted) for code in codes], dtype=bool)
    if len(set(codes)) > 1 and not matches.any():
        fault = f"has no events: {option('event_value', event_value)} is none of its codes ({listing})"
        raise _refusal(Cause.NO_EVENTS, event, "event", fault, "Choose one.")
    lone = [codes[index] for index in np.flatnonzero((np.bincount(inverse) == 1) & ~matches)]
    words = [code for code in lone if code.rstrip(".,;").isalpha() and code not in others]
    for meant in [wanted, *sorted(code for code in others if isinstance(code, str))] * (len(set(codes)) > 2):
        if meant.isalpha() and (slips := get_close_matches(meant, words, n=1, cutoff=0.75)):
            first = int(np.argmax(inverse == codes.index(slips[0])))
            advice = f"It looks like a slip for {meant!r}. Correct it, or give it the code of a censored subject."
            raise _refusal(Cause.UNCLEAR_EVENT, event, "event", f"has {slips[0]!r} only", advice, first)
    return matches[inverse]


def event_code(value: Any) -> str:
    """Spell an event code in one way, so that 2, 2.0 and "2" agree, as do "Dead" and "dead "."""
    text = str(value).strip().casefold()
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text


def _meaning(code: str) -> str | bool:
    return YES_OR_NO.get(code, code)


def _listing(codes: list[str]) -> str:
    return ", ".join(sorted(set(codes))[:_SHOWN]) + (", ..." if len(set(codes)) > _SHOWN else "")


def _event_codes(event: Any, array: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the distinct codes and each subject's index into them, once it is clear that every status is known."""
    if array.dtype.kind in "biuf":
        distinct, inverse = np.unique(array, return_inverse=True)
    else:
        cells = _cells(event, array, None)
        distinct, inverse = cells.numbers()[0] if cells.is_number.all() else np.array(cells.labels), cells.codes
    codes = [event_code(value) for value in distinct]
    unknown = np.array([*(code in UNKNOWN for code in codes), True])[inverse]
    if unknown.any():
        advice = "Record whether that subject had the event, or remove the subject."
        raise _refusal(Cause.MISSING, event, "event", "is missing", advice, int(np.argmax(unknown)))
    return codes, inverse


def _vector(values: Any, role: str) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"Expected one {role} for each subject, got an array of shape {array.shape}.")
    return array


def _cells(values: Any, array: np.ndarray, table: "RawTable | None") -> "Cells":
    import pandas as pd  # arrays of numbers are scored without loading it

    from fasrank.survival.cells import Cells

    return Cells(values if isinstance(values, pd.Series) else pd.Series(array), table)


def _refusal(cause: Cause, values: Any, role: str, fault: str, advice: str, position: int | None = None) -> TableError:
    name = getattr(values, "name", None)
    finding, row = f"The {role} {fault}" if name is None else f"The {role} column {name!r} {fault}", None
    if position is not None:
        row, place = locate(values, position)
        finding += f" in {place}"
    return TableError(Problem(cause, name, f"{finding}.", advice, row))
