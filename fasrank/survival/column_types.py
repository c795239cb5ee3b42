"""The one typer: decide what each training column holds, and read a later cohort by that decision alone."""

import json
import re
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from fasrank.survival.cells import NEVER, Cells, RawTable
from fasrank.survival.dates import DATE, read_dates
from fasrank.survival.errors import Cause, Problem, TableError, gathered, in_file, refuse, warn
from fasrank.survival.event_codes import UNKNOWN
from fasrank.survival.levels import are_answers, are_booleans, learn_levels, match_levels
from fasrank.survival.plain_numbers import plain_numbers
from fasrank.system.names import first_few
from fasrank.system.options import option

Values: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray  # numbers, durations, dates or a pandas Categorical
Result = TypeVar("Result")

MAX_CODES = 10  # a column such as 1, 2, 3, 4S is a list of codes while it has no more distinct cells than this
_MAX_SUBDIVIDED = 40  # or this, if its only words are codes such as 4a and 4b
_BLANK_CODES = 3  # such as 97, 98 and 99, which may fill most of a column of names
_SHOWN = 5  # further words among numbers that a refusal lists
_WRITTEN = "fasrank.types"  # the key in DataFrame.attrs of what `typed_frame` remembers
_MEASURE = r"[<>≤≥~$€£]?=? ?-?\d[\d.,]* ?(%|[$€£]|[\pL_][\pL\pN_/]*)?"
_CODE = r"[<>≤≥=]*\d.*"


@dataclass(frozen=True)
class ColumnType:
    """What training decided about a column. It is plain data, and all that is needed to read a cohort's column.

    Attributes
    ----------
    kind : {"number", "date", "category", "yes/no", "empty"}
    decimal, date_layout : str or None
        How training's text wrote numbers or dates. They settle ``1,234`` or ``01/02/2020`` where a cohort does not.
    levels : tuple of str
        Those of categories and of yes/no, in the order that the model uses.
    spellings : dict
        The level of each other spelling that training had.
    coded : bool
        The user said that these are categories, so labels whose letter case may matter stay apart.
    """

    kind: Literal["number", "date", "category", "yes/no", "empty"]
    decimal: str | None = None
    date_layout: str | None = None
    levels: tuple[str, ...] = ()
    spellings: dict[str, str] = field(default_factory=dict)
    coded: bool = False


NUMBER = ColumnType("number")


def learn_types(
    table: RawTable,
    names: Sequence[Hashable],
    categorical: Container[Hashable] = (),
    faults: list[Problem] | None = None,
) -> tuple[dict[Hashable, ColumnType], dict[Hashable, Values]]:
    """Return the type and the values of each named training column.

    Those that fail are left out and added to `faults` or, if there is no such list, raise one `TableError`.
    """
    plain = plain_numbers(table, [name for name in names if name not in categorical])
    learnt = _each(
        table,
        [name for name in names if name not in plain],
        lambda name: _learn(table, name, name in categorical),
        faults,
    )
    learnt |= {name: (ColumnType("number", decimal), numbers) for name, (numbers, decimal) in plain.items()}
    types = as_written({name: learnt[name][0] for name in names if name in learnt}, table.frame)
    return types, {name: learnt[name][1] for name in types}


def as_written(types: dict[Hashable, ColumnType], table: object) -> dict[Hashable, ColumnType]:
    """Add to `types` what a table from `typed_frame` remembers of its file, for the columns that are unchanged."""
    for name, kind, levels, written in json.loads(getattr(table, "attrs", {}).get(_WRITTEN, "[]")):
        if name in types and (types[name].kind, types[name].levels) == (kind, tuple(levels)):
            types[name] = replace(types[name], **written)
    return types


