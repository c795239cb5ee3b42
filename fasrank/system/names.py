"""Match the names of columns as people vary them, and list names in a message."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Any


def tidy(text: Any) -> str:
    """Return text in one Unicode form, with single spaces and none around it."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("\u200b", "").replace("\ufeff", "").split())


def squeezed(name: Any) -> str:
    """Return a name without letter case and without the breaks between its words."""
    return re.sub(r"(?<=.)[ _.-]+(?=.)", "", _folded(name))


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Map each wanted name to its column: spelt exactly, else in another case, else with other word breaks.

    A name that fits no column, or several equally well, is left out.
    """
    found: dict[str, str] = {}
    names, free = list(dict.fromkeys(wanted)), list(dict.fromkeys(present))
    spellings: tuple[Callable[[str], str], ...] = (str, _folded, squeezed)
    for spell in spellings:
        columns: dict[str, list[str]] = {}
        for column in free:
            columns.setdefault(spell(column), []).append(column)
        for name in names:
            if name not in found and len(columns.get(spell(name), ())) == 1:
                found[name] = columns.pop(spell(name))[0]
        taken = set(found.values())
        free = [column for column in free if column not in taken]
    return found


def first_few(words: Iterable[str], most: int) -> str:
    """Return up to `most` words between commas, and the number of any others.

    Examples
    --------
    >>> first_few("abc", 3), first_few("abc", 2)
    ('a, b, c', 'a, b and 1 more')
    """
    rest = iter(words)
    shown, more = ", ".join(islice(rest, most)), sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown


def did_you_mean(name: Any, known: Iterable[Any]) -> str:
    """Return a question that suggests the nearest known name, with a space before it, or nothing if none is near."""
    spellings = {_folded(other): other for other in known}
    nearest = get_close_matches(_folded(name), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""


def require_known(name: Any, known: Collection[str], kind: str) -> None:
    """Refuse a name of a model, a method or the like that is not among the known ones, and suggest the nearest."""
    if name not in known:
        raise ValueError(f"There is no {kind} {name!r}.{did_you_mean(name, known)} Choose from {', '.join(known)}.")


def _folded(name: Any) -> str:
    return tidy(name).casefold()
