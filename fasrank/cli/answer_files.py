"""The files that ``fasrank solve`` writes for one instance: its ranking, its cuts and the graph without them."""

from __future__ import annotations

import logging
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fasrank.system.progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd

    from fasrank.ordering.solution import Solution

logger = logging.getLogger("fasrank")

_STANDARD = Path("-")
_CUTS_A_STEP = 500  # of the progress bar, one step of which takes longer than a short cycle does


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
            _write_table(_cuts_table(solution), self.cuts)
        if self.acyclic:
            _write_acyclic(solution, self.acyclic)

    def write_ranking(self, solution: Solution, ranges: pd.DataFrame | None) -> None:
        if self.ranking:
            table = solution.to_frame()
            _write_table(table if ranges is None else table.join(ranges.reset_index(drop=True)), self.ranking)


def _cuts_table(solution: Solution) -> pd.DataFrame:
    import pandas as pd

    from fasrank.ordering.cuts import cuts, heaviest_first

    rows, total = [], len(heaviest_first(solution.tournament, solution.order)[0])
    with progress_bar() as show:
        for done, cut in enumerate(cuts(solution)):
            if done % _CUTS_A_STEP == 0:
                show("Tracing the cuts' cycles", done, total)
            rows.append((cut.tail, cut.head, cut.weight, " -> ".join(map(str, cut.cycle + cut.cycle[:1]))))
    return pd.DataFrame(rows, columns=["from", "to", "weight", "cycle"])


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
