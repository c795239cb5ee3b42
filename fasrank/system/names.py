"""Match the names of columns as people vary them, and list names in a message."""

import re
import unicodedata
from collections.abc import Callable, Iterable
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
    """Return up to `most` words between commas, and dots if there are more.

    Examples
    --------
    >>> first_few("abc", 3), first_few("abc", 2)
    ('a, b, c', 'a, b, ...')
    """
    shown = list(islice(words, most + 1))
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def _folded(name: Any) -> str:
    return tidy(name).casefold()
