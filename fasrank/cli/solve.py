"""``fasrank solve``: order the items of instance files."""

import json
import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from fasrank.cli.instance_options import Draw, Format, Items, Omitted, Scores, Seed, Unweighted, Weight, Winner

logger = logging.getLogger("fasrank")

_COLUMNS = ("file", "items", "cost", "lower bound", "gap", "status", "seconds")


def solve(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Instance files, or folders of them.")],
    backend: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto; the exact ilp, cpsat, pulp or dp; or metaheuristic, local_search, greedy, borda, kwiksort "
            "or local_ratio.",
        ),
    ] = "auto",
    time_limit: Annotated[float | None, typer.Option(metavar="SECONDS", help="For each file.")] = None,
    seed: Seed = 0,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", help="Cores to use; all by default.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For the backend, such as solver=HiGHS. Repeatable.")
    ] = None,
    format: Format = None,
    unweighted: Unweighted = False,
    items: Items = None,
    weight: Weight = None,
    winner: Winner = None,
    scores: Scores = None,
    draw: Draw = None,
    omitted: Omitted = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each file.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Add results to a JSON Lines file, and resume from it."),
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a proof of one file's bound, for `fasrank verify`.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Solve feedback arc set instances: matrices, graphs, matches, scores or ballots.

    One file gives its ranking, cost and lower bound. Several run side by side and give a table; with -o, the same
    command goes on where it stopped.
    """
    from fasrank.batch import BatchInterrupted, solve_many
    from fasrank.io.results import encode

    def report(row: dict[str, Any]) -> None:
        if row["status"] == "error":
            logger.error("Error: %s", row["error"])
        if as_json:
            print(encode(row), end="", flush=True)

    lone = len(files) == 1 and not Path(files[0]).is_dir()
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
            format=format,
            unweighted=unweighted,
            items=items,
            weight=weight,
            winner=winner,
            scores=scores,
            draw=draw,
            omitted=omitted,
            options=dict(map(_option, option or ())),
            progress=sys.stderr.isatty() and not (as_json and sys.stdout.isatty()),
            certificate=certificate,
            callback=report,
        )
    except BatchInterrupted as interruption:
        rows, interrupted = interruption.results, True
    if rows and not as_json:
        if not lone:
            _print_table(rows)
            if not output:
                logger.info("For the rankings, add --json or -o results.jsonl.")
        elif rows[0]["status"] != "error":
            _print_result(rows[0])
    if interrupted:
        logger.warning("Interrupted.%s", " The same command goes on from here." if output else "")
        raise KeyboardInterrupt
    if any(row["status"] == "error" for row in rows):
        raise typer.Exit(1)


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ValueError(f"--option takes KEY=VALUE, such as solver=HiGHS, got {text!r}.")
    try:
        return key.strip(), json.loads(value.lower() if value.lower() in ("true", "false") else value)
    except ValueError:
        return key.strip(), value


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    if row["status"] == "error":
        return row["file"], "", "", "", "", "error", ""
    cost, bound = (
        f"{value:.10g}" if isinstance(value, float) else str(value) for value in (row["cost"], row["lower_bound"])
    )
    status = row["status"] + (" (interrupted)" if row["interrupted"] else "")
    return row["file"], str(row["n"]), cost, bound, f"{row['gap']:.3%}", status, f"{row['runtime']:.3f}"


def _print_result(row: dict[str, Any]) -> None:
    for name, cell in zip(_COLUMNS, _cells(row), strict=True):
        print(f"{name + ':':13}{cell}")
    print("ranking, first to last:", *row["ranking"], sep="\n")


def _print_table(rows: list[dict[str, Any]]) -> None:
    lines = [_COLUMNS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(line, "<>>>><>", widths, strict=True))
        print("  ".join(cells).rstrip())
    counts = Counter(row["status"] for row in rows)
    logger.info("%s.", ", ".join(f"{count} {status}" for status, count in counts.most_common()))
