"""Turn one column's cells into numbers, dates or categories, in the same way in every table that has it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.cells import Cells
from fasrank.io.tables.delimited import MISSING
from fasrank.io.tables.header import tidy
from fasrank.io.tables.numerals import DATE, decimal_mark, first_two_way, plain_numbers, read_dates, read_number
from fasrank.io.tables.spelling import UnclearCase, merge_spellings
from fasrank.survival.columns import MAX_CODES
from fasrank.survival.outcome import YES_OR_NO

_MISSING_WORDS = frozenset({"missing", "Missing", "MISSING"})  # among categories, it is one more level
_ANSWERS = YES_OR_NO | {"y": True, "n": False}
_MEASURE = re.compile(r"[<>≤≥~$€£]?=? ?-?\d[\d.,]* ?(%|[$€£]|[^\W\d][\w/]*)?")


class Column:
    """One column of one file. Text is interpreted once for each distinct cell."""

    def __init__(self, cells: Cells, name: str, missing: frozenset[str] = MISSING) -> None:
        self.cells, self.name, self.raw, self._missing = cells, name, cells.frame[name], missing
        if isinstance(self.raw, pd.DataFrame):
            raise ValueError(f"{cells.path} has {self.raw.shape[1]} columns named {name!r}. Rename or remove one.")

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, list[Any], list[str]]:
        """Each row's index into the distinct cells (-1 if it is missing), those cells, and their text."""
        try:
            codes, distinct = pd.factorize(self.raw)
        except TypeError:
            raise ValueError(f"{self.cells.path}: column {self.name!r} holds lists or records. Exclude it.") from None
        values = distinct.tolist()
        texts = [cell if type(cell) is str and cell.isascii() and " " not in cell else _text(cell) for cell in values]
        texts = [text.strip() for text in texts]
        known = np.array([text not in self._missing for text in texts], dtype=bool)
        if known.all():
            return codes, values, texts
        kept = np.flatnonzero(known).tolist()
        renumbered = np.append(np.where(known, np.cumsum(known) - 1, -1), -1)
        return renumbered[codes], [values[index] for index in kept], [texts[index] for index in kept]

    @property
    def texts(self) -> list[str]:
        return self._distinct[2]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self._distinct[0] + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def parsed(self) -> np.ndarray:
        """The number in each distinct cell, or NaN, with 1.234 taken for a decimal."""
        plain = plain_numbers(self.texts)
        return np.array([read_number(text, ".") for text in self.texts]) if plain is None else plain

    @property
    def is_empty(self) -> bool:
        return not self.texts if self.raw.dtype.kind == "O" else bool(self.raw.isna().all())

    def share(self, test: Callable[[str], Any]) -> float:
        """Return the share of the filled cells whose text passes `test`."""
        return self.counts[[bool(test(text)) for text in self.texts]].sum() / max(self.counts.sum(), 1)

    def fault(self, distinct: int, problem: str) -> ValueError:
        """Return an error that names the first row with this distinct cell."""
        index = self.raw.index
        where = f"{index.name} {index[np.argmax(self._distinct[0] == distinct)]}"
        return ValueError(f"{self.cells.path}: column {self.name!r} has {self.texts[distinct]!r} in {where}, {problem}")

    def numbers(self, advice: str = "Correct it.") -> pd.Series:
        """Return the column as numbers, with NaN where it is empty."""
        if self.raw.dtype.kind in "iufm":
            return self.raw
        numbers = self.parsed
        if np.isnan(numbers).any():
            raise self.fault(int(np.argmax(np.isnan(numbers))), f"which is not a number. {advice}")
        typed = [text if isinstance(cell, str) else "" for cell, text in zip(*self._distinct[1:], strict=True)]
        if (unclear := first_two_way(typed)) is not None and plain_numbers(self.texts) is None:
            mark = decimal_mark(typed, self.cells)
            if mark is None:
                raise self.fault(
                    unclear, "which could be a decimal or thousands. Give the decimal mark: decimal='.' or decimal=','."
                )
            numbers = np.array([read_number(text, mark) if text else numbers[i] for i, text in enumerate(typed)])
        return self._spread(np.append(numbers, np.nan))

    def dates(self) -> pd.Series:
        """Return the column as dates."""
        if self.raw.dtype.kind == "M":
            return self.raw
        dates, advice = read_dates(self.texts), "Write the dates as YYYY-MM-DD, or list the column in exclude=."
        if dates is None:
            raise self.fault(0, f"and no date in it shows whether the day or the month comes first. {advice}")
        if dates.hasnans:
            first = int(np.argmax(dates.isna()))
            short = DATE.fullmatch(self.texts[first]) and not re.search(r"\d{4}", self.texts[first])
            problem = "whose year lacks its century" if short else "which cannot be read as a date"
            raise self.fault(first, f"{problem}. {advice}")
        return self._spread(np.append(dates.to_numpy(), np.datetime64("NaT", "s")))

    def categories(self, merged: dict[str, str]) -> pd.Series:
        """Return the column as categories, with each spelling in `merged` replaced."""
        labels = [merged.get(text, text) for text in self.texts]
        # The order of the levels reaches the fit, so it must not depend on letter case.
        levels = pd.Index(sorted(sorted(set(labels)), key=str.casefold), dtype=object)
        codes = levels.get_indexer(pd.Index(labels, dtype=object))
        return self._spread(pd.Categorical.from_codes(np.append(codes, -1), levels))

    def _spread(self, values: Any) -> pd.Series:
        return pd.Series(values[self._distinct[0]], index=self.raw.index, name=self.name)


