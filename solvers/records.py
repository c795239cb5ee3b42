"""How close a backend comes to the best known orders in a given time.

python -m solvers.records DATA/instances lolib [--seconds 1 2 10] [--threads 2]
python -m solvers.records DATA/instances iscas

The folder holds known.csv (file, best_cost, lolib_score) and ma_edm.csv (file, gap_percent). `lolib` takes the files of
the second, and measures the gap on LOLIB's score; `iscas` counts arcs, and measures it on the cost.
"""

import argparse
import csv
from pathlib import Path
from statistics import fmean

import fasrank


def read_table(path: Path) -> dict[str, dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("suite", choices=["lolib", "iscas"])
    parser.add_argument("--backend", default="metaheuristic")
    parser.add_argument("--seconds", type=float, nargs="+", default=[2.0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[""], help="take the files whose names contain any of these")
    parser.add_argument("--save", type=Path, help="a folder for the orders that beat a record, numbered from 0")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    known, lolib = read_table(arguments.data / "known.csv"), arguments.suite == "lolib"
    rival = read_table(arguments.data / "ma_edm.csv") if lolib else {}
    files = rival if lolib else [file for file in known if file.startswith("iscas/")]
    columns = [f"{seconds:g} s" for seconds in arguments.seconds] + ["MA-EDM"] * lolib
    print(f"{'gap, %':24}", *(f"{name:>8}" for name in columns), f"{'least cost':>12}{'record':>12}")
    rows = []
    for file in (file for file in files if any(part in file for part in arguments.only)):
        tournament = fasrank.read_instance(arguments.data / file, unweighted=not lolib)
        record = int(known[file]["best_cost"])
        base = int(known[file]["lolib_score"]) if lolib else record
        fasrank.solve(tournament, arguments.backend, time_limit=0.05)  # loads the kernels
        runs = [
            [fasrank.solve(tournament, arguments.backend, seconds, seed, arguments.threads) for seed in arguments.seeds]
            for seconds in arguments.seconds
        ]
        gaps = [fmean(100 * (run.cost - record) / base for run in seeds) for seeds in runs]
        rows.append([*gaps, float(rival[file]["gap_percent"])] if lolib else gaps)
        best, name = min((run for seeds in runs for run in seeds), key=lambda run: run.cost), Path(file).name
        print(f"{name:24}", *(f"{gap:8.4f}" for gap in rows[-1]), f"{best.cost:12}{record:12}", flush=True)
        if arguments.save and best.cost < record:
            arguments.save.mkdir(parents=True, exist_ok=True)
            (arguments.save / f"{name}.{best.cost}.txt").write_text(" ".join(map(str, best.order)) + "\n")
    print(f"{'mean':24}", *(f"{fmean(column):8.4f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
