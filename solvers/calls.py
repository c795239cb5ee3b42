"""Time the two ends of the scale: many calls on 10 items, and 30 seconds on one large cohort.

python -m solvers.calls [flchain.npy]
"""

import resource
import sys
from time import perf_counter

import numpy as np

import fasrank

CALLS = 5000


def tiny() -> None:
    rng = np.random.default_rng(0)
    for name, problems in (("whole", rng.integers(0, 100, (CALLS, 10, 10))), ("float", rng.random((CALLS, 10, 10)))):
        fasrank.solve(problems[0])
        began = perf_counter()
        for weights in problems:
            fasrank.solve(weights)
        print(f"10 items, {name} weights: {1000 * (perf_counter() - began) / CALLS:.3f} ms a call")


def large(path: str) -> None:
    weights = np.load(path)
    for backend in ("ilp", "auto"):
        fasrank.solve(weights[:600, :600], backend, time_limit=1)
        solution = fasrank.solve(weights, backend, time_limit=30, n_jobs=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"{backend}: gap {solution.gap:.2%} after {solution.runtime:.1f} s; peak so far {peak:.2f} GB")


if __name__ == "__main__":
    tiny()
    for path in sys.argv[1:]:
        large(path)
