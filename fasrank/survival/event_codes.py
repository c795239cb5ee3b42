"""Read the codes of an event column, and refuse any coding that could be read in two ways."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasrank.survival.errors import Cause, Problem, TableError, warn
from fasrank.survival.subject_values import as_cells, as_vector, column_error
from fasrank.system.names import first_few
from fasrank.system.options import option

if TYPE_CHECKING:
    from fasrank.survival.cells import Cells

YES_OR_NO = {"1": True, "0": False, "yes": True, "no": False, "true": True, "false": False}
UNKNOWN = frozenset(
    {"?", "-", "--", "na", "n/a", "nan", "null", "missing", "unknown", "empty", "blank"}
    | {f"not {word}" for word in ("known", "available", "applicable", "reported", "recorded")}
    | {f"not {word}" for word in ("collected", "assessed", "evaluated", "measured", "tested")}
)
_SHOWN = 8  # event codes that a message lists
# Under these names a 1 usually marks the absence of an event. "cens" is left out: the classic data sets use it for one.
_REVERSED_NAME = re.compile(r"censor|(?<![a-z])(cnsr|alive|survived|event.?free)(?![a-z])")


def read_causes(
    event: Any, event_value: Any = None, competing: Any = None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_] | None]:
    """Return who had the event, and who had a competing one, or None if no such code is named."""
    named = [] if competing is None else [competing] if np.isscalar(competing) else list(competing)
    others = {meaning(code) for code in named}
    if meaning(1 if event_value is None else event_value) in others:
        finding = f"The code of the event, {1 if event_value is None else event_value}, is also among the competing."
        advice = f"Name the event with {option('event_value', 'CODE')}, and only other causes as competing."
        raise TableError(Problem(Cause.UNCLEAR_EVENT, getattr(event, "name", None), finding, advice))
    events = read_events(event, event_value, others)
    if event_value is None and not others:
        return events, None
    codes, inverse = _event_codes(event, as_vector(event, "event"))
    present = {meaning(code) for code in codes}
    if competing is None and len(present) > 2:
        fault = f"holds the codes {_listing(codes)}, so some may be other causes that rule the event out"
        advice = (
            f"List those with {option('competing', 'CODES')}; the rest mean censored. "
            f"If there are none, give an empty list: {option('competing', [])}."
        )
        raise column_error(Cause.UNCLEAR_COMPETING, event, "event", fault, advice)
    competes = np.array([meaning(code) in others for code in codes], dtype=bool)[inverse]
    if absent := [str(code) for code in named if meaning(code) not in present]:
        fault = f"has no competing code {', '.join(absent)} among its codes ({_listing(codes)})"
        refusal = column_error(Cause.UNCLEAR_COMPETING, event, "event", fault, "Check the list.")
        if len(present - others) > 2:  # the code that was meant would pass for a second kind of censoring
            raise refusal
        warn([str(refusal)])
    return events, competes if others else None


def read_events(event: Any, event_value: Any = None, others: Collection[str | bool] = ()) -> NDArray[np.bool_]:
    """Return True for each event, refusing any coding that could be read both ways. `others` are known not to be."""
    array = as_vector(event, "event")
    if event_value is None and _REVERSED_NAME.search(str(getattr(event, "name", "")).lower()):
        fault = "is ambiguous: by its name, 1 or yes may mean that there was no event"
        advice = f"Name the code of an event with {option('event_value')}, for example {option('event_value', 0)}."
        raise column_error(Cause.UNCLEAR_EVENT, event, "event", fault, advice)
    if array.dtype.kind == "b" and event_value is None:
        return np.ascontiguousarray(array)

    codes, inverse = _event_codes(event, array)
    listing = _listing(codes)
    if event_value is None:
        if odd := [index for index, code in enumerate(codes) if code not in YES_OR_NO and code not in others]:
            first = int(np.argmax(np.isin(inverse, odd)))
            fault = f"holds the codes {listing}, so it is unclear which is the event; {codes[inverse[first]]} is first"
            advice = f"Name the event with {option('event_value', 'CODE')}, or recode as 1/0 or yes/no."
            raise column_error(Cause.UNCLEAR_EVENT, event, "event", fault, advice, first)
        return np.array([YES_OR_NO.get(code, False) for code in codes], dtype=bool)[inverse]
    wanted = event_code(event_value)
    matches = np.array([meaning(code) == meaning(wanted) for code in codes], dtype=bool)
    if len(set(codes)) > 1 and not matches.any():
        fault = f"has no events: {option('event_value', event_value)} is none of its codes ({listing})"
        raise column_error(Cause.NO_EVENTS, event, "event", fault, "Choose one.")
    lone = [codes[index] for index in np.flatnonzero((np.bincount(inverse) == 1) & ~matches)]
    words = [code for code in lone if code.rstrip(".,;").isalpha() and code not in others]
    for meant in [wanted, *sorted(code for code in others if isinstance(code, str))] * (len(set(codes)) > 2):
        if meant.isalpha() and (slips := get_close_matches(meant, words, n=1, cutoff=0.75)):
            first = int(np.argmax(inverse == codes.index(slips[0])))
            advice = f"It looks like a slip for {meant!r}. Correct it, or give it the code of a censored subject."
            raise column_error(Cause.UNCLEAR_EVENT, event, "event", f"has {slips[0]!r} only", advice, first)
    return matches[inverse]


def event_code(value: Any) -> str:
    """Spell an event code in one way, so that 2, 2.0 and "2" agree, as do "Dead" and "dead "."""
    text = str(value).strip().casefold()
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text


def meaning(value: Any) -> str | bool:
    """Return a code in a form in which yes, true and 1 agree too."""
    code = event_code(value)
    return YES_OR_NO.get(code, code)


def codes_of(cells: "Cells") -> list[str]:
    """Return the code that each distinct cell spells."""
    return [event_code(value) for value in (cells.numbers()[0] if cells.is_number.all() else cells.labels)]


def _listing(codes: list[str]) -> str:
    return first_few(sorted(set(codes)), _SHOWN)


def _event_codes(event: Any, array: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the distinct codes and each subject's index into them, once it is clear that every status is known."""
    if array.dtype.kind in "biuf":
        distinct, inverse = np.unique(array, return_inverse=True)
        codes = [event_code(value) for value in distinct]
    else:
        cells = as_cells(event, array, None)
        codes, inverse = codes_of(cells), cells.codes
    unknown = np.array([*(code in UNKNOWN for code in codes), True])[inverse]
    if unknown.any():
        advice = "Record whether that subject had the event, or remove the subject."
        raise column_error(Cause.MISSING, event, "event", "is missing", advice, unknown)
    return codes, inverse
