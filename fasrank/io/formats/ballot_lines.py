"""Lines of ballots such as ``12: 3,{1,4},2``: how often one was cast, and then its places, best first."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.io.errors import FileError, at_line, shown
from fasrank.ordering.problem.ballots import Ballots, checked_counts
from fasrank.system.arrays import first_true
from fasrank.system.numerals import flags

_ITEM = r"\s*\d{1,18}\s*"
_PLACE = rf"(?:{_ITEM}|\s*\{{(?:{_ITEM}(?:,{_ITEM})*|\s*)\}}\s*)"
_BALLOT = rf"^\d{{1,18}}\s*[:,](?:{_PLACE}(?:,{_PLACE})*)?,?$"


def read_ballots(texts: pa.Array, lines: Sequence[int], numbers: range) -> Ballots:
    """Return the ballots in the `texts` of some `lines`, which know the items by these `numbers`."""
    if (k := first_true(~flags(pc.match_substring_regex(texts, _BALLOT)))) is not None:
        raise at_line(lines[k], f"expected a ballot such as '12: 3,{{1,4}},2', found {shown(texts[k].as_py())}.")
    rows = pc.split_pattern(pc.replace_substring(texts, ":", ","), ",")
    cells = pc.ascii_trim_whitespace(rows.values)
    open_ties = np.cumsum(flags(pc.starts_with(cells, "{")).astype(np.int8) - flags(pc.ends_with(cells, "}")))
    digits = pc.ascii_trim_whitespace(pc.ascii_trim(cells, "{}"))
    starts, is_item = rows.offsets.to_numpy(), flags(pc.not_equal(digits, ""))
    is_item[starts[:-1]] = False
    votes = np.array(digits.take(starts[:-1]).cast(pa.int64()))
    items = np.array(digits.filter(is_item).cast(pa.int64())) - numbers.start
    place_end = np.flatnonzero(open_ties[is_item] == 0) + 1
    tie_end = place_end.repeat(np.diff(place_end, prepend=0))
    ballots = Ballots(items, tie_end, is_item.cumsum()[starts[1:] - 1], checked_counts(votes, len(votes)))
    if (k := first_true((items < 0) | (items >= len(numbers)))) is not None:
        raise unknown_alternative(lines[ballots.owners()[k]], str(items[k] + numbers.start), numbers)
    if repeat := ballots.first_repeat(len(numbers)):
        raise at_line(lines[repeat[0]], f"the ballot lists {numbers[repeat[1]]} twice.")
    return ballots


def unknown_alternative(line: int, name: str, numbers: range) -> FileError:
    """Return the error for an item that is not among the header's `numbers`."""
    span = f"{numbers.start} to {numbers.stop - 1}"
    return at_line(line, f"{shown(name)} is not an alternative. The header numbers them {span}.")


def distinct_names(names: list[str], numbers: range) -> list[str]:
    """Return the alternatives' labels: a number in the place of a missing name, and after one that is shared."""
    names = [name or str(k) for k, name in zip(numbers, names, strict=True)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({k})" for k, name in zip(numbers, names, strict=True)]
