"""The time that the default takes to fit and rank, beside scikit-survival's forest on as many threads.

python benchmarks/accuracy_speed.py [--train 10000] [--cohort 2000] [--jobs 1] [--only fasrank]
"""

import argparse
from time import perf_counter

import numpy as np
from sksurv.ensemble import RandomSurvivalForest

from fasrank import PairwiseRanker, concordance, outcome


def sample(n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Ten covariates, with a curve and an interaction among their effects; whole days, about 30% censored."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, 10))
    risk = 0.7 * X[:, 0] + 0.4 * np.abs(X[:, 1]) + 0.4 * X[:, 2] * X[:, 3] - 0.3 * X[:, 4]
    time, lost = np.ceil(1000 * rng.exponential(np.exp(-risk))), rng.integers(1, 3000, n)
    return X, outcome(np.minimum(time, lost), time <= lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=int, default=10_000)
    parser.add_argument("--cohort", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", choices=["fasrank", "forest"])
    arguments = parser.parse_args()
    (X, y), (cohort, observed) = sample(arguments.train, 0), sample(arguments.cohort, 1)

    ranker = PairwiseRanker(n_jobs=arguments.jobs)
    forest = RandomSurvivalForest(100, min_samples_leaf=10, low_memory=True, n_jobs=arguments.jobs, random_state=0)
    ranker.fit(X[:500], y[:500]).rank(cohort[:1000])  # loads the compiled kernels
    methods = {
        "fasrank": lambda: ranker.fit(X, y).rank(cohort).risk,
        "forest": lambda: forest.fit(X, y).predict(cohort),
    }
    for name in [arguments.only] if arguments.only else methods:
        began = perf_counter()
        risk = methods[name]()
        seconds = perf_counter() - began
        print(f"{name}: {seconds:.2f} s, Harrell's C {concordance(observed, risk, 'harrell').estimate:.4f}", flush=True)


if __name__ == "__main__":
    main()
