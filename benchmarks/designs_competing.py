"""The default ranker beside Fine-Gray, cause-specific Cox and SurvivalBoost, on cohorts with competing risks.

python benchmarks/designs_competing.py CACHE [--splits 4] [--rscript PATH] [--cohorts NAME...]

Needs hazardous, and R with survival, riskRegression and timereg. The peers' predictions are kept in the folder CACHE.
"""

import argparse
import subprocess
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from accuracy_protocol import SHARES, markdown_row
from hazardous import SurvivalBoost
from threadpoolctl import threadpool_limits

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.metrics import brier
from fasrank.survival.mismatch import unjudged

COHORTS = ["mgus2", "pbc", "Melanoma", "transplant", "Paquid", "bmt", "rotterdam"]
PEERS = ["Fine-Gray", "Cox", "SurvivalBoost"]
SCRIPT = Path(__file__).with_suffix(".R")


class Split:
    """A third of a cohort held out. The peers get it imputed and one-hot, and fasrank as it is."""

    def __init__(self, cache: Path, cohort: str, seed: int) -> None:
        table, self.stem = pd.read_csv(cache / f"{cohort}.csv"), f"{cache / cohort}-{seed}"
        self.test, self.train = np.split(np.random.default_rng(seed).permutation(len(table)), [len(table) // 3])
        self.ends, self.X = table[["time", "status"]], table.drop(columns=["time", "status"])
        self.y = outcome(table["time"], table["status"], competing=[2])
        self.times = np.quantile(self.y["time"][self.train][self.y["event"][self.train]], SHARES)
        matrix = pd.get_dummies(self.X, drop_first=True, dtype=float)
        self.matrix = matrix.fillna(matrix.iloc[self.train].median()).set_axis(range(matrix.shape[1]), axis=1)

    def path(self, part: str) -> Path:
        return Path(f"{self.stem}.{part}.csv")

    def write_for_r(self) -> None:
        matrix = self.matrix.add_prefix("x")
        self.ends.join(matrix).iloc[self.train].to_csv(self.path("train"), index=False)
        matrix.iloc[self.test].to_csv(self.path("test"), index=False)
        pd.Series(self.times).to_csv(self.path("times"), index=False)

    def fit_boost(self) -> None:
        matrix, ends = self.matrix.to_numpy(), self.ends.set_axis(["duration", "event"], axis=1)
        began, model = process_time(), SurvivalBoost(show_progressbar=False, random_state=0)
        model.fit(matrix[self.train], ends.iloc[self.train])
        risks = model.predict_cumulative_incidence(matrix[self.test], self.times)[:, 1]
        self.path("seconds").write_text(str(process_time() - began))
        pd.DataFrame(risks).to_csv(self.path("SurvivalBoost"), index=False)

    def scores(self) -> dict[str, float]:
        """Return Wolbers' C up to the last of the times, the mean Brier score over them, and the CPU seconds."""
        began, train, test = process_time(), self.y[self.train], self.y[self.test]
        ranker = PairwiseRanker(n_jobs=1).fit(self.X.iloc[self.train], train)
        with unjudged():  # a random part of a cohort is no other population
            risks = {"fasrank": 1 - ranker.predict_survival(self.X.iloc[self.test], self.times)}
            row = {"seconds": process_time() - began, "peer seconds": float(self.path("seconds").read_text())}
            order = ranker.rank(self.X.iloc[self.test]).risk
        for name, risk in (risks | {peer: pd.read_csv(self.path(peer)).to_numpy() for peer in PEERS}).items():
            by = order if name == "fasrank" else risk[:, -1]
            row[f"C {name}"] = concordance(test, by, tau=self.times[-1], train=train).estimate
            at_times = zip(risk.T.clip(0, 1), self.times, strict=True)
            row[f"Brier {name}"] = np.mean([brier(test, chance, t, train=train).estimate for chance, t in at_times])
        return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--splits", type=int, default=4)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--cohorts", nargs="+", default=COHORTS, choices=COHORTS)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    if not (options.cache / f"{COHORTS[-1]}.csv").exists():
        subprocess.run([options.rscript, SCRIPT, "cohorts", options.cache], check=True)
    splits = {name: [Split(options.cache, name, seed) for seed in range(options.splits)] for name in options.cohorts}
    if new := [split for some in splits.values() for split in some if not split.path("Cox").exists()]:
        for split in new:
            split.write_for_r()
        subprocess.run([options.rscript, SCRIPT, "fit", *(split.stem for split in new)], check=True)

    columns = [f"{score} {name}" for score in ("C", "Brier") for name in (*PEERS, "fasrank")]
    print("| Cohort | " + " | ".join(columns) + " | s.e. of the lead in C | speed-up |")
    rows = []
    for name, some in splits.items():
        for split in some:
            if not split.path("SurvivalBoost").exists():
                split.fit_boost()
        scores = pd.DataFrame(split.scores() for split in some)
        lead = scores["C fasrank"] - scores[scores[columns[: len(PEERS)]].mean().idxmax()]
        rows.append([*scores[columns].mean(), lead.sem(), (scores["peer seconds"] / scores["seconds"]).median()])
        print(markdown_row(name, rows[-1], digits=4), flush=True)
    print(markdown_row("**Mean**", np.mean(rows, axis=0), digits=4))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
