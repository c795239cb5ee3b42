"""Decide what the columns of a table mean: by the user's options or a closed list of names, never by a guess."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from fasrank.ordering.problem import header_names as known
from fasrank.ordering.problem.column_content import (
    filled_words,
    has_amounts,
    has_unix_times,
    matching,
    starts_with_number,
)
from fasrank.ordering.problem.header_names import column_word
from fasrank.ordering.problem.matches import holds_winners, marks_draws
from fasrank.system.names import did_you_mean, first_few, match_names
from fasrank.system.options import option

_COLUMN_COUNTS = {"items": (2,), "weight": (1, 2), "winner": (1,), "scores": (1, 2), "draw": (1,)}
_SHOWN_NAMES = 12
_GLANCE = 50  # rows that rule a reading out, which spares a pass over the rest


@dataclass(frozen=True)
class Roles:
    """The columns that have each role of `Tournament.from_edges`; none, where a role is not given."""

    items: tuple[Any, ...] = ()
    weight: tuple[Any, ...] = ()
    winner: tuple[Any, ...] = ()
    scores: tuple[Any, ...] = ()
    draw: tuple[Any, ...] = ()

    @classmethod
    def named(cls, **options: Any) -> "Roles":
        """Take the options as users give them: None, a name, or several names in a list or between commas."""
        return cls(**{role: _names(value) for role, value in options.items()})

    def columns(self) -> list[Any]:
        """Return every column that has a role."""
        return [name for role in fields(self) for name in getattr(self, role.name)]

    def spelt_as(self, frame: pd.DataFrame) -> "Roles":
        """Return the roles with the table's own spelling of each name, or raise ValueError."""
        return Roles(**{role: _find(frame, role, names) for role, names in vars(self).items()})


class UnclearColumns(ValueError):
    """A table does not say what its columns mean."""


def column_roles(frame: pd.DataFrame, given: Roles, unweighted: bool = False) -> Roles:
    """Complete the `given` roles from the header. Columns that are only numbered are from, to and perhaps weight."""
    given = given.spelt_as(frame)
    _check_options(given, unweighted)
    if given.items:
        return given
    if is_numbered(frame):
        return _by_position(frame, given, unweighted)
    pairs = known.named_ends(frame.columns)
    roles = replace(given, items=_ends(list(frame.columns), pairs))
    used = {*roles.columns(), *(name for pair in pairs for name in pair)}
    others = [name for name in frame.columns if name not in used and not is_key(name)]
    weights = named_weights(others)
    worded = [name for name in weights if _has_only_words(frame[name])]
    _check_outcome_columns(frame, roles, [name for name in others if name not in weights or name in worded])
    others = [name for name in others if not known.DRAW_NAMES.fullmatch(column_word(name))]
    if roles.weight or unweighted:
        return roles
    if len(weights) == 1 and not any(known.are_twins(weights[0], name) for name in others):
        if worded:
            raise UnclearColumns(f"Column {weights[0]!r} is named like a weight, but holds no numbers.")
        if _could_be_results(frame[weights[0]], roles):
            raise UnclearColumns(f"Column {weights[0]!r} could hold results, in which 0 is a loss, or weights.")
        return replace(roles, weight=(weights[0],))
    if possible := weights or [name for name in others if has_amounts(frame[name])]:
        raise UnclearColumns(f"Which column holds the weights, if any? The header has {listed(possible)}.")
    return roles


def lists_results(frame: pd.DataFrame, given: Roles) -> bool:
    """Say whether the options or the header show that the rows are matches, and not the arcs of any graph."""
    has_winners = any(words in known.WINNER_ENDS for words in known.end_words(frame.columns))
    return has_winners or bool(given.winner or given.scores or given.draw or len(given.weight) == 2)


def is_numbered(frame: pd.DataFrame) -> bool:
    """Say whether a table has no header."""
    return frame.columns.inferred_type in ("integer", "empty")


def is_key(name: Any) -> bool:
    """Say whether a column is named as one that only tells the rows apart."""
    return known.KEY_NAMES.fullmatch(column_word(name)) is not None


def named_weights(names: list[Any]) -> list[Any]:
    """Return the columns named "weight" or, failing that, those with another name for one."""
    exact = [name for name in names if column_word(name) == "weight"]
    return exact or [name for name in names if known.WEIGHT_NAMES.fullmatch(column_word(name))]


def listed(names: Iterable[Any]) -> str:
    """Return some names for a message."""
    return first_few(map(repr, names), _SHOWN_NAMES)


