"""Run the experiment of Nowak-Vila, Elgui and Robin (2023): excess risk against training size in each family.

python benchmarks/paper.py --figure docs/images/excess-risk.png
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from PIL import Image
from xgboost import XGBClassifier

from fasrank import PairwiseRanker
from fasrank.losses import METHODS, SmoothCRanker
from fasrank.metrics import risk_of
from fasrank.simulate import Heteroscedastic, ProportionalHazards, WeibullShapes, Wheel

# Each family's model, its title, and the maximum likelihood method that is right for it.
FAMILIES = {
    "A": (ProportionalHazards(10), "proportional hazards", "weibull"),
    "B": (Heteroscedastic(10), "heteroscedastic AFT", "heteroscedastic"),
    "C": (WeibullShapes(10), "Weibull shapes", "weibull_shape"),
    "D": (Wheel(10), "the wheel", None),
}
STYLES = {
    "Cox": ("#0072B2", "-"),
    "True model": ("#000000", ":"),
    "Least squares": ("#E69F00", "-"),
    "Augmented": ("#E69F00", "--"),
    "Smooth 0.01": ("#009E73", "-"),
    "Smooth 10": ("#009E73", "--"),
    "Smooth auto": ("#009E73", ":"),
    "MWFAS XGBoost": ("#CC79A7", "-"),
    "MWFAS default": ("#D55E00", "-"),
}


def methods(likelihood, backend):
    return {
        "Cox": METHODS["cox"],
        **({"True model": METHODS[likelihood]} if likelihood else {}),
        "Least squares": METHODS["least_squares"],
        "Augmented": METHODS["augmented"],
        "Smooth 0.01": partial(SmoothCRanker, sigma=0.01),
        "Smooth 10": partial(SmoothCRanker, sigma=10),
        "Smooth auto": SmoothCRanker,
        "MWFAS XGBoost": partial(PairwiseRanker, XGBClassifier(n_jobs=1), backend, n_jobs=1),
        "MWFAS default": partial(PairwiseRanker, backend=backend, n_jobs=1),
    }


def run(family, args):
    """Return one family's rows: every method at every size on fresh training data, all judged on one cohort."""
    model, _, likelihood = FAMILIES[family]
    cohort, _ = model.sample(args.test_size, seed=0)
    oracle = model.oracle(cohort)
    rows = []
    for name, make in methods(likelihood, args.backend).items():
        for n in args.sizes:
            for repeat in range(args.xgboost_repeats if name == "MWFAS XGBoost" else args.repeats):
                fitted = make().fit(*model.sample(n, args.censoring, seed=2 * repeat + 1))
                excess = oracle.excess_risk(risk_of(fitted, cohort))
                trust = fitted.model_.trust_ if name == "MWFAS XGBoost" else float("nan")
                rows.append((family, n, name, repeat, excess, trust, oracle.best_c, oracle.max_gain))
    return pd.DataFrame(rows, columns=["family", "n", "method", "repeat", "excess", "trust", "best_c", "max_gain"])


def draw(results, path):
    figure = Figure(figsize=(9, 6.6), layout="constrained")
    for ax, (family, rows) in zip(figure.subplots(2, 2).flat, results.groupby("family"), strict=True):
        for name, (colour, line) in STYLES.items():
            curve = rows[rows.method == name].groupby("n").excess.agg(["mean", "sem"])
            ax.plot(curve["mean"], line, color=colour, label=name, marker=".")
            band = curve["mean"] - curve["sem"], curve["mean"] + curve["sem"]
            ax.fill_between(curve.index, *band, color=colour, alpha=0.13, linewidth=0)
        title = f"{family}: {FAMILIES[family][1]} (best C {rows.best_c.mean():.2f})"
        ax.set(title=title, xscale="log", yscale="linear" if family == "D" else "log")
        ax.set_xticks(rows.n.unique(), map(str, rows.n.unique()))
        ax.xaxis.minorticks_off()
        ax.yaxis.set_major_formatter("{x:g}")
        ax.grid(alpha=0.3)
    figure.supylabel("Excess risk: best C less expected C (mean ± standard error)", fontsize="medium")
    for ax in figure.axes[2:]:
        ax.set_xlabel("Training subjects")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)
    if path.suffix == ".png":  # a palette makes the file a quarter of the size
        Image.open(path).quantize(256).save(path, optimize=True)


def report(results):
    excess = results.groupby(["family", "n", "method"]).excess
    print(f"| Family, n | {' | '.join(STYLES)} |\n{'|---' * (len(STYLES) + 1)}|")
    for (family, n), row in excess.mean().unstack()[list(STYLES)].iterrows():
        print(f"| {family}, {n} | {' | '.join('-' if pd.isna(value) else f'{value:.3f}' for value in row)} |")
    print("\nLargest standard error:", excess.sem().groupby("n").max().round(3).to_dict())
    print("XGBoost's trust:", results.groupby(["family", "n"]).trust.mean().round(2).to_dict())
    print(f"Every best C is within {results.max_gain.max():.1e} of the optimum.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 80, 380], help="training subjects")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--xgboost-repeats", type=int, default=1, help="each asks the trees about every pair")
    parser.add_argument("--test-size", type=int, default=3000)
    parser.add_argument("--backend", default="local_search", help="auto takes several seconds more for each cohort")
    parser.add_argument("--censoring", type=float, default=0.3)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--figure", type=Path, default=Path("excess-risk.png"))
    parser.add_argument("--csv", type=Path, help="also write every measurement here")
    args = parser.parse_args()
    results = pd.concat(Parallel(args.jobs, verbose=5)(delayed(run)(family, args) for family in FAMILIES))
    if args.csv:
        results.to_csv(args.csv, index=False)
    report(results)
    draw(results, args.figure)


if __name__ == "__main__":
    main()
