"""Advice for a table that was refused: the options that would read it, each with what it would mean.

Nothing here decides a result. The columns are only proposed, and each proposal is tried on the table first.
"""

import re
from collections.abc import Iterable
from itertools import islice, pairwise, permutations
from typing import Any

import numpy as np
import pandas as pd

from fasrank.ordering.problem import header_names as known
from fasrank.ordering.problem.column_content import filled_words, matching
from fasrank.ordering.problem.column_survey import ColumnSurvey, Pair
from fasrank.ordering.problem.header_names import are_twins, column_word
from fasrank.ordering.problem.matches import marks_draws, score_leads
from fasrank.ordering.problem.roles import Roles, column_roles, is_numbered, named_weights, says_who_won
from fasrank.ordering.problem.row_arcs import row_arcs
from fasrank.ordering.problem.score_table import score_readings
from fasrank.system.options import option, options_text

Options = dict[str, Any]

_MOST_OF_A_KIND = 3
_SCORE_WORDS = re.compile("score|goal|point|pts|runs|fthg")
_COUNT_WORDS = re.compile("win|won|vote|count")
_NO_FLAG = r"0[.,]5|l|loss|lost|\d+ ?[-–:] ?\d+"  # results that a column of yes and no would not hold


def advice(frame: pd.DataFrame, in_file: bool) -> str:
    """Return the ways to read a table, as sentences that end a message. Only a file takes ``unweighted``."""
    survey = ColumnSurvey(frame)
    pairs = sorted(known.named_ends(frame.columns), key=lambda pair: pair[0] in survey.numbers)
    if not pairs and survey.ranks_its_columns():
        return (
            "Each row seems to rank the columns. Turn the table so that each item has a row and each judge a column, "
            f"and give {option('format', 'ranks') if in_file else 'its negative to Tournament.from_scores'}."
        )
    as_scores = [] if pairs else score_readings(frame, in_file)
    if not pairs and (likely := survey.likely_items(strict=bool(as_scores))):
        pairs, as_scores = [likely], []
    elif as_scores and (likely := survey.numbered_twins()):  # the first column may number items, or matches
        pairs = [likely]
    ways: list[str] = []
    others = [name for name in survey.names if all(name not in pair for pair in pairs)]
    for items in pairs[:_MOST_OF_A_KIND]:
        proposals = Proposals(frame, survey, items, others, in_file).readings()
        ways += [
            f"{options_text(options)}  ({_meaning(options, options.get('items', items))})" for options in proposals
        ]
    ways = [*ways, *as_scores] if any(map(_names_outcome, others)) else [*as_scores, *ways]
    if not ways:
        return (
            "No option reads it as it is. List each arc under 'from' and 'to', or each win under 'winner' and 'loser'."
        )
    return ("Give:" if len(ways) == 1 else "Give the one that is true:") + "".join(f"\n  {way}" for way in ways)


