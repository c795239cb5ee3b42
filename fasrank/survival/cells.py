"""The cells of a table that has no types yet, and the numbers that they spell."""

import os
from collections.abc import Collection, Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.survival.errors import Cause, Problem, TableError, locate
from fasrank.system.names import tidy
from fasrank.system.numerals import (
    NotANumber,
    TwoWayNumber,
    are_numbers,
    decimal_marks,
    flags,
    parse_numbers,
    text_array,
)
from fasrank.system.options import option

_NO_VALUE = {"#N/A", "#NULL!", "#DIV/0!", "#NUM!", "#VALUE!"}  # what a spreadsheet shows for a formula of empty cells
_REGISTRY = ["Not Available", "Not Applicable", "Not Evaluated", "Not Reported", "Unknown", "Discrepancy", "Pending"]
MISSING = text_array(
    [
        *_NO_VALUE,
        *("", ".", "NA", "na", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "'--"),
        *(f"[{spell(words)}]" for words in _REGISTRY for spell in (str, str.lower, str.upper, str.capitalize)),
    ]
)
NEVER = 9999  # the year that databases write where there is no date, or none yet
_NO_DATE = rf"({NEVER}[-/.]\d\d[-/.]\d\d|(\w+[ ,/.-]+){{2}}{NEVER}|31dec{NEVER}|0000-00-00)([ T].*)?"
UNSAVED = "#UNSAVED FORMULA"  # stands in a workbook's table for a formula with no value
_NO_TABLE = pd.DataFrame()


class RawTable:
    """A DataFrame whose columns are still to be typed.

    Parameters
    ----------
    frame : DataFrame
        ``attrs["decimal"]`` is "." if a file's layout leaves no doubt about the point in 1.234.
        ``attrs["unsaved"]`` is true if some cells are `UNSAVED`.
    decimal : {".", ","}, optional
        The decimal mark, if the user gave it.
    path : path-like, optional
        The file that it was read from.

    Attributes
    ----------
    notes : list of str
        What was merged or decided while its columns were typed.
    """

    def __init__(
        self, frame: pd.DataFrame, decimal: str | None = None, path: str | os.PathLike[str] | None = None
    ) -> None:
        self.frame, self.decimal, self.path = frame, decimal, path
        self.notes: list[str] = []

    def column(self, name: Hashable) -> pd.Series:
        """Return the one column that has this name."""
        column = self.frame[name]
        if isinstance(column, pd.DataFrame):
            finding = f"There are {column.shape[1]} columns named {name!r}."
            raise TableError(Problem(Cause.REPEATED_COLUMN, name, finding, "Rename or remove one."))
        if self.frame.attrs.get("unsaved") and (unsaved := column.isin([UNSAVED])).any():
            row, place = locate(column, int(unsaved.argmax()))
            finding = f"Column {name!r} has formulas with no saved values, first in {place}."
            advice = "Open the workbook in a spreadsheet program, and save it again."
            raise TableError(Problem(Cause.UNSAVED_FORMULA, name, finding, advice, row))
        return column

    def rows(self, chosen: np.ndarray) -> "RawTable":
        """Return the table of the rows that a mask selects. The two share their notes."""
        if chosen.all():
            return self
        table = RawTable(self.frame[chosen], self.decimal, self.path)
        table.notes = self.notes
        return table

    @cached_property
    def shown_marks(self) -> set[str]:
        """The decimal marks of all its numbers that can be read in only one way."""
        marks: set[str] = set()
        for _, column in self.frame.items():
            if column.dtype.kind == "f" and (column % 1 > 0).any():
                marks.add(".")
            elif column.dtype.kind in "OU":
                with suppress(TableError):  # lists and records show no mark
                    marks |= decimal_marks(Cells(column).typed_texts)
        return marks


