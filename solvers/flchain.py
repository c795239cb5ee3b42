"""Write the tournament of 5,000 flchain subjects under a boosted pair classifier fitted on the others.

    python solvers/flchain.py flchain.npy

The cohort (Dispenzieri et al. 2012) comes from the SurvSet package. `chapter`, the cause of death, is left out.
"""

import sys

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from SurvSet.data import SurvLoader

import fasrank
from fasrank.pairs import PairClassifier

SUBJECTS = 5000


def main(path: str) -> None:
    table = SurvLoader().load_dataset("flchain")["df"].sample(frac=1, random_state=0)
    X = table.drop(columns=["pid", "time", "event", "fac_chapter"])
    y = fasrank.outcome(table["time"], table["event"])
    trees = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
    ranker = fasrank.PairwiseRanker(PairClassifier(trees, trust=1, alpha=float("inf")))  # alone, it makes most cycles
    ranker.fit(X[SUBJECTS:], y[SUBJECTS:])
    np.save(path, np.maximum(ranker.margins(X[:SUBJECTS]), 0))


if __name__ == "__main__":
    main(sys.argv[1])
