"""Cost, time and memory on large sparse graphs, beside igraph's greedy order.

python -m solvers.large_graphs --nodes 100000 --solvers greedy eades
python -m solvers.large_graphs --nodes 1000000 --solvers greedy auto --seconds 60
python -m solvers.large_graphs --nodes 200000 --degree 5 --heaviest 100 --kinds uniform --solvers auto --seconds 30

Each run has a process of its own, whose peak memory includes the graph and the libraries.
"""

import argparse
import resource
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

import numpy as np

import fasrank
from fasrank import Tournament
from solvers.peers import PEERS

KINDS = ("uniform", "power-law", "hidden", "hidden-short")
_REVERSED = 0.2
_SHORT = 50  # the longest arc of a "hidden-short" graph, in places of the hidden order


def generate(kind: str, n: int, degree: int = 10, heaviest: int = 1, seed: int = 0) -> tuple[Tournament, np.ndarray]:
    """Return a graph and its hidden order, which means nothing for the first two kinds."""
    rng, m = np.random.default_rng(seed), degree * n
    tail, head = (n * rng.random((2, m)) ** (3 if kind == "power-law" else 1)).astype(np.int32)
    if kind == "hidden-short":
        tail = tail % (n - _SHORT)
        head = tail + rng.integers(1, _SHORT, m, endpoint=True)
    if kind.startswith("hidden"):
        swap = (tail > head) != (rng.random(m) < _REVERSED)
        tail, head = np.where(swap, head, tail), np.where(swap, tail, head)
    hidden, distinct = rng.permutation(n), tail != head
    weight = rng.integers(1, heaviest, distinct.sum(), endpoint=True) if heaviest > 1 else None
    return Tournament.from_arcs(n, hidden[tail[distinct]], hidden[head[distinct]], weight), hidden


def measure(kind: str, n: int, solver: str, arguments: argparse.Namespace) -> tuple[float, ...]:
    """Return the cost of the solver's order and of the hidden one, its bound, the seconds, and the peak GB."""
    graph, hidden = generate(kind, n, arguments.degree, arguments.heaviest)
    if solver in PEERS:
        run = PEERS[solver].prepare(graph, None)
        began = perf_counter()
        order, bound = run(arguments.seconds, 0).order, 0.0
    else:
        fasrank.solve(generate(kind, 30_000)[0], solver, time_limit=1)  # loads the kernels
        began = perf_counter()
        solution = fasrank.solve(graph, solver, time_limit=arguments.seconds, n_jobs=arguments.threads)
        order, bound = solution.order, solution.lower_bound
    elapsed, peak = perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return graph.cost(order), graph.cost(hidden), bound, elapsed, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, nargs="+", default=[100_000])
    parser.add_argument("--degree", type=int, default=10, help="arcs for each node")
    parser.add_argument("--heaviest", type=int, default=1, help="weights are drawn from 1 to this")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--solvers", nargs="+", default=["greedy", "eades"], help="backends, or igraph's eades")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    print(f"{'graph':14}{'nodes':>10}  {'solver':14}{'cost':>10}{'hidden':>10}{'bound':>10}{'seconds':>9}{'GB':>6}")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for n in arguments.nodes:
            for kind in arguments.kinds:
                for solver in arguments.solvers:
                    task = pool.submit(measure, kind, n, solver, arguments)
                    cost, hidden, bound, elapsed, peak = task.result()
                    shown = hidden if kind.startswith("hidden") else ""
                    results = f"{cost:10}{shown:>10}{bound:10.0f}{elapsed:9.3f}{peak:6.2f}"
                    print(f"{kind:14}{n:10}  {solver:14}{results}", flush=True)


if __name__ == "__main__":
    main()
