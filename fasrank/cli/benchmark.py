"""``fasrank benchmark``: compare solvers on instance files."""

import logging
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from fasrank.cli.instance_options import ReadingOptions
from fasrank.cli.option_groups import with_groups
from fasrank.io.row_files import RowFile, read_rows
from fasrank.system.progress import progress_bar

if TYPE_CHECKING:
    from fasrank.benchmark.comparison import Benchmark

logger = logging.getLogger("fasrank")

_DEFAULT_SOLVERS = ("ilp", "metaheuristic", "greedy")
_DEFAULT_SECONDS = 60.0


class Command(TyperCommand):
    """Lets a repeatable option take every word up to the next option, as in ``--solvers ilp greedy``."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable = {name for parameter in self.params if parameter.multiple for name in parameter.opts}
        spread: list[str] = []
        current = None
        for word in args:
            if word.startswith("-"):
                current = word if word in repeatable else None
            elif current and spread[-1] != current:
                spread.append(current)
            spread.append(word)
        return super().parse_args(ctx, spread)


@with_groups
def benchmark(
    context: typer.Context,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="FOLDER", help="Folders of instance files, or files.")
    ] = None,
    solvers: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME...",
            help="Backends, as for `solve`; and your own as module:name, file.py:name or ./program. "
            f"By default: {' '.join(_DEFAULT_SOLVERS)}.",
        ),
    ] = None,
    time_limits: Annotated[
        list[float] | None,
        typer.Option("--time-limits", "--time-limit", metavar="SECONDS...", help=f"{_DEFAULT_SECONDS:g} by default."),
    ] = None,
    seeds: Annotated[list[int] | None, typer.Option("--seeds", "--seed", metavar="N...", help="0 by default.")] = None,
    variants: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="original; or the fresh copies relabelled and rescaled, for each seed."),
    ] = None,
    race: Annotated[
        bool, typer.Option("--race", help="Stop an exact rival once it is slower than the fastest so far.")
    ] = False,
    results: Annotated[
        Path | None,
        typer.Option("--results", "--output", "-o", metavar="FILE", help="Add rows to a JSON Lines file, and resume."),
    ] = None,
    rerun: Annotated[
        list[str] | None, typer.Option(metavar="NAME...", help="Run these again even where they have rows.")
    ] = None,
    each: Annotated[bool, typer.Option("--each", help="Also print a line for each instance.")] = False,
    plots: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Draw profile.png and gaps.png here.")] = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Compare solvers, ours and your own, on instance files: proofs, times and gaps.

    Every combination of solver, seed, limit and variant runs on one thread. With --results, the same command goes on
    where it stopped; with --results and no folder, the file's rows are reported. A false claim gives exit status 1.
    """
    from fasrank.batch.files import instance_files
    from fasrank.benchmark.cases import make_cases
    from fasrank.benchmark.comparison import Benchmark
    from fasrank.benchmark.results import FORMAT
    from fasrank.io.reading import Reading
    from fasrank.system.atomic import check_output

    if not paths and not (results and results.is_file()):
        raise ValueError("Name a folder of instances first, as in: fasrank benchmark FOLDER --solvers ilp greedy.")
    files = list(instance_files(paths or (), results).values())
    if results and files:
        check_output(results, files)
    Reading.checked(**reading)
    settings = variants or ["original"], seeds or [0], time_limits or [_DEFAULT_SECONDS]
    unweighted = reading.pop("unweighted", False)
    cases = make_cases(files, unweighted, reading, *settings)
    names = solvers or (_DEFAULT_SOLVERS if cases else ())
    earlier = read_rows(results, FORMAT) if results and results.is_file() else []
    comparison = Benchmark(cases, names, context.obj or {}, earlier, rerun or ())
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
    try:
        with closing(RowFile(results, FORMAT)) if results and cases else nullcontext() as file:
            _run(comparison, race, file)
    except KeyboardInterrupt:
        _report(comparison, each, plots)
        logger.warning("Interrupted.%s", " The same command goes on from here." if results else "")
        raise
    if not _report(comparison, each, plots):
        raise typer.Exit(1)


def _run(comparison: "Benchmark", race: bool, file: RowFile | None) -> None:
    with progress_bar() as show, closing(comparison.run(race, show)) as rows:
        for row in rows:
            if file:
                file.append(row)
            status = "claimed " * (row["status"] == "optimal" and row["claimed"]) + row["status"]
            detail = row.get("error") or f"{row['seconds']:.4g} s, cost {row.get('cost', 'unknown')}"
            logger.info("%s %s: %s, %s", Path(row["file"]).name, row["solver"], status, detail)


def _report(comparison: "Benchmark", each: bool, plots: Path | None) -> bool:
    """Print the tables and draw the plots. Say whether some run gave a result, and no claim was false."""
    from fasrank.benchmark import report

    if not (rows := comparison.rows()):
        logger.warning("There are no rows to report.")
        return False
    runs = report.frame(rows, comparison.exact, comparison.known.values())
    print(*([report.each_instance(runs)] if each else []), report.summary(runs), sep="\n\n")
    for line in (conflicts := report.conflicts(runs)):
        print(line)
    if plots:
        from fasrank.benchmark.plots import draw

        draw(runs, plots)
    return not conflicts and any(row["status"] != "error" for row in rows)
