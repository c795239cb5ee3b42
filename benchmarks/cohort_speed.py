"""CPU seconds and peak memory of each cohort feature, in Python and on the command line, and of the peers.

python benchmarks/cohort_speed.py [--subjects 2000] [--design plain] [--only NAME...]

The training table and the cohort are of one size. Everything runs on one thread, each feature in a process of its own.
The forest and hazardous take minutes at 20,000 subjects.
"""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from hazardous import SurvivalBoost
from sklearn.inspection import permutation_importance
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

import fasrank
from fasrank.comparison import compare, diagnose, importance, stability

DESIGNS = {"entry": "--entry entry", "competing": "--competing 2", "weights": "--weight weight", "plain": ""}
PEERS = ["forest", "boosting", "xgboost", "hazardous", "sklearn-importance"]


def table(n: int, design: str, seed: int) -> pd.DataFrame:
    """Ten covariates, with a curve and an interaction among their effects; whole days, about 30% censored."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, 10)).round(3)
    risk = 0.7 * X[:, 0] + 0.4 * np.abs(X[:, 1]) + 0.4 * X[:, 2] * X[:, 3] - 0.3 * X[:, 4]
    other = 2000 * rng.exponential(np.exp(-0.5 * X[:, 5])) if design == "competing" else np.full(n, np.inf)
    ends = np.ceil([rng.uniform(0, 3000, n), 1000 * rng.exponential(np.exp(-risk)), other])
    rows = pd.DataFrame(X).add_prefix("x").assign(time=ends.min(axis=0), event=ends.argmin(axis=0))
    if design == "entry":  # the hazards are constant, so the wait starts afresh on entry
        entry = rng.integers(0, 1000, n)
        return rows.assign(time=rows["time"] + entry, entry=entry)
    return rows.assign(weight=rng.uniform(0.5, 2, n)) if design == "weights" else rows


def features(n: int, design: str) -> dict[str, Callable[[], object]]:
    """Write the tables and a saved model to the current folder, and return the work to be timed."""
    train, test = table(n, design, 0), table(n, design, 1)
    train.to_csv("train.csv", index=False), test.to_csv("cohort.csv", index=False)
    X, cohort, weight, entry = train.filter(like="x"), test.filter(like="x"), train.get("weight"), test.get("entry")
    y, observed = (
        fasrank.outcome(rows["time"], rows["event"], entry=rows.get("entry"), competing=[2] * (design == "competing"))
        for rows in (train, test)
    )
    ranker = fasrank.PairwiseRanker(n_jobs=1).fit(X, y, weight)
    ranker.rank(cohort[:1000]), ranker.score(cohort[:100], observed[:100])  # loads the compiled kernels
    ranker.save("saved.fasrank")

    def command(line: str) -> Callable[[], None]:
        return partial(os.execv, sys.executable, [sys.executable, "-m", "fasrank", *line.split(), "-j", "1"])

    def scored(risk: np.ndarray) -> None:
        print(f"Harrell's C {fasrank.concordance(observed, risk, 'harrell').estimate:.4f}", end=", ", flush=True)

    def hazardous() -> None:
        ends = train[["time", "event"]].set_axis(["duration", "event"], axis=1)
        peer = SurvivalBoost(show_progressbar=False, random_state=0).fit(X, ends)
        scored(peer.predict_cumulative_incidence(cohort, np.array([ranker.tau_ / 2]))[:, 1, 0])

    outcome, signed = f"--time time --event event {DESIGNS[design]}", np.where(y["event"], y["time"], -y["time"])
    forest = RandomSurvivalForest(100, min_samples_leaf=10, low_memory=True, random_state=0)
    return {
        "fit": lambda: ranker.fit(X, y, weight),
        "rank": lambda: scored(ranker.rank(cohort, entry=entry).to_frame()["risk"]),
        "probabilities": lambda: ranker.predict_probability(cohort, entry=entry),
        "explain": lambda: ranker.explain(cohort, entry=entry),
        "importance": lambda: importance(ranker, cohort, observed),
        "stability": lambda: stability(ranker, X, y, cohort, sample_weight=weight, entry=entry, refits=20, n_jobs=1),
        "compare": lambda: compare(X, y, sample_weight=weight, n_jobs=1),
        "diagnose": lambda: diagnose(ranker, cohort, entry=entry),
        "save-load": lambda: (ranker.save("again.fasrank"), fasrank.load("again.fasrank")),
        "cli-fit": command(f"fit train.csv {outcome} -o model.fasrank"),
        "cli-rank": command(f"rank train.csv cohort.csv {outcome} -o ranks.csv"),
        "cli-rank-model": command(f"rank saved.fasrank cohort.csv {outcome} -o ranks.csv"),
        "cli-report": command(f"rank train.csv cohort.csv {outcome} -o ranks.csv --report report.html"),
        "forest": lambda: scored(forest.fit(X, y).predict(cohort)),
        "boosting": lambda: scored(GradientBoostingSurvivalAnalysis().fit(X, y).predict(cohort)),
        "xgboost": lambda: scored(XGBRegressor(objective="survival:cox", n_jobs=1).fit(X, signed).predict(cohort)),
        "hazardous": hazardous,
        "sklearn-importance": lambda: permutation_importance(ranker, cohort, observed, scoring=_by_probability),
    }


def _by_probability(ranker: fasrank.PairwiseRanker, X: pd.DataFrame, y: np.ndarray) -> float:
    return fasrank.concordance(y, ranker.predict_probability(X), tau=ranker.tau_).estimate


def measure(work: Callable[[], object]) -> str:
    """Do the work in a copy of this process, whose memory therefore counts too, and say what it took."""
    if not (child := os.fork()):
        os.dup2(os.open("messages", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.stderr.fileno())
        work()
        os._exit(0)
    _, status, used = os.wait4(child, 0)
    if status:
        sys.exit(open("messages").read())  # noqa: SIM115
    return f"{used.ru_utime + used.ru_stime:.2f} s, {used.ru_maxrss / 1e6:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=2000)
    parser.add_argument("--design", choices=list(DESIGNS), default="plain")
    parser.add_argument("--only", nargs="+", help=f"By default all but the peers: {', '.join(PEERS)}.")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with TemporaryDirectory() as folder, chdir(folder), threadpool_limits(1):
        timed = features(options.subjects, options.design)
        print(f"The saved model has {os.path.getsize('saved.fasrank') / 1e6:.1f} MB")
        for name in options.only or [name for name in timed if name not in PEERS]:
            print(name, end=": ", flush=True)
            print(measure(timed[name]), flush=True)


if __name__ == "__main__":
    main()