class Proposals:
    """The readings of a table in which two columns are the `items`, and the `others` may have a role."""

    def __init__(
        self, frame: pd.DataFrame, survey: ColumnSurvey, items: Pair, others: list[Any], in_file: bool
    ) -> None:
        self.frame, self.sample, self.items, self.others, self.in_file = frame, survey.sample, items, others, in_file
        self.numbers = [name for name in others if name in survey.numbers]
        self.twins = [pair for pair in permutations(self.numbers, 2) if are_twins(*pair)]
        self.named = known.named_ends(frame.columns)
        self.words = tuple(map(column_word, items))

    def readings(self) -> list[Options]:
        """Return the likeliest first. Where a column says who won, none that would pass it over is among them."""
        drawn = [name for name in self.others if marks_draws(self.frame[name])]
        marks = [{"draw": name} for name in drawn if self._works({"items": self.items, "draw": name})]
        if winners := self._by_winner(marks):
            return winners
        if self.named and self.words not in known.NEUTRAL_ENDS:
            outcomes = self._working(self._showing_draws())
            unmarked = [{"items": self.items}] if marks and self.words not in known.WINNER_ENDS else []
            return outcomes + ([] if outcomes and not marks else self._weighed(marks[0] if marks else {})) + unmarked
        if outcomes := self._working(self._by_scores()):
            return outcomes + self._working(self._other_senses(outcomes[0]))
        # An outcome that no option reads would make a plain arc for each row wrong.
        return [] if drawn or any(map(_names_outcome, self.others)) else self._weighed({})

    def _by_winner(self, marks: list[Options]) -> list[Options]:
        if self.words in known.WINNER_ENDS:
            return []
        winners = [name for name in self.others if says_who_won(self.sample, self.items, name)]
        winners.sort(key=lambda name: not _names_outcome(name))  # "winner" before "toss_winner"
        mark = next((mark for mark in marks if known.DRAW_NAMES.fullmatch(column_word(mark["draw"]))), {})
        ways = self._working({"items": self.items, "winner": name} | mark for name in winners)
        return self._working(way | {"weight": name} for way in ways for name in named_weights(self.numbers)) + ways

    def _by_scores(self) -> list[Options]:
        """Return the ways in which other columns could hold each match's scores or result."""
        worded = [pair for pair in self.twins if _SCORE_WORDS.search(str(pair[0]).lower()) or _counts_wins(pair)]
        ways: list[Options] = []
        for pair in worded or self.twins:
            roles = ("weight", "scores") if _counts_wins(pair) else ("scores",) if worded else ("scores", "weight")
            ways += [{role: pair} for role in roles]
        results = [
            {"scores": name}
            for name in self.others
            if _names_outcome(name) or column_word(name) == "score" or self._has_results(name)
        ]
        return [{"items": self.items} | way for way in (ways + results if worded else results + ways)]

    def _other_senses(self, way: Options) -> list[Options]:
        """Return what else one column of 0 and 1 could be: the position of the winner, or a weight."""
        word = column_word(way.get("scores"))
        if known.WINNER_NAMES.fullmatch(word):
            return [way | {"items": self.items[::-1]}]
        return [{"items": self.items, "weight": way["scores"]}] if word == "score" else []

    def _showing_draws(self) -> list[Options]:
        """Return the ways in which, under a header that gives the direction, numbers could show draws or losses."""
        scores = [pair for pair in self.twins if _SCORE_WORDS.search(str(pair[0]).lower()) and self._is_level(pair)]
        scores += [name for name in self.numbers if _names_outcome(name) and self._has_results(name)]
        ways: list[Options] = [{"scores": names} for names in scores]
        ways += [{"weight": pair} for pair in self.twins if column_word(pair[0]) == "wins"]
        return [{"items": self.items} | way for way in ways]

    def _weighed(self, mark: Options) -> list[Options]:
        """Return the ways to weigh rows that each put the first item ahead, unless they have the `mark` of a draw."""
        if mark and self._works(mark):
            return [mark]
        # The header's own roles are the shortest to ask for; naming the items also sets its other columns aside.
        own_items = self.named == [self.items] or (is_numbered(self.frame) and self.items == (1, 2))
        start, plain = mark, mark | {"unweighted": True}
        if not (self.in_file and own_items and self._works(plain)):
            start = plain = {"items": self.items} | mark
        numbers = [name for name in self.numbers if name != mark.get("draw")]
        if named := self._working(start | {"weight": name} for name in named_weights(numbers)):
            return [*named, plain]
        weights = self._working(start | {"weight": name} for name in numbers)
        if self.named:
            return [plain, *weights] if len(numbers) <= _MOST_OF_A_KIND else [plain]
        scores = [] if is_numbered(self.frame) and len(numbers) < 2 else [*pairwise(numbers), *numbers]
        return [*self._working(start | {"scores": names} for names in scores), *weights, plain]

    def _working(self, proposals: Iterable[Options]) -> list[Options]:
        return list(islice(filter(self._works, proposals), _MOST_OF_A_KIND))

    def _works(self, options: Options) -> bool:
        roles = {role: names if isinstance(names, tuple) else (names,) for role, names in options.items()}
        unweighted = bool(roles.pop("unweighted", None))
        try:
            weights = row_arcs(self.frame, column_roles(self.frame, Roles(**roles), unweighted)).weights
            return weights is None or bool((np.asarray(weights, dtype=float) >= 0).all())
        except (ValueError, TypeError):
            return False

    def _has_results(self, name: Any) -> bool:
        return bool(matching(filled_words(self.sample[name]), _NO_FLAG).any())

    def _is_level(self, scores: Pair) -> bool:
        """Say whether the first score is never the lower, but is sometimes level."""
        try:
            leads = score_leads(self.frame[scores[0]], self.frame[scores[1]], self.frame.attrs.get("decimal"))
        except ValueError:
            return False
        return bool((leads == 0).any() and not (leads < 0).any())


def _names_outcome(name: Any) -> bool:
    return any(names.fullmatch(column_word(name)) for names in (known.RESULT_NAMES, known.WINNER_NAMES))


def _counts_wins(pair: Pair) -> bool:
    return _COUNT_WORDS.search(re.sub("winner|winning", "", str(pair[0]).lower())) is not None


def _meaning(options: Options, items: Pair) -> str:
    first, second = map(_shown, items)
    scores, weight = options.get("scores"), options.get("weight")
    if "winner" in options:
        meaning = f"{_shown(options['winner'])} says which of the two won"
    elif isinstance(scores, tuple):
        meaning = f"{first} scored {_shown(scores[0])}, and the higher score wins"
    elif scores is not None:
        meaning = f"{_shown(scores)} is the result for {first}: 1, 2-0 or the like if it won"
    elif isinstance(weight, tuple):
        return f"{_shown(weight[0])} counts the wins of {first}, and {_shown(weight[1])} those of {second}"
    else:
        meaning = f"{first} beat, or comes before, {second}"
    meaning += f", except where {_shown(options['draw'])} marks a draw" if "draw" in options else ""
    if weight is not None:
        return f"{meaning}; {_shown(weight)} is how much the row counts"
    return meaning + ("; each row counts 1" if "unweighted" in options or options.keys() == {"items"} else "")


def _shown(name: Any) -> str:
    return repr(name) if isinstance(name, str) else f"column {name}"