def _names(value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        return tuple(value.split(","))
    return () if value is None else tuple(value) if isinstance(value, Iterable) else (value,)


def _find(frame: pd.DataFrame, role: str, names: tuple[Any, ...]) -> tuple[Any, ...]:
    columns = {str(column): column for column in frame.columns}
    wanted = _rejoined(list(map(str, names)), columns)
    found = match_names(wanted, columns)
    for name in wanted:
        if name not in found:
            header = "With no header, the" if is_numbered(frame) else "The"
            raise ValueError(
                f"There is no column {name!r}, named in {option(role)}.{did_you_mean(name, columns)} "
                f"{header} columns are {listed(frame.columns)}."
            )
    return tuple(columns[found[name]] for name in wanted)


def _rejoined(parts: list[str], columns: Collection[str]) -> list[str]:
    """Put together again the names of columns that were split at their own commas, the longest first."""
    names, start, most = [], 0, 1 + max((name.count(",") for name in columns), default=0)
    while start < len(parts):
        ends = range(min(start + most, len(parts)), start + 1, -1)
        end = next((end for end in ends if ",".join(parts[start:end]) in columns), start + 1)
        names.append(",".join(parts[start:end]))
        start = end
    return names


def _check_options(given: Roles, unweighted: bool) -> None:
    for role, counts in _COLUMN_COUNTS.items():
        names = getattr(given, role)
        if names and (len(names) not in counts or len(set(names)) < len(names)):
            wanted = " or ".join(["one column", "two different columns"][count - 1] for count in counts)
            raise ValueError(f"{option(role)} takes {wanted}, got {listed(names)}.")
    deciding = [option(role) for role in ("winner", "scores") if getattr(given, role)]
    deciding += [option("weight", given.weight)] if len(given.weight) == 2 else []
    if len(deciding) > 1:
        raise ValueError(f"{deciding[0]} and {deciding[1]} both say who won. Give one of them.")
    if given.weight and unweighted:
        raise ValueError(f"{option('weight')} and {option('unweighted', True)} contradict each other. Give one.")


def _by_position(frame: pd.DataFrame, given: Roles, unweighted: bool) -> Roles:
    names = list(frame.columns)
    if len(names) not in (2, 3):
        raise UnclearColumns(f"There are {len(names)} columns and no header.")
    roles = replace(given, items=tuple(names[:2]))
    if len(names) == 2 or given.columns():
        return roles
    second, third = (frame[name] for name in names[1:])
    if not starts_with_number(second) and (sign := _only_sign(second)):
        raise UnclearColumns(f"There is no header, and column {names[1]} holds only the sign {sign!r}.")
    if unweighted:
        return roles
    if _has_only_words(third):
        raise UnclearColumns(f"There is no header, and column {names[2]} holds no numbers to be the weights.")
    if has_unix_times(third):
        raise UnclearColumns(
            f"There is no header, and column {names[2]} looks like Unix times. "
            "(Weights like these need a header such as 'from to weight'.)"
        )
    return replace(roles, weight=(names[2],))


def _only_sign(column: pd.Series) -> str | None:
    """Return the sign that fills a column, as in "a > b", if one does."""
    signs = filled_words(column.head(_GLANCE))
    return signs.iloc[0] if len(signs) == 1 and matching(signs, "[-<>=~:]+").all() else None


def _has_only_words(column: pd.Series) -> bool:
    """Say whether a column has text, and none of it is an amount or a dictionary of NetworkX's attributes."""
    if starts_with_number(column):
        return False
    words = filled_words(column := column.head(_GLANCE))
    return len(words) > 0 and not has_amounts(column) and not matching(words, r"\{.*|[-+]?[\d.]+|true|false").any()


def _could_be_results(column: pd.Series, roles: Roles) -> bool:
    """Say whether the "score" of two sides such as item1 and item2 is only ever 1, 0.5 or 0, and sometimes 0."""
    if column_word(column.name) != "score" or tuple(map(column_word, roles.items)) not in known.NEUTRAL_ENDS:
        return False
    return {"0"} <= set(filled_words(column)) <= {"0", "0.5", "0,5", "1"}


def _ends(names: list[Any], pairs: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    if not pairs:
        home = {"home", "away"} <= set(map(column_word, names))
        raise UnclearColumns(
            f"The columns {listed(names)} do not say {'who won' if home else 'which way the arcs point'}."
        )
    if len(known.end_words(names)) > 1 or len({tail for tail, _ in pairs}) != len({head for _, head in pairs}):
        raise UnclearColumns("The header names the ends of an arc in more than one way.")
    return pairs[0]


def _check_outcome_columns(frame: pd.DataFrame, roles: Roles, others: list[Any]) -> None:
    """Refuse to pass over a column that marks draws, or that could turn some arcs round."""
    if roles.winner or roles.scores or len(roles.weight) == 2:
        return
    words = tuple(map(column_word, roles.items))
    for name in others:
        if words in known.NEUTRAL_ENDS and known.THIRD_NAMES.fullmatch(column_word(name)):
            raise ValueError(
                f"The columns {listed([*roles.items, name])} look like the places on a ballot, not the ends of an arc. "
                "Save the ballots in PrefLib's format, or pass them to Tournament.from_rankings."
            )
        if words not in known.WINNER_ENDS and says_who_won(frame, roles.items, name):
            raise UnclearColumns(f"Column {name!r} may say who won, so {listed(roles.items)} give no direction.")
        if words in known.NEUTRAL_ENDS and known.RESULT_NAMES.fullmatch(column_word(name)):
            raise UnclearColumns(f"Column {name!r} may hold results, so {listed(roles.items)} give no direction.")
        if not roles.draw and marks_draws(frame[name]):
            raise UnclearColumns(f"Column {name!r} marks draws, which must not count as wins.")


def says_who_won(frame: pd.DataFrame, items: tuple[Any, ...], name: Any) -> bool:
    """Say whether a column is named as one of winners, or picks now one item and now the other."""
    if known.WINNER_NAMES.fullmatch(column_word(name)):
        return True
    sides = [frame[column].head(_GLANCE) for column in (*items, name)]
    return holds_winners(*sides)
