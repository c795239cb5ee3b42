"""A look at the first rows of a table, to find the columns that are worth proposing in a refusal's advice."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fasrank.ordering.problem.column_content import has_amounts, has_dates, has_score_lines, has_unix_times, texts
from fasrank.ordering.problem.header_names import WINNER_NAMES, are_twins, column_word
from fasrank.ordering.problem.matches import holds_winners
from fasrank.ordering.problem.roles import is_key

Pair = tuple[Any, Any]

_ROWS, _COLUMNS = 2000, 60  # enough to judge by; each pair of columns is compared
_MOST_SELF_MATCHES = 0.25  # above this share of rows with one value in both, two columns are not an arc's ends


class ColumnSurvey:
    """The `names` of the columns that are no keys, dates or times, and those of them that hold `numbers`."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.sample = frame.iloc[:_ROWS, :_COLUMNS]
        columns = self.sample.items()
        self.names = [
            name for name, cells in columns if not (is_key(name) or has_dates(cells) or has_unix_times(cells))
        ]
        self.numbers = [name for name in self.names if has_amounts(self.sample[name])]

    def likely_items(self, strict: bool) -> Pair | None:
        """Return the two columns that most look like an arc's ends: they share labels, but seldom within a row.

        If `strict`, they must hold words, and share some or be named as twins.
        """
        cells = {name: texts(self.sample[name]).to_numpy(dtype=object) for name in self.names}
        labels = {name: set(column) for name, column in cells.items() if self._could_be_labels(name, column)}
        winners, merits = [name for name in labels if WINNER_NAMES.fullmatch(column_word(name))], {}
        for pair in combinations(labels, 2):
            first, second = pair[::-1] if are_twins(*pair[::-1]) else pair
            worded = first not in self.numbers
            if worded == (second in self.numbers) or (cells[first] == cells[second]).mean() > _MOST_SELF_MATCHES:
                continue
            shared, twins = len(labels[first] & labels[second]), are_twins(first, second)
            convincing = worded and (shared > 0 or twins)
            if convincing or not strict:
                decided = twins and any(holds_winners(*map(self.sample.get, (*pair, name))) for name in winners)
                merits[first, second] = (convincing, decided, shared > 0, twins, worded, shared if worded else 0)
        return max(merits, key=merits.__getitem__, default=None)

    def numbered_twins(self) -> Pair | None:
        """Return the likely items of a table of only numbers, if they are named as twins."""
        likely = self.likely_items(strict=False) if self.names == self.numbers else None
        return likely if likely and are_twins(*likely) else None

    def ranks_its_columns(self) -> bool:
        """Say whether each of several rows has the numbers from 1 up, once each, in three or more columns."""
        places = sorted(map(str, range(1, len(self.numbers) + 1)))
        rows = zip(*(texts(self.sample[name]) for name in self.numbers), strict=True)
        return len(places) > 2 and len(self.sample) > len(places) and all(sorted(row) == places for row in rows)

    def _could_be_labels(self, name: Any, cells: np.ndarray) -> bool:
        """Say whether a column holds words that are no scores or, if it holds numbers, no fractions, signs or gaps."""
        if name in self.numbers:
            return all(cell.isalnum() for cell in cells)
        if has_score_lines(self.sample[name]):
            return False
        return bool(np.mean([any(map(str.isalnum, cell)) for cell in cells] or [False]) > 0.5)