def typed_frame(
    types: Mapping[Hashable, ColumnType], values: Mapping[Hashable, Values], index: pd.Index
) -> pd.DataFrame:
    """Return a file's typed columns, which remember how it wrote them, so that a model reads later files alike."""
    frame = pd.DataFrame(values, index)
    forms = ("decimal", "date_layout", "spellings", "coded")
    written = [
        [name, column.kind, column.levels, {form: getattr(column, form) for form in forms}]
        for name, column in types.items()
        if column != NUMBER
    ]
    frame.attrs[_WRITTEN] = json.dumps(written)  # as text, since pandas copies attrs deeply at every step
    return frame


def read_columns(
    table: RawTable, types: Mapping[Hashable, ColumnType], faults: list[Problem] | None = None
) -> dict[Hashable, Values]:
    """Return the values of a cohort's columns under training's `types`. For `faults`, see `learn_types`."""
    plain = plain_numbers(table, [name for name in types if types[name].kind == "number"])
    values = _each(
        table, [name for name in types if name not in plain], lambda name: _read(table, name, types[name]), faults
    )
    return values | {name: numbers for name, (numbers, _) in plain.items()}


def typed_table(table: pd.DataFrame | np.ndarray, categorical: Container[Hashable] = ()) -> pd.DataFrame | np.ndarray:
    """Return a table whose text is typed by all of its rows, so that any subset of them is read in the same way."""
    if isinstance(table, np.ndarray):
        return table
    untyped = RawTable(table)
    texts = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    coded = {name for position, name in enumerate(table.columns) if name in categorical or position in categorical}
    _, values = learn_types(untyped, texts, coded)
    warn(untyped.notes)
    return pd.DataFrame(dict(table.items()) | values, table.index) if texts else table


def _learn(table: RawTable, name: Hashable, coded: bool) -> tuple[ColumnType, Values]:
    """Return the type and the values of one training column. `coded` says that it holds categories."""
    column = _real_column(table, name)
    coded = coded or isinstance(column.dtype, pd.CategoricalDtype)
    if not coded and column.dtype.kind in "iufmM":
        return ColumnType("date") if column.dtype.kind == "M" else NUMBER, column.array
    cells = Cells(column, table)
    if not len(cells.texts):
        return ColumnType("empty"), np.full(len(column), np.nan)
    if not coded and cells.has_digits:
        bare = _without_unknown(cells)
        if _holds_numbers(bare):
            numbers, decimal = _read_numbers(cells, bare, None)
            return ColumnType("number", decimal), numbers
        if bare.share(bare.matches(DATE)) > 0.5:
            dates, layout = read_dates(bare)
            return ColumnType("date", date_layout=layout), bare.spread(dates, np.datetime64("NaT", "s"))
        if bare.is_number.any():
            word = bare.labels[np.argmin(bare.is_number)]
            table.notes.append(f"Column {name!r} mixes numbers with text such as {word!r}, and is read as categories.")
    categories, spellings = learn_levels(cells, coded)
    levels = tuple(categories.categories.tolist())
    return ColumnType("yes/no" if are_answers(levels) else "category", None, None, levels, spellings, coded), categories


def as_floats(values: Values) -> np.ndarray:
    """Return typed values as float64, NaN where missing: dates and durations in days, categories as their codes."""
    if isinstance(values, pd.Categorical):
        return np.where(values.codes < 0, np.nan, values.codes)
    if values.dtype.kind == "M":
        dates = pd.DatetimeIndex(pd.to_datetime(values, utc=True))
        values = dates.where(dates.year < NEVER) - pd.Timestamp(0, unit="s", tz="UTC")
    if values.dtype.kind == "m":
        values = values / pd.Timedelta(days=1)
    return values.astype(np.float64) if isinstance(values, np.ndarray) else values.to_numpy(np.float64, na_value=np.nan)


def _read(table: RawTable, name: Hashable, trained: ColumnType) -> Values:
    if trained.kind == "empty":  # no model can use it, whatever the cohort holds
        return np.full(len(table.frame), np.nan)
    column = _real_column(table, name)
    if column.dtype.kind in {"number": "iufm", "date": "M"}.get(trained.kind, ""):
        return column.array
    cells = Cells(column, table)
    if trained.kind == "date":
        cells = _without_unknown(cells)
        return cells.spread(read_dates(cells, trained.date_layout)[0], np.datetime64("NaT", "s"))
    if trained.kind != "number":
        return match_levels(cells, trained.levels, trained.spellings, trained.coded)
    if not cells.is_number.any() and are_booleans(cells):
        return cells.spread(cells.matches("true").astype(np.float64), np.nan)
    return _read_numbers(cells, _without_unknown(cells), trained.decimal)[0]