def interpret(columns: Sequence[Column], coded: bool, notes: list[str]) -> list[pd.Series]:
    """Return the same column of several tables, each read as the first one calls for.

    `coded` says that the user marked it as categories. Whatever was merged or decided is added to `notes`.
    """
    first = columns[0]
    if first.is_empty:  # no model can use it, whatever the others hold
        return [pd.Series(np.nan, column.raw.index) for column in columns]
    coded = coded or isinstance(first.raw.dtype, pd.CategoricalDtype)
    worded = [column.raw.dtype.kind == "O" and not _MISSING_WORDS.isdisjoint(column.texts) for column in columns]
    bare = [
        Column(c.cells, c.name, MISSING | _MISSING_WORDS) if has else c for c, has in zip(columns, worded, strict=True)
    ]
    if not coded and _holds_numbers(bare[0], notes):
        if any(worded):
            notes.append(f"Column {first.name!r} holds numbers, so the word 'missing' in it is read as an empty cell.")
        advice = "Correct it, leave it empty if it is unknown, or list the column in categorical=."
        return [column.numbers(advice) for column in bare]
    if not coded and (first.raw.dtype.kind == "M" or first.share(DATE.fullmatch) > 0.5):
        return [column.dates() for column in columns]
    merged = _spellings(columns, coded, notes)
    return [column.categories(merged) for column in columns]


def _holds_numbers(column: Column, notes: list[str]) -> bool:
    """Numbers with stray words count as numbers, so that reading them fails. Codes such as 1, 2, 3+ do not."""
    if column.raw.dtype.kind in "iufm":
        return True
    words = np.isnan(column.parsed)
    if not words.any():
        return True
    if len(column.texts) > MAX_CODES:
        measured = (~words).sum() > max(MAX_CODES, words.sum()) or column.share(_MEASURE.fullmatch) > 0.5
        if measured and column.share(DATE.fullmatch) < 0.5:
            return True
    else:
        codes = all(column.counts[i] > 1 and re.match(r"[<>≤≥=]*\d", column.texts[i]) for i in np.flatnonzero(words))
        if not codes and 2 * column.counts[words].sum() <= column.counts.sum():
            return True
    if not words.all():
        word = column.texts[np.argmax(words)]
        notes.append(f"Column {column.name!r} mixes numbers with text such as {word!r}, and is read as categories.")
    return False


def _spellings(columns: Sequence[Column], coded: bool, notes: list[str]) -> dict[str, str]:
    """Return the usual spelling of each label that has another."""
    tables: list[Counter[str]] = [Counter() for _ in columns]
    for counts, column in zip(tables, columns, strict=True):
        for text, count in zip(column.texts, column.counts.tolist(), strict=True):
            counts[text] += count
    try:
        merged = merge_spellings(tables, keep_unclear=coded)
    except UnclearCase as unclear:
        usual, other = unclear.args[0][:2]
        column = next(column for column in columns if other in column.texts)
        raise column.fault(
            column.texts.index(other),
            f"and elsewhere {usual!r}. If they are one category, spell them alike; if the letter case matters, "
            "list the column in categorical=.",
        ) from None
    if merged:
        changes = ", ".join(f"{stray!r} as {usual!r}" for stray, usual in list(merged.items())[:6])
        notes.append(f"Column {columns[0].name!r}: read {changes}{', ...' if len(merged) > 6 else ''}.")
    return merged | _same_codes(columns) | _same_answers(columns, merged)


def _same_codes(columns: Sequence[Column]) -> dict[str, str]:
    """Spell a numeric code as the first table does, since a spreadsheet saves 01 as 1, and 2.0 is 2."""
    spellings: dict[float, set[str]] = {}
    for text, number in zip(columns[0].texts, columns[0].parsed.tolist(), strict=True):
        if abs(number) < 2**53:
            spellings.setdefault(number, set()).add(text)
    return {
        text: next(iter(spellings[number]))
        for column in columns[1:]
        for text, number in zip(column.texts, column.parsed.tolist(), strict=True)
        if len(spellings.get(number, ())) == 1
    }


def _same_answers(columns: Sequence[Column], merged: dict[str, str]) -> dict[str, str]:
    """Spell yes and no as the first table does, where another has true/false or 1/0."""
    answers = [{text: _ANSWERS.get(text.casefold()) for text in column.texts} for column in columns]
    usual = {answer: merged.get(text, text) for text, answer in answers[0].items()}
    if any(None in table.values() for table in answers) or len({merged.get(t, t) for t in answers[0]}) > len(usual):
        return {}
    return {text: usual[answer] for table in answers[1:] for text, answer in table.items() if answer in usual}


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else tidy(cell)
