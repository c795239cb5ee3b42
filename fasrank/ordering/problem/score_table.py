"""Tables with a row for each item and a column for each judge."""

from typing import Any

import numpy as np
import pandas as pd

from fasrank.ordering.problem.column_content import filled_words, has_amounts, has_dates, read_scores, texts
from fasrank.ordering.problem.header_names import ASIDE_WORDS, PLACE_NAMES, are_twins, column_word
from fasrank.ordering.problem.roles import Roles, UnclearColumns, is_key, is_numbered, listed
from fasrank.system.numerals import are_numbers
from fasrank.system.options import option, options_text

_MEANINGS = {"scores": "the highest number is best", "ranks": "1 is best"}
_FEWEST_JUDGES = 3  # with fewer numbers, two columns of words are likelier the ends of an arc


def judges_scores(frame: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return `read_scores` of each column of a user's table, or say which is no judge's."""
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column) and len(filled_words(column)) and not has_amounts(column):
            raise ValueError(
                f"Column {name!r} holds no scores. If it names the items, pass frame.set_index({name!r}); "
                "otherwise leave it out."
            )
    return [read_scores(column, None) for _, column in frame.items()]


def score_roles(frame: pd.DataFrame, given: Roles, format: str) -> tuple[list[Any], list[Any]]:
    """Return the columns of items and those of the judges: by default the first, and all others that hold numbers."""
    given = given.spelt_as(frame)
    if given.weight or given.winner or given.draw:
        raise ValueError(
            f"With {option('format', format)}, only two options name columns: {option('items')} those of the items, "
            f"and {option('scores')} those of the judges."
        )
    items = list(given.items) or _item_columns(frame)
    if not given.items and items != _named_columns(frame)[:1]:
        raise UnclearColumns(f"The items could be named by {listed(items)}, and not by the first column alone.")
    if given.scores:
        return items, list(given.scores)
    if not (numbers := _number_columns(frame, items)):
        raise ValueError(
            f"There are no numbers beside {listed(items)}. Give a row for each item and a column for each judge."
        )
    if doubtful := [name for name in numbers if _is_no_judge(name, format) or _is_aside(name)]:
        raise UnclearColumns(f"The numbers in {listed(doubtful)} may not be a judge's {format}.")
    return items, numbers


def item_labels(frame: pd.DataFrame, items: list[Any]) -> pd.Series:
    """Return each row's label: its cells in the columns of `items`, with a space between them."""
    first, *others = (frame[name].astype("string[pyarrow]").fillna("") for name in items)
    return first.str.cat(others, sep=" ").str.strip() if others else first


def score_readings(frame: pd.DataFrame, in_file: bool, format: str | None = None) -> list[str]:
    """Return the ways to read a table as scores or as ranks, or in the `format` that is known, with their meanings."""
    items = _item_columns(frame)
    if format is None and not (_names_items(item_labels(frame, items)) or _numbers_items(frame, items[0])):
        return []
    numbers, ways = _number_columns(frame, items), []
    index = items if len(items) > 1 else items[0]
    for name in [format] if format else _likely_formats(frame, numbers):
        judges = [column for column in numbers if not _is_no_judge(column, name)]
        likelier = [column for column in judges if not _is_aside(column)]
        for chosen in (likelier, judges) if likelier != judges else (judges,):
            options: dict[str, Any] = {"format": name}
            if chosen != numbers or chosen != likelier or items != _named_columns(frame)[:1]:
                options |= {"items": index, "scores": chosen}
            elif is_numbered(frame):
                options |= {"items": index}
            call = f"Tournament.from_scores({'-' * (name == 'ranks')}frame.set_index({index!r})[{chosen!r}])"
            naming = " with ".join(map(repr, items))
            meaning = f"{naming} names the items; each of {listed(chosen)} judges them, and {_MEANINGS[name]}"
            ways += [f"{options_text(options) if in_file else call}  ({meaning})"] if chosen else []
    return ways


def _named_columns(frame: pd.DataFrame) -> list[Any]:
    """Return the columns without the row numbers that pandas and R put first, under no name."""
    names = list(frame.columns)
    counts = len(names) > 2 and names[0] == "Unnamed: 0" and has_amounts(frame[names[0]])
    return names[1:] if counts and _names_items(frame[names[1]]) else names


def _item_columns(frame: pd.DataFrame) -> list[Any]:
    """Return a column that tells the rows apart; or else the first two, such as a model and its training data."""
    names = _named_columns(frame)
    if not has_amounts(frame[names[0]]) and texts(frame[names[0]]).is_unique:
        return names[:1]
    for name in names:
        if _names_items(frame[name]):
            return [name]
    words = [name for name in names if not has_amounts(frame[name])]
    is_leaderboard = words == names[:2] and len(names) >= 2 + _FEWEST_JUDGES and not _share_labels(frame, *words)
    return words if is_leaderboard and _names_items(item_labels(frame, words)) else names[:1]


def _share_labels(frame: pd.DataFrame, first: Any, second: Any) -> bool:
    """Say whether two columns could be the sides of a match."""
    return are_twins(first, second) or bool(filled_words(frame[first]).isin(filled_words(frame[second])).any())


def _names_items(column: pd.Series) -> bool:
    labels = texts(column)
    return labels.is_unique and (labels != "").all() and not has_amounts(column) and not has_dates(column)


def _numbers_items(frame: pd.DataFrame, item: Any) -> bool:
    """Say whether a column of distinct whole numbers heads a table that has only numbers, and no twin of it."""
    others, labels = [name for name in _named_columns(frame) if name != item], texts(frame[item])
    if is_numbered(frame) or len(others) < 2 or not (labels.is_unique and labels.str.isdigit().all()):
        return False
    return all(has_amounts(frame[name]) and not are_twins(item, name) for name in others)


def _number_columns(frame: pd.DataFrame, items: list[Any]) -> list[Any]:
    """Return the columns that are mostly amounts, or whose cells mostly start with one, as 81.2* and 7B do."""

    def is_marked(column: pd.Series) -> bool:
        words = filled_words(column)
        return bool(len(words) > 0 and are_numbers(words).any() and words.str.match(r"\d").mean() >= 0.5)

    others = [name for name in _named_columns(frame) if name not in items]
    return [name for name in others if has_amounts(frame[name]) or is_marked(frame[name])]


def _is_no_judge(name: Any, format: str) -> bool:
    return is_key(name) or (format == "scores" and PLACE_NAMES.fullmatch(column_word(name)) is not None)


def _is_aside(name: Any) -> bool:
    return ASIDE_WORDS.search(str(name).lower().replace("_", " ")) is not None


def _likely_formats(frame: pd.DataFrame, numbers: list[Any]) -> list[str]:
    """Return "scores", and before it "ranks" if no number could be anything but a place among the rows."""
    try:
        columns = [read_scores(frame[name], frame.attrs.get("decimal")) for name in numbers if not is_key(name)]
    except ValueError:
        return ["scores"]
    places = all(np.all((values[present] >= 1) & (values[present] <= len(frame))) for values, present in columns)
    return ["ranks", "scores"] if places else ["scores"]
