"""Uno's C of the default ranker beside scikit-survival's models, on SurvSet cohorts.

python benchmarks/accuracy.py CACHE [--splits 10] [--cohorts NAME...]

The peers' risks are kept in the folder CACHE, so that a second run fits only fasrank.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_protocol import COHORTS, PEERS, Split, peer_risks, splits

from fasrank import PairwiseRanker, concordance


def scores(split: Split, cache: Path) -> dict[str, float]:
    ranker = PairwiseRanker(n_jobs=1).fit(split.X_train, split.y_train)
    risks = peer_risks(split, cache)
    risks["mean margin"] = ranker.margins(split.X_test).mean(axis=1)
    risks["fasrank"] = ranker.rank(split.X_test).risk
    return {
        name: concordance(split.y_test, risk, tau=split.tau, train=split.y_train).estimate
        for name, risk in risks.items()
    }


def summary(by_split: pd.DataFrame) -> pd.Series:
    """Return the mean scores, and our lead over the peer that is best in hindsight, with its paired standard error."""
    row = by_split.mean()
    lead = by_split["fasrank"] - by_split[row[list(PEERS)].idxmax()]
    row["lead"], row["s.e."] = lead.mean(), lead.sem()
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--cohorts", nargs="+", default=COHORTS)
    arguments = parser.parse_args()

    columns = [*PEERS, "mean margin", "fasrank", "lead", "s.e."]
    print("| Cohort | " + " | ".join(columns) + " |\n|---" + "|--:" * len(columns) + "|")
    rows = []
    for cohort in arguments.cohorts:
        row = summary(pd.DataFrame(scores(split, arguments.cache) for split in splits(cohort, arguments.splits)))
        print(f"| {cohort} | " + " | ".join(f"{value:.3f}" for value in row[columns]) + " |", flush=True)
        rows.append(row)
    table = pd.DataFrame(rows)
    mean = table.mean()
    mean["s.e."] = np.linalg.norm(table["s.e."]) / len(table)
    print("| **mean** | " + " | ".join(f"{value:.4f}" for value in mean[columns]) + " |")


if __name__ == "__main__":
    main()
