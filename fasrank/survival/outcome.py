"""Survival outcomes: how times and event codes are read, and the one check that every estimator shares."""

import re
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.survival.alignment import in_different_orders
from fasrank.survival.errors import Cause, Problem, TableError, locate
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


def outcome(time: ArrayLike, event: ArrayLike, event_value: Any = None) -> NDArray[np.void]:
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

    Returns
    -------
    ndarray of shape (n,)
        A structured array with the fields ``event`` (bool) and ``time`` (float64), as in scikit-survival.

    Examples
    --------
    >>> outcome([5, 8], ["dead", "alive"], event_value="dead")["event"]
    array([ True, False])
    """
    times, events = read_times(time), read_events(event, event_value)
    if len(times) != len(events):
        raise ValueError(f"Got {len(times)} times but {len(events)} event indicators. Give one of each per subject.")
    if in_different_orders(time, event):  # the result has no labels, so either order could be the wrong one for X
        raise ValueError("The time and the event list their subjects in different orders. Sort both by their index.")
    y = np.empty(len(times), dtype=[("event", bool), ("time", np.float64)])
    y["event"], y["time"] = events, times
    return y


def split_outcome(y: Any, need_events: bool = True) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Check an outcome and return its times and event indicators as contiguous arrays.

    Parameters
    ----------
    y : structured array or DataFrame
        From `outcome` or scikit-survival, or a table with the columns ``time`` and ``event``.
    need_events : bool
        Refuse an outcome in which everyone is censored.
    """
    fields = getattr(getattr(y, "dtype", None), "names", None) or ()
    flags = [name for name in fields if y.dtype[name].kind == "b"]
    if len(fields) == 2 and len(flags) == 1:
        time, event = y[fields[1 - fields.index(flags[0])]], y[flags[0]]
    elif {"time", "event"} <= set(fields or getattr(y, "column_names", None) or getattr(y, "columns", ())):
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
    return times, events


def read_times(time: Any, table: "RawTable | None" = None) -> NDArray[np.float64]:
    """Return follow-up times as float64, naming the first one that is missing or negative."""
    kind = getattr(getattr(time, "dtype", None), "kind", None)
    if kind == "m":
        time = time / np.timedelta64(1, "D")
    elif kind in ("M", "b"):
        fault = f"holds {'dates' if kind == 'M' else 'true/false values'}"
        raise _refusal(Cause.WRONG_TYPE, time, "time", fault, "Give each subject's length of follow-up.")
    times = read_numbers(time, "time", table)
    if (times < 0).any():
        first = int(np.argmax(times < 0))
        advice = "A time counts from the start of follow-up: correct it, or remove the subject."
        raise _refusal(Cause.NEGATIVE, time, "time", f"is negative ({times[first]:g})", advice, first)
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


def read_events(event: Any, event_value: Any = None) -> NDArray[np.bool_]:
    """Return True for each observed event, refusing any coding that could be read both ways."""
    array = _vector(event, "event")
    if event_value is None and _REVERSED_NAME.search(str(getattr(event, "name", "")).lower()):
        fault = "is ambiguous: by its name, 1 or yes may mean that there was no event"
        advice = f"Name the code of an event with {option('event_value')}, for example {option('event_value', 0)}."
        raise _refusal(Cause.UNCLEAR_EVENT, event, "event", fault, advice)
    if array.dtype.kind == "b" and event_value is None:
        return np.ascontiguousarray(array)

    codes, inverse = _event_codes(event, array)
    listing = ", ".join(sorted(set(codes))[:_SHOWN]) + (", ..." if len(set(codes)) > _SHOWN else "")
    if event_value is None:
        if odd := [index for index, code in enumerate(codes) if code not in YES_OR_NO]:
            first = int(np.argmax(np.isin(inverse, odd)))
            fault = f"holds the codes {listing}, so it is unclear which is the event; {codes[inverse[first]]} is first"
            advice = f"Name the event with {option('event_value', 'CODE')}, or recode as 1/0 or yes/no."
            raise _refusal(Cause.UNCLEAR_EVENT, event, "event", fault, advice, first)
        return np.array([YES_OR_NO[code] for code in codes], dtype=bool)[inverse]
    wanted = event_code(event_value)
    matches = np.array([YES_OR_NO.get(code, code) == YES_OR_NO.get(wanted, wanted) for code in codes], dtype=bool)
    if len(set(codes)) > 1 and not matches.any():
        fault = f"has no events: {option('event_value', event_value)} is none of its codes ({listing})"
        raise _refusal(Cause.NO_EVENTS, event, "event", fault, "Choose one.")
    if len(set(codes)) > 2 and wanted.isalpha():
        lone = [codes[index] for index in np.flatnonzero((np.bincount(inverse) == 1) & ~matches)]
        if slips := get_close_matches(wanted, [code for code in lone if code.isalpha()], n=1, cutoff=0.75):
            first = int(np.argmax(inverse == codes.index(slips[0])))
            advice = f"It looks like a slip for {wanted!r}. Correct it, or give it the code of a censored subject."
            raise _refusal(Cause.UNCLEAR_EVENT, event, "event", f"has {slips[0]!r} only", advice, first)
    return matches[inverse]


def event_code(value: Any) -> str:
    """Spell an event code in one way, so that 2, 2.0 and "2" agree, as do "Dead" and "dead "."""
    text = str(value).strip().casefold()
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text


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
