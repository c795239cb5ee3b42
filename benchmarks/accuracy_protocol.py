"""The cohorts, splits and peers that the accuracy benchmarks share."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from SurvSet.data import SurvLoader

COHORTS = [
    *("GBSG2", "rott2", "whas500", "pbc", "veteran", "colon", "actg", "cancer"),
    *("prostate", "nwtco", "Framingham", "smarto", "cost", "LeukSurv", "TRACE", "uis"),
]
PEERS = {
    "Cox": lambda: CoxPHSurvivalAnalysis(alpha=1.0),
    "forest": lambda: RandomSurvivalForest(100, min_samples_leaf=10, low_memory=True, random_state=0),
    "boosting": lambda: GradientBoostingSurvivalAnalysis(random_state=0),
}


@dataclass
class Split:
    """One division of a cohort into training and test subjects, with the time up to which it is scored."""

    name: str
    X_train: pd.DataFrame
    y_train: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    tau: float


def splits(cohort: str, count: int = 10) -> list[Split]:
    """Hold out a third of a SurvSet cohort, keeping at most 1,500 training and 1,000 test rows."""
    table = SurvLoader().load_dataset(ds_name=cohort)["df"]
    X = table.filter(regex="^(num|fac)_")
    y = Surv.from_arrays(table["event"] == 1, table["time"])
    made = []
    for seed in range(count):
        rows = np.random.default_rng(seed).permutation(len(table))
        test, train = rows[: len(rows) // 3][:1000], rows[len(rows) // 3 :][:1500]
        tau = float(np.quantile(y["time"][train][y["event"][train]], 0.9))
        made.append(Split(f"{cohort}-{seed}", X.iloc[train], y[train], X.iloc[test], y[test], tau))
    return made


def peer_risks(split: Split, cache: Path) -> dict[str, np.ndarray]:
    """Return each peer's risks for the test subjects, computing them only if the cache lacks them."""
    path = cache / f"{split.name}.npz"
    if not path.exists():
        encoder = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
        columns = make_column_transformer(
            (SimpleImputer(strategy="median"), make_column_selector("^num_")), (encoder, make_column_selector("^fac_"))
        )
        prepare = make_pipeline(columns, StandardScaler()).fit(split.X_train)
        train, test = prepare.transform(split.X_train), prepare.transform(split.X_test)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **{name: make().fit(train, split.y_train).predict(test) for name, make in PEERS.items()})
    return dict(np.load(path))
