"""Time `explain` beside shap's model-agnostic explainers, and measure each against exact Shapley values.

    pip install shap
    python benchmarks/explain.py [--subjects 1000] [--peer-subjects 20] [--wide 300]

All explain the default model on held-out subjects of the Rotterdam study, on one thread and against the same made-up
subjects. shap calls the model on the prepared matrix, so that it pays nothing for reading a table. It works a subject
at a time, so its time is scaled up from the subjects on which the errors are measured.
"""

import argparse
from math import comb
from time import process_time

import numpy as np
import shap
from SurvSet.data import SurvLoader
from threadpoolctl import threadpool_limits

from fasrank import PairwiseRanker, outcome
from fasrank.simulate import ProportionalHazards


def exact_values(probability, made_up, row):
    """Return the Shapley values by their definition, from every set of columns."""
    p = len(row)
    present = (np.arange(2**p)[:, None] >> np.arange(p) & 1).astype(bool)
    worth = probability(np.where(present[:, None], row, made_up).reshape(-1, p)).reshape(2**p, -1).mean(axis=1)
    weight = np.array([1 / (p * comb(p - 1, size)) for size in range(p)])
    without = [np.flatnonzero(~present[:, j]) for j in range(p)]
    return [weight[present[sets].sum(axis=1)] @ (worth[sets + 2**j] - worth[sets]) for j, sets in enumerate(without)]


def timed(function, *arguments, **options):
    began = process_time()
    return function(*arguments, **options), process_time() - began


def beside_shap(n_subjects, n_peer):
    table = SurvLoader().load_dataset("rott2")["df"].sample(frac=1, random_state=0)
    X = table.filter(regex="^(num|fac)_").drop(columns=["num_year", "fac_recent"])
    X = X.assign(**{name: X[name].factorize(sort=True)[0] for name in X.filter(like="fac_")})  # one covariate for each
    cohort, y = X[:n_subjects], outcome(table["time"].to_numpy(), table["event"].to_numpy())
    ranker = PairwiseRanker(n_jobs=1, covariates=list(X)).fit(X[n_subjects:], y[n_subjects:])
    print(f"{X.shape[1]} columns")
    probability, made_up = ranker._probability, ranker._background.subjects()
    rows = ranker.covariates_.transform(cohort[:n_peer])
    exact = np.array([exact_values(probability, made_up, row) for row in rows])
    print(f"Root mean square of the exact values: {np.sqrt(np.mean(exact**2)):.4f}")

    parts, ours = timed(ranker.explain, cohort)
    results = {"fasrank": (parts.to_numpy()[:n_peer, :-1], ours)}
    runs = {"shap exact": (shap.ExactExplainer(probability, made_up), {})}
    for orders in (1, 2, 4, 8):
        explainer = shap.PermutationExplainer(probability, made_up, seed=0)
        runs[f"shap permutation, {orders} orders"] = explainer, {"max_evals": orders * (2 * X.shape[1] + 1)}
    for name, (explainer, options) in runs.items():
        explainer(rows[:1], silent=True, **options)  # compiles
        result, seconds = timed(explainer, rows, silent=True, **options)
        results[name] = result.values, seconds * n_subjects / n_peer
    for name, (values, seconds) in results.items():
        print(f"{name:32} error {np.sqrt(np.mean((values - exact) ** 2)):.6f} {seconds:8.2f} s {seconds / ours:6.1f}x")


def wide(n_columns):
    X, y = ProportionalHazards(n_features=n_columns).sample(700)
    ranker = PairwiseRanker(n_jobs=1).fit(X[:600], y[:600])
    print(f"100 subjects with {n_columns} columns: {timed(ranker.explain, X[600:])[1]:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=1000)
    parser.add_argument("--peer-subjects", type=int, default=20)
    parser.add_argument("--wide", type=int, metavar="COLUMNS", help="Time a wide table instead.")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        wide(arguments.wide) if arguments.wide else beside_shap(arguments.subjects, arguments.peer_subjects)
