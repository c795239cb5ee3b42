"""The levels of a column of categories, and which of them a later cohort's labels stand for."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fasrank.survival.cells import Cells
from fasrank.survival.errors import Cause
from fasrank.survival.event_codes import YES_OR_NO
from fasrank.survival.spelling import merge_spellings
from fasrank.system.names import first_few
from fasrank.system.numerals import is_number, parse_numbers
from fasrank.system.options import option

_ANSWERS = YES_OR_NO | {"y": True, "n": False}
_WHOLE = re.compile(r"(-?\d+)\.0+")
_SHOWN = 6  # merged spellings that a note lists


def learn_levels(cells: Cells, coded: bool) -> tuple[pd.Categorical, dict[str, str]]:
    """Return a training column as categories, and the level of each other spelling in it."""
    labels = _labels(cells)
    spellings = _merged(cells, labels, [], coded)
    labels = [spellings.get(label, label) for label in labels]
    return _categories(cells, labels, _in_order(cells, labels)), spellings


def match_levels(cells: Cells, levels: Sequence[str], spellings: Mapping[str, str], coded: bool) -> pd.Categorical:
    """Return a cohort's column as categories, spelt as in training. Labels that training lacked follow its levels."""
    labels, known = _labels(cells), set(levels)
    if not known.issuperset(labels):
        cells.table.notes += _notes(cells, {label: spellings[label] for label in labels if label in spellings})
        labels = [spellings.get(label, label) for label in labels]
        same = _same_answers(labels, levels) or _same_codes(labels, levels)
        labels = [same.get(label, label) for label in labels]
        merged = _merged(cells, labels, levels, coded)
        labels = [merged.get(label, label) for label in labels]
    return _categories(cells, labels, [*levels, *sorted(set(labels) - known)])


def are_answers(levels: Sequence[str]) -> bool:
    """Tell whether the levels are one word for yes and one for no."""
    return len(levels) == 2 and {_ANSWERS.get(level.casefold()) for level in levels} == {True, False}


def are_booleans(cells: Cells) -> bool:
    """Tell whether every cell is true or false, in any letter case."""
    return all(label.casefold() in ("true", "false") for label in cells.labels)


def _labels(cells: Cells) -> list[str]:
    """Spell as one what pandas would read as one: 2 and 2.0, or TRUE and True."""
    if are_booleans(cells):
        return [label.title() for label in cells.labels]
    return [whole[1] if (whole := _WHOLE.fullmatch(label)) else label for label in cells.labels]


def _merged(cells: Cells, labels: list[str], levels: Sequence[str], coded: bool) -> dict[str, str]:
    """Return the usual spelling of each label that has another. Training's `levels` stay as they are."""
    counts: Counter[str] = Counter()
    for label, count in zip(labels, cells.counts.tolist(), strict=True):
        counts[label] += count
    known = Counter(levels)
    merged, unclear = merge_spellings([known, counts])
    doubts = [(usual, other) for usual, *others in unclear for other in others if other not in known]
    if doubts and not coded:
        usual, other = doubts[0]
        advice = (
            "If they are one category, spell them alike; if the letter case matters, "
            f"list the column in {option('categorical')}."
        )
        raise cells.refusal(Cause.UNCLEAR_CASE, labels.index(other), f"and elsewhere {usual!r}", advice)
    merged = {stray: usual for stray, usual in merged.items() if stray not in known}
    cells.table.notes += _notes(cells, merged)
    return merged


def _notes(cells: Cells, merged: dict[str, str]) -> list[str]:
    changes = first_few((f"{stray!r} as {usual!r}" for stray, usual in merged.items()), _SHOWN)
    return [f"Column {cells.name!r}: read {changes}."] if merged else []


def _same_answers(labels: list[str], levels: Sequence[str]) -> dict[str, str]:
    """Spell yes and no as training does, where the cohort has true/false or 1/0."""
    if not are_answers(levels) or any(label.casefold() not in _ANSWERS for label in labels):
        return {}
    usual = {_ANSWERS[level.casefold()]: level for level in levels}
    return {label: usual[_ANSWERS[label.casefold()]] for label in labels}


def _same_codes(labels: list[str], levels: Sequence[str]) -> dict[str, str]:
    """Spell a numeric code as training does, since a spreadsheet saves 01 as 1."""
    codes = _numbers(levels)
    spellings = Counter(codes.values())
    usual = {number: level for level, number in codes.items() if spellings[number] == 1 and abs(number) < 2**53}
    return {label: usual[number] for label, number in _numbers(labels).items() if number in usual}


def _numbers(labels: Sequence[str]) -> dict[str, float]:
    numeric = list(filter(is_number, labels))
    return dict(zip(numeric, parse_numbers(numeric, ".").tolist(), strict=True)) if numeric else {}


def _in_order(cells: Cells, labels: list[str]) -> list[str]:
    """Return the levels. Their order reaches the fit, so it depends on no spelling or letter case."""
    levels = list(dict.fromkeys(labels))
    if not isinstance(cells.column.dtype, pd.CategoricalDtype):
        levels.sort(key=lambda level: (level.casefold(), level))
        if len(numbers := _numbers(levels)) == len(levels):
            levels.sort(key=numbers.__getitem__)
    return levels


def _categories(cells: Cells, labels: list[str], levels: list[str]) -> pd.Categorical:
    place = {level: index for index, level in enumerate(levels)}
    codes = cells.spread(np.array([place[label] for label in labels], dtype=np.intp), -1)
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object), validate=False)
