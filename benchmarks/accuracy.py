"""Uno's C, Brier score and calibration of the default ranker beside scikit-survival's models, on SurvSet cohorts.

python benchmarks/accuracy.py CACHE [--splits 4] [--cohorts NAME...]

The peers' predictions are kept in the folder CACHE, so that a second run fits only fasrank.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_protocol import (
    DESIGNED_ON,
    ONLY_SCORED,
    PEERS,
    SHARES,
    Split,
    markdown_row,
    our_predictions,
    peer_predictions,
    splits,
)

from fasrank.metrics import brier, calibration

COLUMNS = [*PEERS, "mean margin", "fasrank", "lead", "s.e.", "best Brier", "fasrank Brier", "slope"]
SCORED_AT = SHARES.index(0.75)


def scores(split: Split, cache: Path) -> dict[str, float]:
    ours, time = our_predictions(split), split.times[SCORED_AT]
    predictions = peer_predictions(split, cache) | {"fasrank": (ours["risk"], ours["survival"])}
    row = {"mean margin": split.uno(ours["mean margin"])}
    for name, (risk, survival) in predictions.items():
        row[name] = split.uno(risk)
        row[f"{name} Brier"] = brier(split.y_test, 1 - survival[:, SCORED_AT], time, train=split.y_train).estimate
    row["slope"] = calibration(split.y_test, 1 - ours["survival"][:, SCORED_AT], time).slope.estimate
    return row


def summary(by_split: pd.DataFrame) -> pd.Series:
    """Return the mean scores, and our lead over the peer that is best in hindsight, with its paired standard error."""
    row = by_split.mean()
    lead = by_split["fasrank"] - by_split[row[list(PEERS)].idxmax()]
    row["lead"], row["s.e."] = lead.mean(), lead.sem()
    row["best Brier"] = min(row[f"{name} Brier"] for name in PEERS)
    return row[COLUMNS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--splits", type=int, default=4)
    parser.add_argument("--cohorts", nargs="+", default=DESIGNED_ON + ONLY_SCORED)
    arguments = parser.parse_args()

    print("| Cohort | " + " | ".join(COLUMNS) + " |\n|---" + "|--:" * len(COLUMNS) + "|")
    rows = {}
    for cohort in arguments.cohorts:
        by_split = pd.DataFrame(scores(split, arguments.cache) for split in splits(cohort, arguments.splits))
        rows[cohort] = summary(by_split)
        print(markdown_row(cohort, rows[cohort]), flush=True)
    table = pd.DataFrame(rows).T
    for label, cohorts in {"first 16": DESIGNED_ON, "last 16": ONLY_SCORED, "all": table.index}.items():
        if len(part := table[table.index.isin(cohorts)]):
            mean = part.mean()
            mean["s.e."], mean["slope"] = np.linalg.norm(part["s.e."]) / len(part), part["slope"].median()
            print(markdown_row(f"**{label}**", mean, digits=4))


if __name__ == "__main__":
    main()
