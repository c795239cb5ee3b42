"""Read who won each match: from a column of winners, from scores, or from marks of draws."""

import re
from typing import Any

import numpy as np
import pandas as pd

from fasrank.ordering.problem.column_content import (
    MISSING,
    SCORE_LINE,
    filled_words,
    matching,
    read_scores,
    refuse_first,
    texts,
)
from fasrank.ordering.problem.header_names import DRAW_NAMES, RESULT_NAMES, column_word
from fasrank.ordering.problem.weight_cells import NULLS
from fasrank.system.numerals import are_numbers

_DRAWN = r"(?:a |match |game )?(?:draw|drawn|tie|tied)(?: ?\(.*\))?|(?:1/2|½|0\.5) ?[-–] ?(?:1/2|½|0\.5)"
_LEVEL = "|".join(f"{goals} ?[-–:] ?{goals}" for goals in range(10))
_YES = r"1|true|t|yes|y|x"
_NO = r"0|false|f|no|n|win|won|loss|lost"
_HOME = {"home": 1, "away": -1}
_LEADS = {1: "1|true|w|win|won", -1: "0|false|l|loss|lost", 0: f"0?[.,]50*|1/2|½|d|t|{_DRAWN}"}


def winner_leads(first: pd.Series, second: pd.Series, winner: pd.Series) -> np.ndarray:
    """Return 1 where the `first` item won, -1 where the `second` did, 0 for a draw, and NaN for the likes of NA."""
    leads, unclear = _winners(first, second, winner)
    refuse_first(
        unclear,
        winner,
        f"is neither of the row's items, nor {first.name!r} or {second.name!r}. For a draw, write 'draw' or nothing.",
    )
    return leads


def holds_winners(first: pd.Series, second: pd.Series, column: pd.Series) -> bool:
    """Say whether a column picks the first item in some rows and the second in others, and nothing else."""
    leads, unclear = _winners(first, second, column)
    return not unclear.any() and bool((leads < 0).any() and (leads > 0).any())


def score_leads(first: pd.Series, second: pd.Series, decimal: str | None) -> np.ndarray:
    """Return 1 where the `first` score is higher, -1 where it is lower, 0 for a draw, and NaN if there are none."""
    (ours, played), (theirs, both) = read_scores(first, decimal), read_scores(second, decimal)
    refuse_first(played & ~both, first, f"has no score beside it in {second.name!r}. Give both scores or neither.")
    refuse_first(both & ~played, second, f"has no score beside it in {first.name!r}. Give both scores or neither.")
    return np.where(played, (ours > theirs).astype(int) - (ours < theirs), np.nan)


def result_leads(result: pd.Series, first: Any) -> np.ndarray:
    """Do as `score_leads` with the first item's result: 1, 0.5 or 0, a word such as "loss", or the likes of 2-1.

    H and A are read if the name of the `first` item's column says that it is at home, or away.
    """
    side = _HOME.get(column_word(first), np.nan)
    by_side = {"h": side, "home": side, "a": -side, "away": -side}
    codes, words = texts(result).str.lower().factorize()
    leads = np.array([by_side.get(word, _lead(word)) for word in words], dtype=float)
    unclear = np.isnan(leads) & ~words.isin(MISSING)
    refuse_first(unclear[codes], result, "is not the first item's result. Write 1, 0.5 or 0, or name two scores.")
    return leads[codes]


def draws(column: pd.Series) -> np.ndarray:
    """Return True for each row that the column marks as a draw."""
    words = texts(column).str.lower()
    drawn = matching(words, f"{_YES}|d|(?:draw|tie).*|{_DRAWN}|{_LEVEL}")
    decided = matching(words, _NO) | words.isin(MISSING).to_numpy()
    # A column of results may describe a win in any words; one of flags, or a number, must be plain.
    strict = True if DRAW_NAMES.fullmatch(column_word(column.name)) else are_numbers(words)
    refuse_first(strict & ~drawn & ~decided, column, "does not say whether the row is a draw. Write 1 or 0.")
    return drawn


def marks_draws(column: pd.Series) -> bool:
    """Say whether a column that nobody gave a role marks some rows as draws, by its name or its words."""
    name, words = column_word(column.name), filled_words(column)
    if DRAW_NAMES.fullmatch(name):
        return not matching(words, _NO).all()
    named = name == "score" or RESULT_NAMES.fullmatch(name)
    lettered = matching(words, "[wldtha]").all() and matching(words, "[wh]").any()
    return bool(matching(words, f"{_DRAWN}|d|t|{_LEVEL}" if lettered or named else _DRAWN).any())


def _winners(first: pd.Series, second: pd.Series, winner: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the leads, and True for each row whose winner is unclear. A label counts before a column's name."""
    cells = texts(winner)
    by_label = [(cells == texts(side)).to_numpy(dtype=bool) for side in (first, second)]
    codes, distinct = cells.factorize()
    words = np.array([column_word(cell) for cell in distinct], dtype=object)
    names = [column_word(side.name) if isinstance(side.name, str) else None for side in (first, second)]
    by_name = [(words == name)[codes] & bool(name) & (names[0] != names[1]) for name in names]
    lowered = cells.str.lower()
    drawn = matching(lowered, "|(?:tie|draw).*")
    leads = np.select([*by_label, *by_name, drawn], [1, -1, 1, -1, 0], np.nan)
    return leads, np.isnan(leads) & ~lowered.isin(NULLS).to_numpy()


def _lead(word: str) -> float:
    if line := re.fullmatch(SCORE_LINE, word):
        return np.sign(int(line[1]) - int(line[2]))
    return next((lead for lead, pattern in _LEADS.items() if re.fullmatch(pattern, word)), np.nan)
