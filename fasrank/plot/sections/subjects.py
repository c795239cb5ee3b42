"""The section that lists the subjects: their chances, how firm their ranks are, and why the first are first."""

import warnings
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fasrank.plot.page import Html, percent, table, tag
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.ranker.groups import group_names
from fasrank.ranker.ranking import Ranking
from fasrank.survival.columns import Table, rows_of
from fasrank.survival.errors import TableWarning

_TOP, _LISTED, _REASONS = 15, 2000, 3
_SMALLEST_REASON = 0.0005  # of probability: it would be printed as 0.0 points


def subjects_section(
    ranker: PairwiseRanker,
    cohort: Table,
    ranking: Ranking,
    ids: Any,
    stability: pd.DataFrame | None,
    horizon: float,
    entry: np.ndarray | None,
) -> Iterator[Html]:
    order, n = ranking.solution.order[:_LISTED], len(ranking.rank)
    columns = {
        "Rank": [f"{rank:,.10g}" for rank in ranking.rank[order]],
        "Subject": np.asarray(ranking.index if ids is None else ids, dtype=object)[order],
        "Chance": [percent(chance) for chance in ranking.probability[order]],
        "Group": ranking.group[order],
    }
    names = group_names(ranker.cut_points_)
    starts = ", ".join(f"{name} from {cut:.1%}" for name, cut in zip(names[1:], ranker.cut_points_, strict=True))
    given = "" if entry is None else ", given no event by the subject's entry"
    yield tag("h2", "Subjects at the highest risk")
    yield tag(
        "p",
        f"The chance is that of the event by time {horizon:g}{given}, and it decides the group: {starts}. The rank "
        "also weighs how early the event comes, so the two can differ a little in order. ",
        _refits(stability) if stability is not None else "Another training sample would move the ranks.",
    )
    if stability is not None:
        if len(stability) != n:
            raise ValueError(f"The stability table has {len(stability):,} rows for {n:,} subjects. Give this cohort's.")
        listed = stability.iloc[order]
        columns["Rank in refits"] = [tag("span", f"{row.low:,} to {row.high:,}") for row in listed.itertuples()]
        columns[f"In top {stability.attrs['top']:,}"] = [f"{share:.0%}" for share in listed["in_top"]]

    rows = list(zip(*columns.values(), strict=True))
    first = order[:_TOP]
    reasons, base = _reasons(ranker, rows_of(cohort, first), None if entry is None else entry[first])
    yield table([*columns, "Main reasons"], [(*row, why) for row, why in zip(rows, reasons, strict=False)])
    yield tag(
        "p",
        f"Each reason shows the percentage points by which a column moves the subject's chance from {percent(base)}, "
        "that of typical training subjects. It describes the model, and is no cause. These are the subjects' own "
        "values, so share this page as you would the cohort.",
    )
    if n > _TOP:
        label = f"The other {n - _TOP:,} subjects" if n <= _LISTED else f"The next {_LISTED - _TOP:,} of {n:,} subjects"
        yield tag("details", tag("summary", label), table(list(columns), rows[_TOP:]))


def _refits(stability: pd.DataFrame) -> str:
    refits = stability.attrs["refits"]
    coverage = min(0.95, (refits - 1) / (refits + 1))
    return (
        f"The model was refitted on {refits} resamples of the training table. The range shows where {coverage:.0%} of "
        f"refits would rank the subject, and the next column how many put it in the top {stability.attrs['top']:,}."
    )


def _reasons(ranker: PairwiseRanker, first: Table, entry: np.ndarray | None) -> tuple[list[str], float]:
    """Return each subject's largest parts in words, and the chance that they start from."""
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # ranking the cohort gave them already
        explained = ranker.explain(first, entry=entry)
    parts, values = explained.iloc[:, :-1], pd.DataFrame(first)
    own = parts.columns if entry is None else parts.columns[:-1]
    if not own.isin(values.columns).any():  # the model took the columns by position
        values = values.set_axis(own, axis=1)
    if entry is not None:
        values = values.assign(**{parts.columns[-1]: entry})
    reasons = []
    for place, row in enumerate(parts.to_numpy()):
        largest = [j for j in np.argsort(-np.abs(row), kind="stable")[:_REASONS] if abs(row[j]) >= _SMALLEST_REASON]
        named = ((parts.columns[j], 100 * row[j]) for j in largest)
        reasons.append(
            "\n".join(f"{name}: {_value(values[name].iloc[place])} ({points:+.1f})" for name, points in named)
        )
    return reasons, float(explained.iloc[0, -1])


def _value(cell: Any) -> str:
    if pd.isna(cell):
        return "missing"
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return f"{float(cell):.6g}"
    return str(cell).removesuffix(" 00:00:00")
