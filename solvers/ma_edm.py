"""Run `metaheuristic` beside MA-EDM on LOLIB files, one thread each, and say how far both fall short of the records.

python -m solvers.ma_edm FILE... --rival EXECUTABLE --records FOLDER [--seconds 1] [--rival-seconds 10]

MA-EDM (github.com/carlossegurag/LOP_MA-EDM) comes with its record orders, each in a file named after its instance.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

import fasrank

POPULATION = 24  # MA-EDM's best for most tables of 150 to 250 items, in runs of 10 s


def read_order(path: Path) -> list[int]:
    """Return the order on the first line of a file that MA-EDM wrote."""
    return [int(item) for item in path.read_text().splitlines()[0].split()[1:]]


def run_rival(executable: str, instance: Path, seconds: float) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "order")
        command = [executable, str(POPULATION), "cx", str(seconds), "1", instance, output]
        subprocess.run(command, check=True, capture_output=True)
        return read_order(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--rival", required=True)
    parser.add_argument("--records", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--rival-seconds", type=float, default=10.0)
    args = parser.parse_args()
    fasrank.solve(fasrank.read_instance(args.files[0]), "metaheuristic", 0.1)  # loads the kernels
    gaps = {}
    for file in args.files:
        tournament = fasrank.read_instance(file)
        record = tournament.cost(read_order(next(args.records.glob(f"{file.name}_*"))))
        costs = {
            "ours": fasrank.solve(tournament, "metaheuristic", args.seconds, n_jobs=1).cost,
            "MA-EDM": tournament.cost(run_rival(args.rival, file, args.rival_seconds)),
        }
        score = tournament.total_weight - record
        gaps[file.name] = {name: 100 * (cost - record) / score for name, cost in costs.items()}
    table = pd.DataFrame(gaps).T
    print(pd.concat([table, table.agg(["mean", "max"])]).to_string(float_format="{:.4f}".format))
    print(f"ahead on {sum(table['ours'] < table['MA-EDM'])}, behind on {sum(table['ours'] > table['MA-EDM'])}")


if __name__ == "__main__":
    main()
