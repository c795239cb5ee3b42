"""Time and peak memory of the default ranker on a large cohort, with its probabilities and groups.

python benchmarks/large_ranker.py [--cohort 1000000] [--train 2000] [--jobs 1]
"""

import argparse
import resource
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from fasrank import PairwiseRanker, outcome


def training(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Ten covariates, with a line, a step and an interaction among their effects, so that no member drops out."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 10))
    time = rng.exponential(np.exp(-0.5 * X[:, 0] - 0.6 * (X[:, 1] > 0) - 0.6 * ((X[:, 2] > 0) & (X[:, 3] > 0))))
    lost = rng.exponential(1.5, n)
    return X, outcome(np.minimum(time, lost), time <= lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohort", type=int, default=1_000_000)
    parser.add_argument("--train", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    threadpool_limits(arguments.jobs)
    ranker = PairwiseRanker(n_jobs=arguments.jobs).fit(*training(arguments.train))
    cohort = np.random.default_rng(1).standard_normal((arguments.cohort, 10))
    print({name: round(share, 2) for name, share in ranker.weights_.items()})
    ranker.rank(cohort[:5100])  # loads the compiled kernels

    began = perf_counter()
    ranking = ranker.rank(cohort)
    ranking.to_frame()
    seconds, peak = perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{seconds:.1f} s, {peak / 1e9:.2f} GB for the whole process; expected C {ranking.expected_c:.8f}; {ranking}")


if __name__ == "__main__":
    main()
