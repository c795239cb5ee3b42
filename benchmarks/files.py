"""Time reading, start-up and batches, each beside its peer in the same run.

python benchmarks/files.py edges matrices startup small speedup
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import fasrank
from fasrank.io.writing import write_instance
from fasrank.simulate import instances

FASRANK = str(Path(sys.executable).with_name("fasrank"))


def best_times(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Return each job's least time, with the jobs taking turns."""
    times = np.empty((repeats, len(jobs)))
    for repeat, k in np.ndindex(times.shape):
        began = time.perf_counter()
        jobs[k]()
        times[repeat, k] = time.perf_counter() - began
    return times.min(axis=0).tolist()


def command(*arguments: object) -> Callable[[], object]:
    return partial(subprocess.run, list(map(str, arguments)), check=True, capture_output=True)


def compare_reading(name: str, path: Path, **options: object) -> None:
    ours, peer = best_times(partial(fasrank.read_instance, path), partial(pd.read_csv, path, **options))
    print(f"{name:44} read_instance {ours:5.2f} s   read_csv {peer:5.2f} s   ratio {ours / peer:.2f}", flush=True)


def edges(folder: Path, n: int = 1_000_000, m: int = 10_000_000) -> None:
    """Ten million arcs in random order between a million items."""
    import pyarrow
    from pyarrow import csv

    rng = np.random.default_rng(0)
    tail, head = rng.integers(0, n, (2, m))
    names = pyarrow.array([f"item{k}" for k in range(n)])
    cases = {
        "numbers, no weights": (" ", {"from": tail, "to": head}),
        "numbers, whole weights": (" ", {"from": tail, "to": head, "weight": rng.integers(1, 100, m)}),
        "the same, 100,000 items": (" ", {"from": tail // 10, "to": head // 10, "weight": rng.integers(1, 100, m)}),
        "numbers, real weights, CSV": (",", {"from": tail, "to": head, "weight": rng.random(m)}),
        "names, whole weights, CSV": (",", {"from": names.take(tail), "to": names.take(head), "weight": tail % 9}),
    }
    for name, (separator, columns) in cases.items():
        options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
        csv.write_csv(pyarrow.table(columns), path := folder / "arcs.txt", options)
        compare_reading(f"edge list: {name}", path, sep=separator, header=None)


def matrices(folder: Path, n: int = 2000) -> None:
    """A 2,000 x 2,000 matrix."""
    whole = instances.random(n)
    for name, tournament in (("whole", whole), ("real", fasrank.Tournament(np.random.default_rng(0).random((n, n))))):
        write_instance(tournament, path := folder / "matrix.lolib")
        compare_reading(f"LOLIB matrix: {name} weights", path, sep=" ", header=None, skiprows=1)
        write_instance(tournament, path := folder / "matrix.csv")
        compare_reading(f"labelled CSV matrix: {name} weights", path, index_col=0)


def startup(folder: Path) -> None:
    """The command's start, with a warm Numba cache, against importing NumPy."""
    write_instance(instances.planted(40).tournament, matrix := folder / "small.lolib")
    write_instance(instances.random(30, 90), graph := folder / "small.edges")
    jobs = {
        "python -c 'import numpy'": command(sys.executable, "-c", "import numpy"),
        "fasrank --help": command(FASRANK, "--help"),
        "fasrank solve (matrix of 40)": command(FASRANK, "solve", matrix),
        "fasrank solve (graph of 90 arcs)": command(FASRANK, "solve", graph),
    }
    times = best_times(*jobs.values(), repeats=9)
    for name, seconds in zip(jobs, times, strict=True):
        print(f"{name:44} {seconds:5.3f} s   ratio {seconds / times[0]:.1f}")


def small(folder: Path, count: int = 1000) -> None:
    """A batch of small files on one worker, against one command for one file and a loop in one process."""
    (batch := folder / "small").mkdir()
    files = [batch / f"{seed}.lolib" for seed in range(count)]
    for seed, file in enumerate(files):
        write_instance(instances.random(10, seed=seed), file)

    def run_batch() -> None:
        (output := folder / "small.jsonl").unlink(missing_ok=True)
        command(FASRANK, "solve", batch, "--jobs", 1, "-o", output)()

    one, whole, resumed, loop = best_times(
        command(FASRANK, "solve", files[0]),
        run_batch,
        command(FASRANK, "solve", batch, "-o", folder / "small.jsonl"),
        lambda: [fasrank.solve(fasrank.read_instance(file), n_jobs=1) for file in files],
    )
    print(f"one file {one:.2f} s   {count} files {whole:.2f} s   again {resumed:.2f} s   in a warm loop {loop:.2f} s")


def speedup(folder: Path, count: int = 16) -> None:
    """Jobs of a fixed amount of work on one worker and on two. It needs two idle cores."""
    (batch := folder / "long").mkdir()
    for seed in range(count):
        write_instance(instances.random(400, seed=seed), batch / f"{seed}.npy")
    command(FASRANK, "solve", batch / "0.npy", "--backend", "metaheuristic")()
    jobs = (command(FASRANK, "solve", batch, "--backend", "metaheuristic", "--jobs", k) for k in (1, 2))
    one, two = best_times(*jobs, repeats=1)
    print(f"{count} long jobs: one worker {one:.1f} s   two {two:.1f} s   speed-up {one / two:.2f}")


def main() -> None:
    parts = {part.__name__: part for part in (edges, matrices, startup, small, speedup)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
