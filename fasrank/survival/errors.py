"""What is wrong with a table, as data that a caller can act on, and what is only worth a warning."""

import os
import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import chain, repeat
from typing import Any

import numpy as np

from fasrank.system.names import first_few

_NAMED = 10  # rows that one problem or note names
_LISTED = 200  # problems that one message spells out; `TableError.problems` has them all


class Cause(StrEnum):
    """Why a table is refused."""

    ABSENT_COLUMN = auto()
    REPEATED_COLUMN = auto()
    WRONG_TYPE = auto()
    NOT_A_NUMBER = auto()
    UNCLEAR_DECIMAL = auto()
    NOT_A_DATE = auto()
    UNCLEAR_DATE = auto()
    UNCLEAR_CASE = auto()
    MISSING = auto()
    INFINITE = auto()
    NEGATIVE = auto()
    UNCLEAR_EVENT = auto()
    UNCLEAR_COMPETING = auto()
    NO_EVENTS = auto()
    NOT_A_SUBJECT = auto()
    UNCLEAR_ID = auto()
    ID = auto()
    LEAK = auto()
    START_STOP = auto()
    ENTRY = auto()
    MISMATCH = auto()
    UNSAVED_FORMULA = auto()


@dataclass(frozen=True)
class Problem:
    """One fault in a table.

    Attributes
    ----------
    cause : Cause
    column : column name or None
    finding, advice : str
        What is wrong, and what to do about it.
    row : index label or None
        The first row that shows it. For a file, that is its line or row number.
    """

    cause: Cause
    column: Hashable
    finding: str
    advice: str
    row: Hashable = None

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}"

    def in_table(self, path: object) -> "Problem":
        """Return the problem with its file in front, for a message about several files."""
        return replace(self, finding=f"{path}: {self.finding}")


class TableError(ValueError):
    """A table is refused, for one problem or several.

    Attributes
    ----------
    problems : tuple of Problem
    column, row, cause
        Those of the first problem.
    remedies : list of str
        The commands or options that get past the problems, which end the message.
    path : path-like or None
        The file to name in front of the message.
    """

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems
        self.column, self.row, self.cause = problems[0].column, problems[0].row, problems[0].cause
        self.remedies: list[str] = []
        self.path: str | os.PathLike[str] | None = None

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:_LISTED]]
        if len(self.problems) > 1:
            cut = f", of which the first {_LISTED}" if len(self.problems) > _LISTED else ""
            lines = [f"{len(self.problems):,} problems{cut}:", *(f"- {line}" for line in lines)]
        named = self.path and not lines[0].startswith(str(self.path))
        return (f"{self.path}: " if named else "") + "\n".join([*lines, *self.remedies])


class TableWarning(UserWarning):
    """Something was decided or noticed while a table was read. The command line prints it as a note."""


def warn(notes: Iterable[str]) -> None:
    """Give each note as a `TableWarning`."""
    for note in notes:
        warnings.warn(note, TableWarning, stacklevel=3)


@contextmanager
def in_file(path: str | os.PathLike[str] | None) -> Iterator[None]:
    """Say which file a `TableError` raised inside the block is about."""
    try:
        yield
    except TableError as error:
        error.path = path
        raise


@contextmanager
def gathered(problems: list[Problem]) -> Iterator[None]:
    """Add those of a `TableError` raised inside the block to `problems`, and go on after it."""
    try:
        yield
    except TableError as error:
        problems += error.problems


def refuse(problems: list[Problem], faults: list[Problem] | None = None) -> None:
    """Raise one `TableError` for any problems or, given a caller's list of `faults`, add them to it."""
    if faults is not None:
        faults += dict.fromkeys(problems)
    elif problems:
        raise TableError(*dict.fromkeys(problems))


def places(values: Any, rows: np.ndarray) -> str:
    """Name the first rows that a mask selects, and count the others, so that all can be mended at once."""
    positions = np.flatnonzero(rows).tolist()
    named = [locate(values, position)[1] for position in positions[:_NAMED]]
    return first_few(chain(named, repeat("", len(positions) - len(named))), _NAMED)


def locate(values: Any, position: int) -> tuple[Hashable, str]:
    """Return the label of a row of a table or column, and words for it such as "line 7"."""
    index = getattr(values, "index", None)
    if index is None or callable(index):
        return position, f"row {position} (counting from 0)"
    label = index[position : position + 1].tolist()[0]
    return label, f"{index.name or 'row'} {label}"
