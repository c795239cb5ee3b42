"""Time fasrank.losses beside scikit-survival and lifelines, and score the losses on real cohorts.

python benchmarks/losses.py speed --rows 1000 30000
python benchmarks/losses.py lasso
python benchmarks/losses.py smooth --rows 20000
python benchmarks/losses.py cohorts
"""

import argparse
import resource
import time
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


def table_of(rows, tied=False):
    X, y = ProportionalHazards(COLUMNS).sample(rows)
    if tied:
        y["time"] = np.ceil(y["time"] * 100)
    return pd.DataFrame(X).add_prefix("x"), y


def speed(sizes, models):
    import lifelines
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    cases = {
        "cox": (CoxRanker(), lifelines.CoxPHFitter),
        "cox_tied": (CoxRanker(), lifelines.CoxPHFitter),
        "weibull": (AFTRanker("weibull"), lifelines.WeibullAFTFitter),
        "lognormal": (AFTRanker("lognormal"), lifelines.LogNormalAFTFitter),
        "loglogistic": (AFTRanker("loglogistic"), lifelines.LogLogisticAFTFitter),
    }
    print("| Model | Rows | fasrank | scikit-survival | lifelines | Against the faster |\n|---|---|---|---|---|---|")
    for rows in sizes:
        for name in models or cases:
            ours, fitter = cases[name]
            X, y = table_of(rows, tied=name == "cox_tied")
            table = X.assign(time=y["time"], event=y["event"])
            fits = [ours.fit, CoxPHSurvivalAnalysis(ties="efron").fit if name.startswith("cox") else None]
            own, sksurv = (fastest(partial(fit, X, y)) if fit else np.nan for fit in fits)
            other = fastest(lambda: fitter().fit(table, "time", "event"))  # noqa: B023
            cells = ["-" if np.isnan(seconds) else f"{seconds * 1000:,.1f} ms" for seconds in (own, sksurv, other)]
            print(f"| {name} | {rows:,} | {' | '.join(cells)} | {np.nanmin([sksurv, other]) / own:.1f}x |", flush=True)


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
    print("| Rows | sigma | Fit | Peak memory of the process |\n|---|---|---|---|")
    for rows in sizes:
        X, y = table_of(rows)
        for sigma in ("auto", 0.01):
            seconds = fastest(partial(SmoothCRanker(sigma).fit, X, y))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000  # Linux counts in kB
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
    parser.add_argument("--models", nargs="+", help="for speed: cox, cox_tied, weibull, lognormal, loglogistic")
    args = parser.parse_args()
    threadpool_limits(1)
    if args.what == "speed":
        speed(args.rows, args.models)
    elif args.what == "lasso":
        lasso()
    elif args.what == "smooth":
        smooth(args.rows)
    else:
        cohorts()


if __name__ == "__main__":
    main()
