"""Read and prove PACE 2024's crossing files on one thread, beside the winner of its exact track.

python -m solvers.pace FOLDER [--backend ilp] [--skip 68 69 92] [--winner EXECUTABLE] [--winner-limit 5]

The winner (github.com/pauljngr/PACE2024) reads a file on standard input and prints the labels in order.
"""

import argparse
import resource
import subprocess
from pathlib import Path
from time import perf_counter

import numpy as np

import fasrank


def warm_up(backend: str) -> None:
    """Load the kernels, on a drawing with small components and on one that needs the prover."""
    rng = np.random.default_rng(0)
    for n in (20, 150):
        fasrank.solve(fasrank.Tournament.from_crossings(n, np.arange(3 * n) % n, rng.integers(0, n, 3 * n)), backend)


def run_winner(executable: str, path: Path, limit: float, ours: fasrank.Solution) -> float | None:
    """Return the winner's seconds, or None at the limit. Exit if its optimum contradicts our result."""
    began = perf_counter()
    try:
        with path.open() as file:
            output = subprocess.run([executable], stdin=file, capture_output=True, timeout=limit, check=True).stdout
    except subprocess.TimeoutExpired:
        return None
    seconds = perf_counter() - began
    cost = ours.tournament.cost([ours.tournament.labels.index(int(label)) for label in output.split()])
    if cost < ours.lower_bound:
        raise SystemExit(f"CONFLICT on {path.name}: the winner has {cost} crossings, below our bound.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backend", default="ilp")
    parser.add_argument("--skip", nargs="*", default=[], help="names of files to leave out, without .gr")
    parser.add_argument("--winner", help="the path of its executable")
    parser.add_argument("--winner-limit", type=float, default=5, help="seconds for each file")
    args = parser.parse_args()
    paths = [path for path in args.folder.glob("*.gr") if path.stem not in args.skip]
    paths.sort(key=lambda path: (len(path.stem), path.stem))
    warm_up(args.backend)
    fasrank.read_instance(paths[0])
    print(f"{'file':>8} {'items':>7} {'cost':>9} {'status':>8} {'seconds':>8} {'winner':>8} {'ratio':>7}")
    total = proved = 0
    for path in paths:
        began = perf_counter()
        solution = fasrank.solve(fasrank.read_instance(path), args.backend, n_jobs=1)
        seconds = perf_counter() - began
        total, proved = total + seconds, proved + (solution.status == "optimal")
        line = f"{path.name:>8} {len(solution.order):>7} {solution.cost:>9} {solution.status:>8} {seconds:>8.4f}"
        if args.winner:
            theirs = run_winner(args.winner, path, args.winner_limit, solution)
            line += f" {'timeout':>8}" if theirs is None else f" {theirs:>8.4f} {theirs / seconds:>7.1f}"
        print(line, flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{proved} of {len(paths)} proved, in {total:.1f} s and {peak:.2f} GB")


if __name__ == "__main__":
    main()
