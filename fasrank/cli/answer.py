"""What ``fasrank solve`` prints and writes for one file, beyond its figures."""

from __future__ import annotations

import logging
import os
import sys
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from fasrank.ordering.cuts import Cut
    from fasrank.ordering.solution import Solution

logger = logging.getLogger("fasrank")

_MOST_CUTS, _MOST_ITEMS = 100, 300  # lines of a list that is printed whole
_FIRST_LINES = 20  # of a longer one
_STANDARD = Path("-")


@dataclass(frozen=True)
class Outputs:
    """The files that were asked for, where ``-`` is standard output, and whether ranks come with their ranges."""

    ranking: Path | None
    cuts: Path | None
    acyclic: Path | None
    ranges: bool

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.ranking, self.cuts, self.acyclic) if path]

    @property
    def use_stdout(self) -> bool:
        return _STANDARD in self.paths

    def check(self, inputs: list[Any], other_outputs: list[Path]) -> None:
        """Raise unless each file can be written. An earlier ranking is not among the ``inputs``: it may be updated."""
        if not self.paths:
            return
        from fasrank.io.tables.write import check_table_output
        from fasrank.system.atomic import check_output

        places = [os.path.realpath(path) for path in (*self.paths, *other_outputs)]
        for path in self.paths:
            if places.count(os.path.realpath(path)) > 1:
                raise ValueError(f"Two outputs cannot both go to {path}. Choose another name for one.")
            if path != _STANDARD:
                (check_output if path is self.acyclic else check_table_output)(path, inputs)
        if self.acyclic:
            _graph_format(self.acyclic)

    def write_graphs(self, solution: Solution) -> None:
        """Write the cuts, and the graph without them."""
        if self.cuts:
            import pandas as pd

            from fasrank.ordering.cuts import cuts

            rows = [(cut.tail, cut.head, cut.weight, _cycle_text(cut)) for cut in cuts(solution)]
            _write_table(pd.DataFrame(rows, columns=["from", "to", "weight", "cycle"]), self.cuts)
        if self.acyclic:
            _write_acyclic(solution, self.acyclic)

    def write_ranking(self, solution: Solution, ranges: pd.DataFrame | None) -> None:
        if self.ranking:
            table = solution.to_frame()
            _write_table(table if ranges is None else table.join(ranges.reset_index(drop=True)), self.ranking)


def ranges_of(solution: Solution, time_limit: float | None) -> pd.DataFrame:
    """Return the range of each item's rank, in the solution's order."""
    import numpy as np

    from fasrank.ordering.optima.ranges import rank_ranges

    ranges = rank_ranges(solution.tournament, time_limit, solution.constraints).loc[list(solution.ranking)]
    if n_open := int((~ranges["proved"]).sum()):
        logger.info("%d of the %d ranges are not proved, and may be wider.", n_open, len(ranges))
        ranks = np.arange(1, len(ranges) + 1)
        for column, widen in (("best", np.minimum), ("worst", np.maximum)):
            ranges[column] = np.where(ranges["proved"], ranges[column], widen(ranges[column], ranks))
    return ranges


def print_cuts(solution: Solution, written: bool, own_backend: bool) -> None:
    """Print a graph's feedback arcs, heaviest first, without any that a user's own backend cuts for nothing."""
    from fasrank.ordering.conclusion import with_needed_cuts
    from fasrank.ordering.cuts import heaviest_first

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


def print_ranking(ranking: list[Any], ranges: pd.DataFrame | None, written: bool) -> None:
    print("ranking, first to last:")
    width = len(str(len(ranking))) + 2
    lines = (f"{rank:{width}}  {label}" for rank, label in enumerate(ranking, 1))
    if ranges is not None:
        rows = zip(lines, ranges.itertuples(index=False), strict=True)
        lines = (
            f"{line}  ({best} to {worst}{'' if proved else ', not proved'})" for line, (best, worst, proved) in rows
        )
    _print_some(lines, len(ranking), _MOST_ITEMS, None if written else "--ranking FILE")


def note_doubts(solution: Solution, ranges: pd.DataFrame | None) -> None:
    """Say what the data leave open, as far as a quick look shows."""
    from fasrank.ordering.cuts import group_sizes
    from fasrank.ordering.optima.orders import shows_ties

    if solution.status == "optimal":
        if ranges is not None and (ranges["best"] < ranges["worst"]).any():
            logger.info("There are other optimal orders: the ranges are each item's best and worst rank in one.")
        elif ranges is None and shows_ties(solution):
            logger.info("There are other optimal orders. For each item's best and worst rank in one, add --ranges.")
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


def _cycle_text(cut: Cut) -> str:
    return " -> ".join(map(str, cut.cycle + cut.cycle[:1]))


def _write_table(table: pd.DataFrame, path: Path) -> None:
    from fasrank.io.tables.write import write_table

    if escaped := write_table(table, None if path == _STANDARD else path):
        logger.info("%d cells of %s got a ' in front, or a spreadsheet would run them.", escaped, path)


def _graph_format(path: Path) -> str | None:
    """Return the format that the name stands for: None for a table, and a list of arcs if it stands for none."""
    from fasrank.io.endings import by_ending, ending
    from fasrank.io.writing import SEPARATORS, output_format

    return output_format(path, None) if by_ending(path) or ending(path) in SEPARATORS else "edges"


def _write_acyclic(solution: Solution, path: Path) -> None:
    from fasrank.io.formats import edges
    from fasrank.io.writing import write_instance
    from fasrank.ordering.cuts import without_cuts, without_lone_items

    graph, format = without_cuts(solution), _graph_format(path)
    if format == "edges" or (format is None and graph.is_sparse):
        n, graph = graph.n, without_lone_items(graph)  # a list of arcs could name one only by a loop, which is a cycle
        if graph.n < n:
            logger.info("%d items with no arc left are not in %s. DOT or GraphML would keep them.", n - graph.n, path)
    if path == _STANDARD:
        sys.stdout.write(edges.write(graph, " ", header=False).decode())
    else:
        write_instance(graph, path, format)
