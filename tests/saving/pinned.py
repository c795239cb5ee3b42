"""Small models of every kind, whose files in ``version_1`` every release must open and predict from alike.

Until a format version is released, ``python tests/saving/pinned.py`` writes its files anew. After that they never
change: a change to the stored fields needs a new version, a new folder, and code in `load` that upgrades the old.
"""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

import fasrank
from fasrank import PairwiseRanker, losses
from fasrank.io.tables import OutcomeCoding
from fasrank.pairs import Blend, SurvivalForest
from fasrank.pairs.stratified import StratifiedCox
from fasrank.ranker.origin import Origin
from fasrank.saving.files import VERSION

FOLDER = Path(__file__).parent / f"version_{VERSION}"
ROWS = pd.DataFrame({"age": [41.0, 63.5, np.nan], "stage": ["I", "III", "II"], "smoker": [True, False, True]})
MODELS = {
    "blend": PairwiseRanker(Blend(["additive", "kernel", SurvivalForest(n_trees=2), "cox", "weibull"]), tau=2.5),
    "interactions": PairwiseRanker("interactions", cut_points=(0.2, 0.4, 0.6)),
    "stratified": PairwiseRanker(StratifiedCox()),
    "heteroscedastic": losses.HeteroscedasticAFTRanker(),
    "weibull_shape": losses.WeibullShapeRanker(),
    "competing": losses.CoxRanker(),
    "chi2": losses.ExponentialFamilyRanker("chi2"),
    "log_link": losses.FenchelYoungRanker("log"),
    "smooth_c": losses.SmoothCRanker(),
}


def cohort(n=90, seed=0):
    rng = np.random.default_rng(seed)
    age, stage = rng.normal(60, 10, n).round(), rng.choice(["I", "II", "III"], n)
    X = pd.DataFrame({"age": age, "stage": stage, "smoker": rng.random(n) < 0.4})
    time, until = np.ceil(rng.exponential(np.exp((60 - age) / 15 - (stage == "III"))) * 4) / 4, rng.integers(1, 9, n)
    return X, fasrank.outcome(np.minimum(time, until), time <= until)


def fitted(name):
    """Fit one of the models, and give a ranker the origin that the command line would."""
    X, y = cohort()
    if name == "competing":
        y = fasrank.outcome(y["time"], y["event"] * (1 + np.arange(len(y)) % 2), 1, competing=[2])
    model = MODELS[name].fit(X, y)
    if isinstance(model, PairwiseRanker):
        model.origin_ = Origin(asdict(OutcomeCoding("time", "event")), "id", "90 subjects", (0.6, 0.5, 0.7, 2.5, 5))
    return model


def predictions(model):
    figures = {"predict": model.predict(ROWS)}
    if hasattr(model, "predict_survival"):
        figures["survival"] = model.predict_survival(ROWS, [1.0]).ravel()
    if hasattr(model, "explain"):
        figures["explain"] = model.explain(ROWS).to_numpy().ravel()
    return {name: values.round(10).tolist() for name, values in figures.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in MODELS:
        fitted(name).save(FOLDER / f"{name}.fasrank")
    lines = [f"{json.dumps(name)}: {json.dumps(predictions(model))}" for name, model in MODELS.items()]
    (FOLDER / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
