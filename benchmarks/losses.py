"""Time fasrank.losses beside its fastest peers, and score the losses on real cohorts.

python benchmarks/losses.py speed --rows 5000 50000    (needs the PyPI package survival)
python benchmarks/losses.py lasso
python benchmarks/losses.py smooth --rows 20000
python benchmarks/losses.py cohorts
"""

import argparse
import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fasrank
from fasrank.losses import METHODS, AFTRanker, CoxRanker, SmoothCRanker, fit_cox
from fasrank.simulate import ProportionalHazards

COLUMNS = 20
LASSO_CASES = [(1000, 20, 0.05), (100_000, 20, 0.05), (5000, 500, 0.02), (500, 2000, 0.05)]


def fastest(function, budget=0.3):
    """Return the shortest of as many runs as begin within the budget, in CPU seconds."""
    times = []
    while sum(times) < budget:
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def table_of(rows):
    X, y = ProportionalHazards(COLUMNS).sample(rows)
    return pd.DataFrame(X).add_prefix("x"), y


def cox_calls(X, y, tied=False, entry=None, weights=None, strata=None):
    """Return our fit of a DataFrame and the peer's of an array. Each gives the standard errors."""
    from survival.regression import coxph_fit

    time, status, matrix = np.ceil(y["time"] * 100) if tied else y["time"].copy(), y["event"].astype(np.int32), X.values
    y = fasrank.outcome(time, status, entry=entry)
    return (
        lambda: CoxRanker().fit(X, y, weights, strata),
        partial(coxph_fit, time, status, matrix, entry, strata, weights, robust=weights is not None),
    )


def aft_calls(X, y, distribution):
    from survival import regression

    matrix = np.column_stack([np.ones(len(X)), X])
    data = regression.SurvregData(y["time"].copy(), y["event"].astype(np.int32), matrix)
    law = regression.SurvregDistribution(distribution)
    return lambda: AFTRanker(distribution).fit(X, y), partial(regression.survreg_fit, data, law)


def speed(sizes):
    print("| Model | Rows | fasrank | survival | Ratio | Our peak memory |\n" + "|---" * 6 + "|")
    for rows in sizes:
        (X, y), rng = table_of(rows), np.random.default_rng(0)
        cases = {
            "Cox": cox_calls(X, y),
            "Cox, tied times": cox_calls(X, y, tied=True),
            "Cox, entry": cox_calls(X, y, entry=y["time"] * rng.uniform(0, 0.5, rows)),
            "Cox, sampling weights": cox_calls(X, y, weights=rng.uniform(0.5, 2, rows)),
            "Cox, strata": cox_calls(X, y, strata=rng.integers(5, size=rows, dtype=np.int32)),
        } | {law: aft_calls(X, y, law) for law in ("weibull", "lognormal", "loglogistic")}
        for name, (ours, theirs) in cases.items():
            errors = np.sqrt(np.diagonal(theirs().var if name.startswith("Cox") else theirs().variance_matrix))
            np.testing.assert_allclose(ours().summary()["se"], errors[name.islower() :][:COLUMNS], rtol=1e-3)
            own, other = fastest(ours), fastest(theirs)
            cells = f"{own * 1e3:,.1f} ms | {other * 1e3:,.1f} ms | {other / own:.1f}x | {peak_megabytes(ours):.0f} MB"
            print(f"| {name} | {rows:,} | {cells} |", flush=True)


def peak_megabytes(function):
    """Return the most memory that a call holds at once."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def lasso():
    """Time Coxnet at its default tolerance, and at the loosest that comes within 1e-6 of the minimum."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    print("| Rows | Columns | Not zero | `fit_cox` | `CoxRanker` | Coxnet at 1e-6 | Ratios ", end="")
    print("| Coxnet by default | Ratios | Errors: ours, default |\n" + "|---" * 10 + "|")
    for rows, columns, penalty in LASSO_CASES:
        X, y = ProportionalHazards(columns, n_informative=10).sample(rows)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        settings = {"alpha": penalty * rows, "l1_ratio": 1.0, "ties": "breslow"}
        ours = CoxRanker(**settings).fit(X, y)
        coxnet = partial(CoxnetSurvivalAnalysis, alphas=[penalty], l1_ratio=1.0)
        exact, default = (coxnet(tol=tol).fit(X, y) for tol in (1e-20, 1e-7))
        tighter = (coxnet(tol=10.0**-digits).fit(X, y) for digits in range(11, 21))
        equal = next(fit for fit in tighter if np.abs(fit.coef_ - exact.coef_).max() <= 1e-6)
        bare = fastest(partial(fit_cox, X, y["time"], y["event"], **settings))
        whole, *theirs = (fastest(partial(model.fit, X, y)) for model in (ours, equal, default))
        cells = [
            f"{rows:,} | {columns:,} | {np.count_nonzero(ours.coef_)} | {bare * 1e3:.1f} ms | {whole * 1e3:.1f} ms"
        ]
        cells += [f"{other * 1e3:.1f} ms | {other / bare:.1f}x, {other / whole:.1f}x" for other in theirs]
        errors = [np.abs(np.ravel(model.coef_) - exact.coef_[:, 0]).max() for model in (ours, default)]
        print(f"| {' | '.join(cells)} | {errors[0]:.0e}, {errors[1]:.0e} |", flush=True)


def smooth(sizes):
    print("| Rows | sigma | Fit | Peak memory |\n|---|---|---|---|")
    for rows in sizes:
        X, y = table_of(rows)
        for sigma in ("auto", 0.01):
            fit = partial(SmoothCRanker(sigma).fit, X, y)
            seconds, peak = fastest(fit), peak_megabytes(fit)
            print(f"| {rows:,} | {sigma} | {seconds:.2f} s | {peak:.0f} MB |", flush=True)


def cohorts():
    """Score every method on each SurvSet cohort that has fixed covariates, at most 120 of them, and one event type."""
    from SurvSet.data import SurvLoader

    loader, scores = SurvLoader(), {}
    for name in loader.df_ds.query("~is_td").ds:
        table = loader.load_dataset(name)["df"]
        X = table.drop(columns=["pid", "event", "time"])
        if X.shape[1] > 120 or table.event.max() > 1:
            continue
        y = fasrank.outcome(table.time, table.event)
        for split in range(3):
            rows = np.random.default_rng(split).permutation(len(y))[:2500]
            test, train = np.split(rows, [len(rows) // 3])
            for method, factory in METHODS.items():
                scores[name, split, method] = factory().fit(X.iloc[train], y[train]).score(X.iloc[test], y[test])
    by_cohort = pd.Series(scores).unstack().groupby(level=0).mean()
    print(f"{len(by_cohort)} cohorts\n\n| Method | Mean C | Less Cox | Standard error |\n|---|---|---|---|")
    for method in by_cohort.mean().sort_values(ascending=False).index:
        gain = by_cohort[method] - by_cohort["cox"]
        print(f"| `{method}` | {by_cohort[method].mean():.3f} | {gain.mean():+.3f} | {gain.sem():.3f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "lasso", "smooth", "cohorts"])
    parser.add_argument("--rows", type=int, nargs="+", default=[1000])
    args = parser.parse_args()
    threadpool_limits(1)
    if args.what == "speed":
        speed(args.rows)
    elif args.what == "lasso":
        lasso()
    elif args.what == "smooth":
        smooth(args.rows)
    else:
        cohorts()


if __name__ == "__main__":
    main()
