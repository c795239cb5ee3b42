"""Time `ilp` on one thread without and with a certificate, and time its check. Every proof must verify as optimal.

python -m solvers.certificates DATA/lolib/IO DATA/pace/92.gr

Each path gives one row, of totals over its files. Seconds are those of the processor, and leave out reading the
instance.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import fasrank
from fasrank.batch.files import instance_files
from fasrank.io.certificates import open_certificate, write_certificate

_BRIEF = 0.5  # seconds: a quicker file is timed again, since its first run may have loaded kernels


def measure(problem: fasrank.Tournament, path: Path) -> np.ndarray:
    """Return the seconds of the proof, of the proof with its certificate and of the check; and the megabytes."""
    clock = [time.process_time()]
    cost = fasrank.solve(problem, "ilp", n_jobs=1).cost
    clock.append(time.process_time())
    write_certificate(fasrank.solve(problem, "ilp", n_jobs=1, options={"certificate": True}), path)
    clock.append(time.process_time())
    with open_certificate(path) as certificate:
        verdict = fasrank.check_certificate(problem, certificate)
    clock.append(time.process_time())
    if not verdict.optimal or not np.isclose(float(verdict.cost), cost, rtol=1e-6, atol=0):
        raise SystemExit(f"A proof of the cost {cost} gave {verdict}.")
    return np.append(np.diff(clock), path.stat().st_size / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", help="instance files, or folders of them")
    paths = parser.parse_args().paths
    print("| Instances | Files | Proof, s | With certificate, s | Check, s | MB | Most added to a file, s |")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "proof.json")
        for path in paths:
            rows = []
            for file in instance_files([path]).values():
                problem = fasrank.read_instance(file)
                row = measure(problem, scratch)
                rows.append(np.minimum(row, measure(problem, scratch)) if row[:3].min() < _BRIEF else row)
            table = np.array(rows)
            figures = " | ".join(f"{x:.3g}" for x in (*table.sum(axis=0), (table[:, 1] - table[:, 0]).max()))
            print(f"| {Path(path).name} | {len(rows)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
