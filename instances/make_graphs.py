"""Make the files in graphs/, prove their optima, and list those in optima.csv.

python instances/make_graphs.py
"""

import csv
from pathlib import Path

import fasrank
from fasrank.io.writing import write_instance
from fasrank.simulate.instances import cohort, planted, random

FOLDER = Path(__file__).parent


def main() -> None:
    instances = {
        "cohort_dice_40.npy": cohort(40, "dice"),
        "cohort_wheel_20.csv": cohort(20, "wheel"),
        "planted_200.d": planted(200, arcs=800).tournament,
        "planted_60.lolib": planted(60).tournament,
        "random_12.lolib": random(12),
        "random_25.lolib": random(25),
        "random_30.edges": random(30, arcs=100),
        "random_80.edges": random(80, arcs=240, max_weight=1),
    }
    (FOLDER / "graphs").mkdir(exist_ok=True)
    rows = [("file", "n", "optimum")]
    for name, tournament in instances.items():
        write_instance(tournament, path := FOLDER / "graphs" / name)
        solution = fasrank.solve(fasrank.read_instance(path), "ilp")
        if solution.status != "optimal":
            raise RuntimeError(f"{name} was not proved: {solution}")
        rows.append((f"graphs/{name}", len(solution.order), f"{solution.cost:.10g}"))
        print(name, solution, f"{solution.runtime:.2f} s")
    with open(FOLDER / "optima.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
