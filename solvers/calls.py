"""Time the two ends of the scale: many calls on tiny problems, and 30 seconds on one large cohort.

python -m solvers.calls [flchain.npy]
"""

import resource
import sys
from functools import partial
from statistics import geometric_mean
from time import perf_counter
from timeit import repeat

import igraph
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


def tiny_graphs() -> None:
    """Print igraph's time over ours, as a geometric mean and at the least, on ten random graphs of each kind."""
    rng = np.random.default_rng(0)
    for n, n_arcs in ((5, 10), (10, 20), (10, 40), (20, 40), (20, 80), (50, 75), (50, 100), (50, 150)):
        figures = []
        for weights in (np.ones(n_arcs, int), rng.integers(1, 101, n_arcs), rng.random(n_arcs)):
            ratios = []
            for _ in range(10):
                tail = rng.integers(0, n, n_arcs)
                head = (tail + rng.integers(1, n, n_arcs)) % n
                graph = igraph.Graph(n, np.column_stack([tail, head]).tolist(), directed=True)
                theirs = partial(graph.feedback_arc_set, weights.tolist(), method="ip")
                ours = partial(fasrank.solve, fasrank.Tournament.from_arcs(n, tail, head, weights), "ilp", n_jobs=1)
                ratios.append(min(repeat(theirs, number=1, repeat=7)) / min(repeat(ours, number=1, repeat=7)))
            figures.append(f"{geometric_mean(ratios):.1f} ({min(ratios):.1f})")
        print(f"{n} nodes, {n_arcs} arcs; unit, whole and float weights: {', '.join(figures)} times igraph's speed")


def large(path: str) -> None:
    weights = np.load(path)
    for backend in ("ilp", "auto"):
        fasrank.solve(weights[:600, :600], backend, time_limit=1)
        solution = fasrank.solve(weights, backend, time_limit=30, n_jobs=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"{backend}: gap {solution.gap:.2%} after {solution.runtime:.1f} s; peak so far {peak:.2f} GB")


if __name__ == "__main__":
    tiny()
    tiny_graphs()
    for path in sys.argv[1:]:
        large(path)
