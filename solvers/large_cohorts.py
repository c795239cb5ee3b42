"""Time and memory of ordering a wheel cohort from its curves, and the loss against the dense solver.

It also counts how often the sampled bound of an unfinished order covers a gap that is known exactly.

python -m solvers.large_cohorts [--sizes 100000 1000000] [--check 3000]
"""

import argparse
import tracemalloc
from time import perf_counter

import numpy as np

import fasrank
from fasrank.ordering.low_rank.factored import order_factored
from fasrank.ordering.low_rank.sampling import TUNING, SampledBound
from fasrank.ordering.low_rank.sums import net_score
from fasrank.ordering.problem.factors import curve_factors
from fasrank.simulate import Wheel

TIMES = np.exp(np.linspace(-1.05, 1.05, 32))


def wheel_curves(n: int, seed: int) -> np.ndarray:
    X, _ = Wheel().sample(n, censoring=0.0, seed=seed)
    return np.vstack([Wheel().survival(part, TIMES) for part in np.array_split(X, n // 10_000 + 1)])


def expected_c(S: np.ndarray, order: np.ndarray) -> float:
    """Return the expected C-index, with two failures in one step of the grid counted as a half."""
    return 0.5 + net_score(*curve_factors(S), order) / (len(S) * (len(S) - 1))


def coverage(n: int, astray: int, trials: int) -> tuple[float, np.ndarray]:
    """Return the exact gap and its bounds, for a sort in which some subjects are moved to random places.

    Without cycles a sample's own optimum leaves no slack, so this is the hardest case for the bound.
    """
    rng, risk = np.random.default_rng(0), np.linspace(1, 0, n)
    position = np.arange(n, dtype=np.float64)
    position[rng.choice(n, astray, replace=False)] = rng.uniform(0, n, astray)
    A, B = np.column_stack([risk, np.ones(n)]), np.column_stack([np.ones(n), -risk])
    gap = (net_score(A, B, np.arange(n)) - net_score(A, B, np.argsort(position))) / (n * (n - 1))
    bounds = []
    for seed in range(trials):
        bound = SampledBound(lambda some: np.subtract.outer(risk[some], risk[some]), np.ones(n, dtype=np.int64), seed)
        bound.collect(TUNING.size)
        bounds.append(bound.gap(position))
    return gap, np.array(bounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--check", type=int, default=3000, help="size of the cohorts that are also solved densely")
    parser.add_argument("--seeds", type=int, default=3, help="number of such cohorts")
    parser.add_argument("--trials", type=int, default=100, help="of the bound, for each order")
    arguments = parser.parse_args()
    fasrank.solve(fasrank.Tournament.from_curves(wheel_curves(6000, 0)))  # compiles

    for n in arguments.sizes:
        S = wheel_curves(n, 0)
        began = perf_counter()
        order = fasrank.solve(fasrank.Tournament.from_curves(S), n_jobs=1).order
        seconds = perf_counter() - began
        tracemalloc.start()
        fasrank.solve(fasrank.Tournament.from_curves(S), n_jobs=1)
        peak = tracemalloc.get_traced_memory()[1] + S.nbytes
        tracemalloc.stop()
        print(f"{n:,} subjects: {seconds:.2f} s, {peak / 1e9:.2f} GB with the curves, C {expected_c(S, order):.5f}")

    for seed in range(arguments.seeds):
        S = wheel_curves(arguments.check, seed)
        began = perf_counter()
        order = order_factored(*curve_factors(S), seed=0)
        seconds = perf_counter() - began
        dense = fasrank.solve(fasrank.Tournament.from_curves(S).to_dense(), n_jobs=1)
        print(
            f"{arguments.check:,} subjects, seed {seed}: {seconds:.2f} s, dense {dense.runtime:.2f} s "
            f"({dense.status}); C less the dense solver's: {expected_c(S, order) - expected_c(S, dense.order):.1e}"
        )

    for astray in (10, 100, 1000) if arguments.trials else ():
        gap, bounds = coverage(20_000, astray, arguments.trials)
        covered = np.mean(bounds >= gap)
        print(f"{astray:,} astray: gap {gap:.1e}, median bound {np.median(bounds):.1e}, covered {covered:.0%}")


if __name__ == "__main__":
    main()
