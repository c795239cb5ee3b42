"""Write example_train.csv and example_cohort.csv: an invented cancer study, with time in days.

python instances/make_example.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

TRAINING, COHORT = 600, 200


def simulate(n, seed=0):
    """Return subjects whose curves cross: surgery raises the early hazard and lowers the late one."""
    rng = np.random.default_rng(seed)
    age = rng.normal(62, 11, n).clip(25, 92).round()
    stage = rng.choice(3, n, p=[0.35, 0.4, 0.25])
    tumour = rng.lognormal(2.9 + 0.2 * stage, 0.35).round()
    marker = rng.lognormal(1.0, 0.8, n).round(1)
    surgery, smoker = rng.random(n) < 0.5, rng.random(n) < 0.3
    hazard = 0.05 * np.maximum(age - 60, 0) + 0.55 * stage + 0.012 * tumour + 0.5 * np.log1p(marker) + 0.3 * smoker
    shape = np.where(surgery, 0.9, 1.6)
    time = np.where(surgery, 2300, 1500) * (rng.exponential(size=n) * np.exp(1.9 - hazard)) ** (1 / shape)
    censoring = np.minimum(rng.uniform(700, 3650, n), rng.exponential(9000, n))
    table = pd.DataFrame(
        {
            "id": [f"P{number:04d}" for number in range(1, n + 1)],
            "age": age.astype(int),
            "sex": rng.choice(["female", "male"], n),
            "stage": np.array(["I", "II", "III"])[stage],
            "tumour_mm": pd.array(tumour, dtype="Int64"),
            "marker": marker,
            "smoker": np.where(smoker, "yes", "no"),
            "treatment": np.where(surgery, "surgery", "drug"),
            "time": np.ceil(np.minimum(time, censoring)).astype(int),
            "event": (time <= censoring).astype(int),
        }
    )
    for name in ("tumour_mm", "marker", "smoker"):
        table[name] = table[name].mask(rng.random(n) < 0.02)
    return table


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    subjects = simulate(TRAINING + COHORT)
    subjects[:TRAINING].to_csv(folder / "example_train.csv", index=False, lineterminator="\n")
    subjects[TRAINING:].to_csv(folder / "example_cohort.csv", index=False, lineterminator="\n")