def _each(
    table: RawTable, names: Iterable[Hashable], read: Callable[[Hashable], Result], faults: list[Problem] | None
) -> dict[Hashable, Result]:
    results = {}
    problems: list[Problem] = []
    for name in names:
        with gathered(problems):
            results[name] = read(name)
    with in_file(table.path):
        refuse(problems, faults)
    return results


def _real_column(table: RawTable, name: Hashable) -> pd.Series:
    column = table.column(name)
    if column.dtype.kind == "c":
        finding = f"Complex data not supported, and column {name!r} has some."
        raise TableError(Problem(Cause.WRONG_TYPE, name, finding, "Give real numbers."))
    return column.dt.to_timestamp() if isinstance(column.dtype, pd.PeriodDtype) else column


def _without_unknown(cells: Cells) -> Cells:
    """Among numbers and dates, "unknown" and its kin are empty cells. Among categories, they are levels."""
    return cells if cells.is_number.all() else Cells(cells.column, cells.table, UNKNOWN)


def _holds_numbers(cells: Cells) -> bool:
    """Numbers with stray words count as numbers, so that reading them fails. Codes such as 1, 2, 3+ do not."""
    numeric, words = cells.is_number, ~cells.is_number
    if numeric.all():
        return True
    if _are_subdivided_codes(cells):
        return False
    if len(numeric) > MAX_CODES:
        measures = cells.matches(_MEASURE)
        mostly = cells.share(measures) > 0.5 and measures.sum() > _BLANK_CODES
        measured = numeric.sum() > max(MAX_CODES, words.sum()) or mostly
        return measured and cells.share(cells.matches(DATE)) < 0.5
    if cells.share(words) > 0.5:
        return False
    recurring = cells.counts > 1  # a code recurs, and a slip does not
    return not (recurring[words].all() and (recurring[numeric].any() or cells.matches(_CODE).all()))


def _are_subdivided_codes(cells: Cells) -> bool:
    """Tell whether the cells are small numbers of which some are split, as 4 is into 4a and 4b, or 4ER+ and 4ER-."""
    words = ~cells.is_number
    if len(words) > _MAX_SUBDIVIDED or not cells.matches(r"\d\d?(\pL[\pL\d+-]{0,3})?").all():
        return False
    stems = [re.split(r"\D", label)[0] for label in compress(cells.labels, words)]
    lettered = cells.matches(r"\d+[a-c]\d?")[words].all() and cells.counts[words].sum() > 1
    return bool(lettered or (len(set(stems)) < len(stems) and (cells.counts[words] > 1).all()))


def _read_numbers(cells: Cells, bare: Cells, trained_mark: str | None) -> tuple[np.ndarray, str | None]:
    """Return each row's number and the column's decimal mark. `bare` is `cells` without words such as "missing"."""
    if not bare.is_number.all():
        advice = f"Correct it, leave it empty if it is unknown, or list the column in {option('categorical')}."
        first, *others = np.flatnonzero(~bare.is_number).tolist()
        more = f", nor is {first_few((repr(bare.labels[text]) for text in others), _SHOWN)}" if others else ""
        raise bare.refusal(Cause.NOT_A_NUMBER, first, f"which is not a number{more}", advice)
    if len(bare.texts) < len(cells.texts):
        word = min(set(cells.labels) - set(bare.labels))
        note = f"Column {cells.name!r} holds numbers, so the word {word!r} in it is read as an empty cell."
        cells.table.notes.append(note)
    numbers, mark = bare.numbers(trained_mark)
    return bare.spread(numbers, np.nan), mark
