"""The cohorts, splits and peers that the accuracy benchmarks share."""

from collections.abc import Iterable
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

from fasrank import PairwiseRanker, concordance
from fasrank.survival.curves import steps_at
from fasrank.survival.mismatch import unjudged

DESIGNED_ON = [
    *("GBSG2", "rott2", "whas500", "pbc", "veteran", "colon", "actg", "cancer"),
    *("prostate", "nwtco", "Framingham", "smarto", "cost", "LeukSurv", "TRACE", "uis"),
]
ONLY_SCORED = [
    *("Dialysis", "d.oropha.rec", "zinc", "burn", "rdata", "dataDIVAT3", "mgus", "wpbc"),
    *("retinopathy", "Pbc3", "scania", "dataDIVAT2", "prostateSurvival", "divorce", "MCLcleaned", "NSBCD"),
]
PEERS = {
    "Cox": lambda: CoxPHSurvivalAnalysis(alpha=1.0),
    "forest": lambda: RandomSurvivalForest(100, min_samples_leaf=10, random_state=0),
    "boosting": lambda: GradientBoostingSurvivalAnalysis(random_state=0),
}
SHARES = (0.25, 0.5, 0.75, 0.9)  # of the training events, at whose times survival is predicted


@dataclass
class Split:
    """One division of a cohort into training and test subjects, with the times at which it is scored."""

    name: str
    X_train: pd.DataFrame
    y_train: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray

    @property
    def times(self) -> np.ndarray:
        """The times by which each of `SHARES` of the training events has happened."""
        return np.quantile(self.y_train["time"][self.y_train["event"]], SHARES)

    def uno(self, risk: np.ndarray) -> float:
        """Return Uno's C of risks for the test subjects, up to the last of `times`."""
        return concordance(self.y_test, risk, tau=self.times[-1], train=self.y_train).estimate

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the training and the test table as the peers get them: imputed, one-hot and standardised."""
        encoder = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
        columns = make_column_transformer(
            (SimpleImputer(strategy="median"), make_column_selector("^num_")), (encoder, make_column_selector("^fac_"))
        )
        prepare = make_pipeline(columns, StandardScaler()).fit(self.X_train)
        return prepare.transform(self.X_train), prepare.transform(self.X_test)


def splits(cohort: str, count: int) -> list[Split]:
    """Hold out a third of a SurvSet cohort, keeping at most 1,500 training and 1,000 test rows."""
    table = SurvLoader().load_dataset(ds_name=cohort)["df"]
    X = table.filter(regex="^(num|fac)_")
    y = Surv.from_arrays(table["event"] == 1, table["time"])
    made = []
    for seed in range(count):
        rows = np.random.default_rng(seed).permutation(len(table))
        test, train = rows[: len(rows) // 3][:1000], rows[len(rows) // 3 :][:1500]
        made.append(Split(f"{cohort}-{seed}", X.iloc[train], y[train], X.iloc[test], y[test]))
    return made


def our_predictions(split: Split) -> dict[str, np.ndarray]:
    """Return the default ranker's risks for the test subjects, their mean margins, and their survival."""
    ranker = PairwiseRanker(n_jobs=1, covariates=list(split.X_train)).fit(split.X_train, split.y_train)
    with unjudged():  # a random part of a cohort is no other population
        return {
            "risk": ranker.rank(split.X_test).risk,
            "mean margin": ranker.margins(split.X_test).mean(axis=1),
            "survival": ranker.predict_survival(split.X_test, split.times),
        }


def markdown_row(label: str, values: Iterable[float], digits: int = 3) -> str:
    return f"| {label} | " + " | ".join(f"{value:.{digits}f}" for value in values) + " |"


def peer_predictions(split: Split, cache: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return each peer's risks for the test subjects and their survival at `split.times`, from the cache if it can."""
    path = cache / f"{split.name}.npz"
    if not path.exists():
        (train, test), arrays = split.matrices(), {}
        for name, make in PEERS.items():
            peer = make().fit(train, split.y_train)
            curves = peer.predict_survival_function(test, return_array=True)
            arrays[f"{name} risk"] = peer.predict(test)
            arrays[f"{name} survival"] = steps_at(peer.unique_times_, curves, split.times)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **arrays)
    with np.load(path) as arrays:
        return {name: (arrays[f"{name} risk"], arrays[f"{name} survival"]) for name in PEERS}
