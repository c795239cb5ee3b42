"""The closed lists of names that give a column its role."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any

_WINNERS = ["winner", "winners", "winning", "victor"]
WINNER_ENDS = list(product(_WINNERS, ["loser", "losers", "losing", "beaten", "defeated"]))
USUAL_ENDS = [
    ("from", "to"),
    *product(["source"], ["target", "destination", "dest"]),
    *product(["src"], ["dst", "dest", "tgt"]),
    *WINNER_ENDS,
]


def word_pairs(text: str) -> list[tuple[str, ...]]:
    return [tuple(pair.split("/")) for pair in text.split()]


# The words of these two lists could also be the labels of items. The second could be the two sides of a match.
_OTHER_ENDS = word_pairs(
    "tail/head start/end origin/destination parent/child before/after higher/lower better/worse won/lost"
)
NEUTRAL_ENDS = word_pairs("first/second node1/node2 nodea/nodeb vertex1/vertex2 id1/id2 item1/item2 u/v i/j")

WEIGHT_NAMES = re.compile(r"weights?|w|wt|cost|value|count|n|capacity|margin|score|games|wins")
KEY_NAMES = re.compile(
    r"|id|index|key|no|row|unnamed\d+|edge|match|game|round|week|day|month|season|year|date|timestamp"
)
PLACE_NAMES = re.compile(r"rank|ranking|place|pos|position")
# Columns of a leaderboard that describe an item or sum up its scores, and so are seldom meant as judges.
ASIDE_WORDS = re.compile(
    r"\b(average|avg|mean|total|overall|size|params|parameters|[gt]?flops|votes|price|cost|latency|length|tokens)\b"
)
DRAW_NAMES = re.compile(r"(is|was)?(draws?|drawn|ties?|tied)(flag)?")
WINNER_NAMES = re.compile("|".join([*_WINNERS, "wonby|choice|chosen|preferred|picked"]))
THIRD_NAMES = re.compile(r"third|(node|vertex|id|item)3")
RESULT_NAMES = re.compile(r"(match|game|final)?(result|outcome)[1a]?|res|ftr?|wl|\w*(win|won)")

_FILLER = re.compile(r" \(\d+\)$|[\W_]|(?<=.)(node|vertex|team|player|id|name)+$")
_SIDES = word_pairs(
    "1/2 0/1 a/b x/y h/a w/l home/away home/visitor home/road white/black left/right red/blue first/second "
    "winner/loser winning/losing wins/losses won/lost for/against team/opponent"
)


def column_word(name: Any) -> str:
    """Return a column's name without case, punctuation or an ending such as "_id"."""
    return _FILLER.sub("", str(name).lower())


def end_words(names: Iterable[Any]) -> list[tuple[str, ...]]:
    """Return each pair of words that names an arc's tail and head. A usual pair leaves no room for the others."""
    words = set(map(column_word, names))
    usual, other = (
        [pair for pair in ends if words.issuperset(pair)] for ends in (USUAL_ENDS, _OTHER_ENDS + NEUTRAL_ENDS)
    )
    return usual or other


def named_ends(names: Iterable[Any]) -> list[tuple[Any, Any]]:
    """Return each pair of columns that is named as a tail and a head. An id goes with an id, a name with a name."""
    names = list(names)
    found: list[tuple[Any, Any]] = []
    for words in end_words(names):
        pairs = list(product(*([name for name in names if column_word(name) == word] for word in words)))
        found += [(tail, head) for tail, head in pairs if _differ_by(tail, head, *words)] or pairs
    return found


def are_twins(first: Any, second: Any) -> bool:
    """Say whether two names differ as the sides of a match do, in this order: score1 and score2, FTHG and FTAG."""
    return isinstance(first, str) and any(_differ_by(first, second, *side) for side in _SIDES)


def _differ_by(first: Any, second: Any, ours: str, theirs: str) -> bool:
    one, other = str(first).lower(), str(second).lower()
    return any(one[: at.start()] + theirs + one[at.end() :] == other for at in re.finditer(ours, one))
