"""Uno's C of the default ranker beside a cross-validated ridge Cox model, on cohorts with more genes than subjects.

python benchmarks/accuracy_wide.py [--splits 4] [--cohorts NAME...]
"""

import argparse

import numpy as np
import pandas as pd
from accuracy_protocol import Split, markdown_row, our_predictions, splits
from sklearn.model_selection import StratifiedKFold

from fasrank import concordance
from fasrank.losses import fit_cox

WIDE = ["MCLcleaned", "NSBCD", "vdv", "AML_Bull", "DBCD", "DLBCL", "chop"]
PENALTIES = 10 ** np.arange(-2, 1.6, 0.5)  # times the number of columns


def ridge_cox_risk(split: Split) -> np.ndarray:
    """Choose the penalty by Harrell's C in five folds. The fits are in the span of the rows, which changes nothing."""
    (train, test), y = split.matrices(), split.y_train
    span = np.linalg.qr(train.T)[0]
    Z, folds = train @ span, list(StratifiedKFold(5, shuffle=True, random_state=0).split(train, y["event"]))

    def fit(rows: np.ndarray | slice, alpha: float):
        return fit_cox(Z[rows], y["time"][rows], y["event"][rows], alpha=alpha)

    def held_out_c(alpha: float) -> float:
        return sum(concordance(y[held], fit(rest, alpha).risk(Z[held]), "harrell").estimate for rest, held in folds)

    return fit(slice(None), max(PENALTIES * train.shape[1], key=held_out_c)).risk(test @ span)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=4)
    parser.add_argument("--cohorts", nargs="+", default=WIDE)
    arguments = parser.parse_args()

    print("| Cohort | ridge Cox | fasrank | lead | s.e. |\n|---|--:|--:|--:|--:|")
    rows = []
    for cohort in arguments.cohorts:
        made = splits(cohort, arguments.splits)
        scores = pd.DataFrame([s.uno(ridge_cox_risk(s)), s.uno(our_predictions(s)["risk"])] for s in made)
        lead = scores[1] - scores[0]
        rows.append([*scores.mean(), lead.mean(), lead.sem()])
        print(markdown_row(cohort, rows[-1]), flush=True)
    table = np.array(rows)
    print(markdown_row("**mean**", [*table[:, :3].mean(axis=0), np.linalg.norm(table[:, 3]) / len(table)], digits=4))


if __name__ == "__main__":
    main()
