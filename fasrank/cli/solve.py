"""``fasrank solve``: order the items of instance files."""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fasrank.cli import answer
from fasrank.cli.answer_files import Outputs
from fasrank.cli.instance_options import ReadingOptions, Seed
from fasrank.cli.option_groups import with_groups

logger = logging.getLogger("fasrank")


@with_groups
def solve(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE", help="Instance files, or folders of them; - is standard input.")
    ],
    backend: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto; the exact ilp, cpsat, pulp or dp; or metaheuristic, local_search, greedy, borda, kwiksort, "
            "local_ratio or region_growing; or your own as module:name, file.py:name or ./program.",
        ),
    ] = "auto",
    time_limit: Annotated[float | None, typer.Option(metavar="SECONDS", help="For each file.")] = None,
    seed: Seed = 0,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", help="Cores to use; all by default.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For the backend, such as solver=HiGHS. Repeatable.")
    ] = None,
    *,
    reading: ReadingOptions,
    before: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Pairs, as in an edge list, that must come in that order.")
    ] = None,
    initial: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An earlier ranking, whose cuts stay if it is still optimal.")
    ] = None,
    ranking: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table of items and ranks.")] = None,
    ranges: Annotated[
        bool, typer.Option("--ranges", help="Add each item's best and worst rank over all optimal orders.")
    ] = False,
    cuts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the arcs to remove, each with a cycle that it breaks.")
    ] = None,
    acyclic: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the graph without those arcs.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each file.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Add results to a JSON Lines file, and resume from it."),
    ] = None,
    certificate: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="Write the proof for `fasrank verify`: to this file, or each into this folder."
        ),
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Solve feedback arc set instances: matrices, graphs, matches, scores or ballots.

    One file gives its cost, lower bound, arcs to remove and ranking. Several run side by side and give a table; with
    -o, the same command goes on where it stopped.
    """
    from fasrank.batch import BatchInterrupted, solve_many
    from fasrank.io.row_files import encode

    def report(row: dict[str, Any]) -> None:
        if row["status"] == "error":
            logger.error("Error: %s", row["error"])
        if as_json:
            print(encode(row), end="", flush=True)

    lone = len(files) == 1 and not Path(files[0]).is_dir()
    outputs = Outputs(ranking, cuts, acyclic, ranges)
    asked = bool(outputs.paths or ranges)
    if asked and (not lone or scheduler):
        raise ValueError("--ranking, --ranges, --cuts and --acyclic are for one file, solved on this machine.")
    if as_json and (outputs.use_stdout or (ranges and not ranking)):
        raise ValueError("--json takes up standard output. Name a file for the table, as in --ranking ranks.csv.")
    if [*files, str(before), str(initial)].count("-") > 1:
        raise ValueError("Standard input can be read only once. Give - for one file alone.")
    # --ranking may replace the earlier ranking, so that one command keeps it up to date.
    inputs = [*files, before, None if initial == ranking else initial]
    outputs.check([path for path in inputs if path], [Path(path) for path in (output, certificate) if path])
    solutions: list[Any] = []
    interrupted = False
    try:
        rows = solve_many(
            files,
            backend,
            time_limit,
            seed,
            jobs,
            output=output,
            scheduler=scheduler,
            options=dict(map(_option, option or ())) | ({"minimal": True} if cuts or acyclic else {}),
            progress=sys.stderr.isatty() and not (as_json and sys.stdout.isatty()),
            certificate=certificate,
            callback=report,
            on_solution=solutions.append,
            resume=not asked,
            **reading,
            **_guides(before, initial, reading.get("items")),
        )
    except BatchInterrupted as interruption:
        rows, interrupted = interruption.results, True
    if rows and not lone and not as_json:
        answer.print_table(rows)
        if not output:
            logger.info("For the rankings, add --json or -o results.jsonl.")
    elif rows and lone and rows[0]["status"] != "error":
        shown = not (as_json or outputs.use_stdout)
        answer.give(rows[0], solutions[0] if solutions else None, outputs, time_limit, shown)
    if interrupted:
        logger.warning("Interrupted.%s", " The same command goes on from here." if output else "")
        raise KeyboardInterrupt
    if any(row["status"] == "error" or "certificate_error" in row for row in rows):
        raise typer.Exit(1)


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ValueError(f"--option takes KEY=VALUE, such as solver=HiGHS, got {text!r}.")
    try:
        return key.strip(), json.loads(value.lower() if value.lower() in ("true", "false") else value)
    except ValueError:
        return key.strip(), value


def _guides(before: Path | None, initial: Path | None, items: str | None) -> dict[str, Any]:
    if not (before or initial):
        return {}
    from fasrank.io.guidance import read_pairs, read_ranking

    pairs = read_pairs(before, items) if before else ()
    return {"before": pairs, "initial_order": read_ranking(initial) if initial else None}
