"""What ``fasrank solve`` prints: the whole answer for one file, or a table for several."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from fasrank.cli.answer_files import Outputs
    from fasrank.ordering.solution import Solution

logger = logging.getLogger("fasrank")

_MOST_CUTS, _MOST_ITEMS = 100, 300  # lines of a list that is printed whole
_FIRST_LINES = 20  # of a longer one
_COLUMNS = ("file", "items", "cost", "lower bound", "gap", "status", "seconds")


def give(row: dict[str, Any], solution: Any, outputs: Outputs, time_limit: float | None, shown: bool) -> None:
    """Print and write the result of a lone file. There is no ``solution`` if the row came from elsewhere."""
    ranges = None
    if solution:  # files come first, so that a reader who closes the pipe does not cost them
        outputs.write_graphs(solution)
    try:
        if solution and outputs.ranges and not row["interrupted"]:
            ranges = _ranges_of(solution, time_limit)
    finally:  # a Ctrl-C during the ranges costs nothing else
        if solution:
            outputs.write_ranking(solution, ranges)
        if shown:
            _print_answer(row, solution, ranges, outputs)
    if solution and (shown or outputs.paths):
        sys.stdout.flush()
        _note_doubts(solution, ranges, time_limit)


def _print_answer(row: dict[str, Any], solution: Any, ranges: pd.DataFrame | None, outputs: Outputs) -> None:
    for name, cell in zip(_COLUMNS, _cells(row), strict=True):
        print(f"{name + ':':13}{cell}")
    if solution:
        _print_cuts(solution, written=bool(outputs.cuts), own_backend="backend_sha256" in row["settings"])
    _print_ranking(row["ranking"], ranges, written=bool(outputs.ranking))


def print_table(rows: list[dict[str, Any]]) -> None:
    """Print a line for each file of a batch."""
    lines = [_COLUMNS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(line, "<>>>><>", widths, strict=True))
        print("  ".join(cells).rstrip())
    counts = Counter(row["status"] for row in rows)
    logger.info("%s.", ", ".join(f"{count} {status}" for status, count in counts.most_common()))


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    if row["status"] == "error":
        return row["file"], "", "", "", "", "error", ""
    cost, bound = (
        f"{value:.10g}" if isinstance(value, float) else str(value) for value in (row["cost"], row["lower_bound"])
    )
    status = row["status"] + (" (interrupted)" if row["interrupted"] else "")
    if claim := row.get("claim"):
        said = "optimal" if claim["optimal"] else f"a bound of {claim['lower_bound']}"
        status += f" (the backend {'FALSELY ' * claim['refuted']}claims {said})"
    return row["file"], str(row["n"]), cost, bound, f"{row['gap']:.3%}", status, f"{row['runtime']:.3f}"


def _ranges_of(solution: Solution, time_limit: float | None) -> pd.DataFrame:
    """Return the range of each item's rank, in the solution's order."""
    import numpy as np

    from fasrank.ordering.optima.ranges import rank_ranges

    if solution.status != "optimal" and time_limit is None:
        logger.info("Ranges need a proof, and none is in sight. If they take too long, give --time-limit SECONDS.")
    ranges = rank_ranges(solution.tournament, time_limit, solution.constraints, progress=sys.stderr.isatty())
    ranges = ranges.loc[list(solution.ranking)]
    if n_open := int((~ranges["proved"]).sum()):
        logger.info("%d of the %d ranges are not proved, and may be wider.", n_open, len(ranges))
        ranks = np.arange(1, len(ranges) + 1)
        for column, widen in (("best", np.minimum), ("worst", np.maximum)):
            ranges[column] = np.where(ranges["proved"], ranges[column], widen(ranges[column], ranks))
    return ranges


def _print_cuts(solution: Solution, written: bool, own_backend: bool) -> None:
    """Print a graph's feedback arcs, heaviest first, without any that a user's own backend cuts for nothing."""
    from fasrank.ordering.cuts import heaviest_first
    from fasrank.ordering.polish import with_needed_cuts

    if not solution.tournament.is_sparse:
        return
    labels, arcs = solution.tournament.labels, heaviest_first(solution.tournament, solution.order)
    if own_backend:
        n_backward, arcs = len(arcs[0]), heaviest_first(solution.tournament, with_needed_cuts(solution))
        if needless := n_backward - len(arcs[0]):
            logger.info("%d more arcs point backward in this order, and are in its cost, but close no cycle.", needless)
    print(f"arcs to remove: {len(arcs[0]):,}")
    rows = zip(*(column[:_MOST_CUTS].tolist() for column in arcs), strict=True)
    lines = (f"  {labels[u]} -> {labels[v]}" + (f"  ({weight})" if weight != 1 else "") for u, v, weight in rows)
    _print_some(lines, len(arcs[0]), _MOST_CUTS, None if written else "--cuts FILE")


def _print_ranking(ranking: list[Any], ranges: pd.DataFrame | None, written: bool) -> None:
    print("ranking, first to last:")
    width = len(str(len(ranking))) + 2
    lines = (f"{rank:{width}}  {label}" for rank, label in enumerate(ranking, 1))
    if ranges is not None:
        rows = zip(lines, ranges.itertuples(index=False), strict=True)
        lines = (
            f"{line}  ({best} to {worst}{'' if proved else ', not proved'})" for line, (best, worst, proved) in rows
        )
    _print_some(lines, len(ranking), _MOST_ITEMS, None if written else "--ranking FILE")


def _note_doubts(solution: Solution, ranges: pd.DataFrame | None, time_limit: float | None) -> None:
    """Say what the data leave open, as far as a quick look shows."""
    from fasrank.ordering.cuts import group_sizes
    from fasrank.ordering.optima.orders import shows_ties

    if solution.status == "optimal":
        if ranges is not None and (ranges["best"] < ranges["worst"]).any():
            logger.info("There are other optimal orders: the ranges are each item's best and worst rank in one.")
        elif ranges is None and shows_ties(solution):
            logger.info("There are other optimal orders. For each item's best and worst rank in one, add --ranges.")
    elif solution.backend == "auto" and time_limit is None:
        logger.info("This order is not proved optimal. To search longer, give --time-limit SECONDS or --backend ilp.")
    if solution.tournament.crossings is None and len(sizes := group_sizes(solution.tournament)) > 1:
        logger.info(
            "The items form %d groups that were never compared, or only drew; the largest has %d of the %d. "
            "No arc decides the order between groups.",
            len(sizes),
            sizes[0],
            sizes.sum(),
        )


def _print_some(lines: Any, count: int, most: int, option: str | None) -> None:
    for line in islice(lines, _FIRST_LINES if count > most else None):
        print(line)
    if count > most:
        print(f"  ... and {count - _FIRST_LINES:,} more" + (f"; {option} writes them all" if option else ""))