class Cells:
    """The distinct cells of one column that are not missing. Each is examined once, however many rows hold it.

    Attributes
    ----------
    texts : Arrow array
        Each distinct cell as tidy text. A pandas Categorical keeps the order of its categories.
    codes : ndarray
        Each row's index into `texts`, or -1 if it is missing.
    counts : ndarray
        How many rows hold each text.
    """

    def __init__(self, column: pd.Series, table: RawTable | None = None, missing_words: Collection[str] = ()) -> None:
        self.column, self.name, self.table = column, column.name, table or RawTable(_NO_TABLE)
        self.codes, texts, self._native = _factorize(column)
        untidy = pc.match_substring_regex(texts, "[^!-~]")
        if untidy.true_count:
            texts = pc.replace_with_mask(texts, untidy, text_array(list(map(tidy, texts.filter(untidy).to_pylist()))))
        self.texts, self.counts = texts, np.bincount(self.codes + 1, minlength=len(texts) + 1)[1:]
        missing = flags(pc.is_in(texts, MISSING)) | (self.counts == 0)
        if missing_words:  # in any letter case
            missing |= flags(pc.is_in(pc.utf8_lower(texts), text_array(list(missing_words)))) | self.matches(_NO_DATE)
        self._drop(missing)

    @cached_property
    def labels(self) -> list[str]:
        """The texts as a list."""
        return self.texts.to_pylist()

    @cached_property
    def typed_texts(self) -> pa.Array:
        """The texts of the cells that were text all along, and not numbers that a workbook or a DataFrame held."""
        return self.texts.filter(~self._native) if self._native.any() else self.texts

    @property
    def has_digits(self) -> bool:
        """Whether any text has a digit, as numbers and dates do."""
        return pc.match_substring_regex(self.texts, "[0-9]").true_count > 0

    @cached_property
    def is_number(self) -> np.ndarray:
        """Whether each text spells a number."""
        if self._with_point is not None:
            return np.ones(len(self.texts), dtype=bool)
        return are_numbers(self.texts) | self._is_infinite

    def matches(self, pattern: str) -> np.ndarray:
        """Return whether each whole text matches a regular expression, in any letter case."""
        return flags(pc.match_substring_regex(self.texts, f"^(?:{pattern})$", ignore_case=True))

    def share(self, chosen: np.ndarray) -> float:
        """Return the share of the filled rows that hold one of the `chosen` texts."""
        return self.counts[chosen].sum() / max(self.counts.sum(), 1)

    def spread(self, values: np.ndarray, missing: Any) -> np.ndarray:
        """Return each row's value, given one for each text."""
        return (np.append(values, missing) if self.counts.sum() < len(self.codes) else values)[self.codes]

    def numbers(self, trained_mark: str | None = None) -> tuple[np.ndarray, str | None]:
        """Return each text's number (NaN for a word), and the decimal mark if the column uses one.

        `trained_mark` settles the likes of 1,234 if nothing in the table does.
        """
        present = {mark for mark in ".," if pc.match_substring(self.typed_texts, mark).true_count}
        mark = self._decimal_mark(present, trained_mark) if present else "."
        numbers = self._with_point if mark == "." else None
        if numbers is None:
            numbers = self._parse(mark)
        return numbers, mark if mark in present else None

    def refusal(self, cause: Cause, text: int, fault: str, advice: str) -> TableError:
        """Return an error that names the first row with the text at this index."""
        row, place = locate(self.column, int(np.argmax(self.codes == text)))
        finding = f"Column {self.name!r} has {self.labels[text]!r} in {place}, {fault}."
        return TableError(Problem(cause, self.name, finding, advice, row))

    @cached_property
    def _with_point(self) -> np.ndarray | None:
        """The numbers under a decimal point, or None if some text is no number. It is the quick and usual case."""
        try:
            return parse_numbers(self.texts, ".")
        except NotANumber:
            return None

    @cached_property
    def _is_infinite(self) -> np.ndarray:
        return self.matches("[-+]?inf(inity)?")

    def _decimal_mark(self, present: set[str], trained_mark: str | None) -> str | None:
        """Ask the user, the file's layout, the column, the table and the training table, in that order."""
        table, points_only = self.table, present == {"."}
        if table.decimal:
            return table.decimal
        if points_only and table.frame.attrs.get("decimal") == ".":
            return "."
        if len(shown := decimal_marks(self.typed_texts) or table.shown_marks) == 1:
            return next(iter(shown))
        return trained_mark or ("." if points_only and table.path is None else None)  # as Python itself reads 1.234

    def _parse(self, mark: str | None) -> np.ndarray:
        numbers = np.full(len(self.texts), np.nan)
        infinite = self._is_infinite
        numbers[infinite] = [float(text) for text in self.texts.filter(infinite).to_pylist()]
        for source, its_mark in ((self._native, "."), (~self._native, mark)):
            chosen = source & self.is_number & ~infinite
            try:
                numbers[chosen] = parse_numbers(self.texts.filter(chosen), its_mark)
            except TwoWayNumber as unclear:
                advice = f"Give the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}."
                raise self.refusal(
                    Cause.UNCLEAR_DECIMAL,
                    np.flatnonzero(chosen)[unclear.position],
                    "which could be a decimal or thousands",
                    advice if self.table.path else "Convert the column to numbers.",
                ) from None
        return numbers

    def _drop(self, dropped: np.ndarray) -> None:
        if dropped.any():
            kept = ~dropped
            self.codes = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[self.codes]
            self.texts, self.counts, self._native = self.texts.filter(kept), self.counts[kept], self._native[kept]


def _factorize(column: pd.Series) -> tuple[np.ndarray, pa.Array, np.ndarray]:
    """Return each row's index into the distinct cells (-1 for NA), their texts, and which of them were no text."""
    if isinstance(column.dtype, pd.StringDtype):
        encoded = text_array(pa.array(column.array)).dictionary_encode()
        return encoded.indices.to_numpy(), encoded.dictionary, np.zeros(len(encoded.dictionary), dtype=bool)
    try:
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, distinct = column.array.codes, column.array.categories
        else:
            codes, distinct = column.factorize()
    except TypeError:
        finding = f"Column {column.name!r} holds lists or records."
        raise TableError(Problem(Cause.WRONG_TYPE, column.name, finding, "Leave it out.")) from None
    cells = distinct.tolist()
    native = np.array([not isinstance(cell, str) for cell in cells], dtype=bool)
    return codes.astype(np.intp), text_array(list(map(_text, cells)) if native.any() else cells), native


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
