"""Run solvers side by side on instance files, on one thread each, and report.

python -m solvers.compare DATA/lolib/IO --solvers ilp igraph highs --time-limits 60 --results io.jsonl --plots io
"""

import argparse
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from fasrank.batch.files import instance_files
from fasrank.ordering.backends import BACKENDS
from solvers import report
from solvers.peers import EXACT_PEERS, PEERS
from solvers.runner import VARIANTS, Case, Row, TimedSolver, backend_named

VERSION = 1
_SHORTEST_RACE = 0.25  # seconds; stopping a peer sooner saves less than restarting it costs

Results = dict[tuple[Case, str], Row]


def read_results(path: Path) -> Results:
    """Return the last row of each run in a results file. A line that a kill cut short is passed over."""
    results: Results = {}
    for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else ():
        if line.strip() and not line.startswith(f'{{"comparison": {VERSION},'[: len(line)]):
            raise ValueError(f"{path} is not a results file of this script. Choose another name.")
        try:
            row = json.loads(line)
        except ValueError:
            continue
        results[Case(*(row[field] for field in Case._fields)), row["solver"]] = row
    return results


def run_cases(
    cases: Sequence[Case], solvers: Sequence[str], kept: Results, race: bool = False
) -> Iterator[tuple[Case, Row]]:
    """Yield a row for each case and solver that ``kept`` lacks.

    With ``race``, an exact peer is stopped once it is slower than the fastest so far, and the last winner goes first.
    """
    timed, winner = {solver: TimedSolver(solver) for solver in solvers}, None
    try:
        for case in cases:
            rows = {solver: kept[case, solver] for solver in solvers if (case, solver) in kept}
            for solver in sorted(solvers, key=lambda name: name != winner):
                best, _ = _fastest_peer(rows, case.time_limit)
                limit = case.time_limit
                if race and solver in EXACT_PEERS:
                    limit = min(limit, max(best, _SHORTEST_RACE))
                if solver in rows and not (rows[solver]["status"] == "outraced" and rows[solver]["limit"] < limit):
                    continue
                row = {"comparison": VERSION, **case._asdict(), "solver": solver, "limit": limit}
                row |= timed[solver].measure(case, limit)
                if row["status"] == "timeout" and limit < case.time_limit:
                    row["status"] = "outraced"
                rows[solver] = row
                yield case, row
            winner = _fastest_peer(rows, case.time_limit)[1] or winner
    finally:
        for each in timed.values():
            each.close()


def _fastest_peer(rows: dict[str, Row], time_limit: float) -> tuple[float, str | None]:
    proofs = [(row["seconds"], name) for name, row in rows.items() if name in PEERS and row["status"] == "optimal"]
    return min(proofs, default=(time_limit, None))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m solvers.compare", description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("paths", nargs="+", help="instance files, or folders of them")
    add(
        "--solvers",
        nargs="+",
        default=["ilp", "igraph", "highs"],
        help=f"backends ({', '.join(BACKENDS)}), peers ({', '.join(PEERS)}), or your own as module:object",
    )
    add("--seeds", nargs="+", type=int, default=[0])
    add("--time-limits", nargs="+", type=float, default=[60.0], metavar="SECONDS")
    add("--variants", nargs="+", choices=VARIANTS, default=["original"], help="fresh copies, drawn from each seed")
    add("--unweighted", action="store_true", help="count arcs")
    add("--race", action="store_true", help="stop an exact peer once it is slower than the fastest so far")
    add("--results", type=Path, metavar="FILE", help="add the raw rows to this JSON Lines file, and resume from it")
    add("--rerun", nargs="+", default=[], metavar="SOLVER", help="run these again even where they have rows")
    add("--each", action="store_true", help="also print a line for each instance")
    add("--plots", type=Path, metavar="FOLDER", help="draw profile.png and gaps.png here")
    return parser


def _cases(options: argparse.Namespace) -> list[Case]:
    if not all(0 < limit < 1e6 for limit in options.time_limits):
        raise ValueError("Each time limit must be more than 0 and less than a million seconds.")
    return [
        Case(
            os.path.realpath(file), hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16], options.unweighted, *rest
        )
        for file in instance_files(options.paths, options.results)
        for rest in product(options.variants, options.seeds, options.time_limits)
    ]


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 1 if one solver's bound contradicts another's order, 130 after Ctrl-C."""
    parser = _parser()
    options = parser.parse_args(arguments)
    solvers = list(dict.fromkeys(options.solvers + options.rerun))
    try:
        for solver in set(solvers) - set(PEERS):
            backend_named(solver)
        cases = _cases(options)
        results = read_results(options.results) if options.results else {}
        log = open(options.results or os.devnull, "a", encoding="utf-8")  # noqa: SIM115
    except (ValueError, OSError) as error:
        parser.error(str(error))
    kept = {key: row for key, row in results.items() if key[1] not in options.rerun and row["status"] != "error"}
    status = 0
    with log:
        if log.tell() and not options.results.read_bytes().endswith(b"\n"):
            print(file=log)
        try:
            for case, row in run_cases(cases, solvers, kept, options.race):
                results[case, row["solver"]] = row
                print(json.dumps(row), file=log, flush=True)
                detail = row.get("error") or f"{row['seconds']:.4g} s, cost {row.get('cost')}"
                print(f"{Path(case.file).name} {row['solver']}: {row['status']}, {detail}", file=sys.stderr)
        except KeyboardInterrupt:
            status = 130
    rows = [results[key] for key in product(cases, solvers) if key in results]
    if not rows:
        return status
    runs = report.frame(rows)
    print(*([report.each_instance(runs)] if options.each else []), report.summary(runs), sep="\n\n")
    for line in (conflicts := report.conflicts(runs)):
        print(line)
    if options.plots:
        from solvers.plots import draw

        draw(runs, options.plots)
    return status or int(bool(conflicts))


if __name__ == "__main__":
    sys.exit(main())
