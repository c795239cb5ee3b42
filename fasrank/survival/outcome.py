"""Survival outcomes: how times and event codes are read, and the one check that every estimator shares."""

import re
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

YES_OR_NO = {"1": True, "0": False, "yes": True, "no": False, "true": True, "false": False}
_UNKNOWN = frozenset({"", ".", "?", "-", "na", "n/a", "nan", "null", "missing", "unknown", "not known"})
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
    first, second = (getattr(values, "axes", [None])[0] for values in (time, event))
    if first is not None and second is not None and not first.equals(second) and first.isin(second).all():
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
    elif {"time", "event"} <= set(fields or getattr(y, "columns", ())):
        time, event = y["time"], y["event"]
    else:
        raise TypeError(
            f"Expected a survival outcome, got {type(y).__name__}. Build one with fasrank.outcome(time, event)."
        )
    times, events = read_times(time), read_events(event)
    if need_events and not events.any():
        raise ValueError(
            f"The outcome has no events among its {len(events)} subjects, so no pair is comparable. "
            "Check the event column, or name the code of an event with event_value=CODE."
        )
    return times, events


def read_times(time: Any) -> NDArray[np.float64]:
    """Return follow-up times as float64, naming the first one that is missing or negative."""
    kind = getattr(getattr(time, "dtype", None), "kind", None)
    if kind == "m":
        time = time / np.timedelta64(1, "D")
    elif kind in ("M", "b"):
        found = "dates" if kind == "M" else "true/false values"
        raise ValueError(f"{_subject(time, 'time')} holds {found}. Give each subject's length of follow-up.")
    times = read_numbers(time, "time")
    if (times < 0).any():
        first = int(np.argmax(times < 0))
        raise ValueError(
            f"{_subject(time, 'time')} is negative ({times[first]:g}) {_place(time, first)}. "
            "A time counts from the start of follow-up: correct it, or remove the subject."
        )
    return times


def read_numbers(values: Any, role: str) -> NDArray[np.float64]:
    """Return one finite float64 for each subject, or name the first row that has none."""
    array = _vector(values, role)
    if array.dtype.kind in "biuf":
        numbers = np.ascontiguousarray(array, dtype=np.float64)
    else:
        import pandas as pd

        numbers = np.array(pd.to_numeric(array.astype(object), errors="coerce"), dtype=np.float64)
    if not np.isfinite(numbers).all():
        first = int(np.argmin(np.isfinite(numbers)))
        fault = "missing" if _missing(array)[first] else f"{str(array[first])!r}, not a finite number,"
        raise ValueError(
            f"{_subject(values, role)} is {fault} {_place(values, first)}. "
            f"Give that subject a numeric {role}, or remove the subject."
        )
    return numbers


def read_events(event: Any, event_value: Any = None) -> NDArray[np.bool_]:
    """Return True for each observed event, refusing any coding that could be read both ways."""
    array, subject = _vector(event, "event"), _subject(event, "event")
    if array.dtype.kind not in "biu":
        _refuse_missing(event, _missing(array))
    if event_value is None and _REVERSED_NAME.search(str(getattr(event, "name", "")).lower()):
        raise ValueError(
            f"{subject} is ambiguous: by its name, 1 or yes may mean that there was no event. "
            "Name the code of an event with event_value=CODE, for example event_value=0."
        )
    if array.dtype.kind == "b" and event_value is None:
        return np.ascontiguousarray(array)

    distinct, inverse = np.unique(array if array.dtype.kind in "biuf" else array.astype(str), return_inverse=True)
    codes = [event_code(value) for value in distinct]
    if unknown := [index for index, code in enumerate(codes) if code in _UNKNOWN]:
        _refuse_missing(event, np.isin(inverse, unknown))
    listing = ", ".join(sorted(set(codes))[:8]) + (", ..." if len(set(codes)) > 8 else "")
    if event_value is None:
        if odd := [index for index, code in enumerate(codes) if code not in YES_OR_NO]:
            first = int(np.argmax(np.isin(inverse, odd)))
            raise ValueError(
                f"{subject} holds the codes {listing} ({codes[inverse[first]]} is first {_place(event, first)}), "
                "so it is not clear which is the event. Name it with event_value=CODE, or recode as 1/0 or yes/no."
            )
        return np.array([YES_OR_NO[code] for code in codes], dtype=bool)[inverse]
    wanted = event_code(event_value)
    matches = np.array([YES_OR_NO.get(code, code) == YES_OR_NO.get(wanted, wanted) for code in codes], dtype=bool)
    if len(set(codes)) > 1 and not matches.any():
        raise ValueError(f"{subject} has no events: event_value={wanted} is none of its codes ({listing}). Choose one.")
    if len(set(codes)) > 2 and wanted.isalpha():
        lone = [codes[index] for index in np.flatnonzero((np.bincount(inverse) == 1) & ~matches)]
        if slips := get_close_matches(wanted, [code for code in lone if code.isalpha()], n=1, cutoff=0.75):
            raise ValueError(
                f"{subject} has {slips[0]!r} only {_place(event, int(np.argmax(inverse == codes.index(slips[0]))))}, "
                f"which looks like a slip for {wanted!r}. Correct it, or give it the code of a censored subject."
            )
    return matches[inverse]


def event_code(value: Any) -> str:
    """Spell an event code in one way, so that 2, 2.0 and "2" agree, as do "Dead" and "dead "."""
    text = str(value).strip().casefold()
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text


def _refuse_missing(event: Any, missing: NDArray[np.bool_]) -> None:
    if missing.any():
        raise ValueError(
            f"{_subject(event, 'event')} is missing {_place(event, int(np.argmax(missing)))}. "
            "Record whether that subject had the event, or remove the subject."
        )


def _vector(values: Any, role: str) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"Expected one {role} for each subject, got an array of shape {array.shape}.")
    return array


def _missing(array: np.ndarray) -> NDArray[np.bool_]:
    import pandas as pd

    return pd.isna(array)


def _subject(values: Any, role: str) -> str:
    name = getattr(values, "name", None)
    return f"The {role}" if name is None else f"The {role} column {name!r}"


def _place(values: Any, position: int) -> str:
    """Say where a value stands: by its index label if it has one, which for a table read from a file is its line."""
    index = getattr(values, "index", None)
    if index is None or callable(index):
        return f"in row {position} (counting from 0)"
    return f"in {index.name or 'row'} {index[position]}"
