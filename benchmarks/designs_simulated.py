"""The default's probabilities under each study design, where the truth is known.

python benchmarks/designs_simulated.py [--repeats 3] [--subjects 5000] [--model blend] [--designs NAME...]
"""

import argparse
from dataclasses import dataclass
from time import process_time

import numpy as np
import pandas as pd

from fasrank import PairwiseRanker, outcome

STEPS = 2000  # of the numerical integral that gives the true incidence


@dataclass(frozen=True)
class Study:
    """Weibull hazards in five covariates. On the age scale, they are steep and each subject is followed briefly."""

    entry: bool = False
    age: bool = False
    competing: bool = False
    weights: bool = False

    def rates(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        other = 0.7 * np.exp(-0.3 * X[:, 0] + 0.5 * X[:, 2]) if self.competing else np.full(len(X), 1e-12)
        return np.exp(0.6 * X[:, 0] - 0.4 * X[:, 1] + 0.5 * (X[:, 3] > 0) - 0.25), other

    @property
    def shapes(self) -> tuple[float, float]:
        return (6.0, 8.0) if self.age else (1.3, 1.0)

    def sample(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Draw subjects who were free of events at entry; with weights, those without the event are thinned."""
        X = rng.standard_normal((10 * n, 5))
        ends = [(rng.exponential(1 / rate)) ** (1 / k) for rate, k in zip(self.rates(X), self.shapes, strict=True)]
        entry = rng.uniform(0.5, 1.1, len(X)) if self.age else self.entry * rng.uniform(0, 1, len(X))
        lost = entry + (rng.uniform(0.05, 0.2, len(X)) if self.age else rng.uniform(0.2, 3, len(X)))
        time, code = np.min([lost, *ends], axis=0), np.argmin([lost, *ends], axis=0)
        chance = np.where(self.weights & (code != 1), 0.4, 1.0)
        rows = np.flatnonzero((time > entry) & (rng.random(len(X)) < chance))[:n]
        entries, others = entry[rows] if self.entry else None, [2] if self.competing else []
        y = outcome(time[rows], code[rows], entry=entries, competing=others)
        return X[rows], y, 1 / chance[rows] if self.weights else None

    def truth(self, X: np.ndarray, time: float, entry: np.ndarray) -> np.ndarray:
        """Return the chance of the event by `time` for subjects who are free of events at `entry`."""
        knots = np.linspace(entry, time, STEPS, axis=1)
        own, other = (rate[:, None] * knots**k for rate, k in zip(self.rates(X), self.shapes, strict=True))
        free = np.exp(-(own + other) + (own + other)[:, :1])
        return (np.diff(own) * (free[:, 1:] + free[:, :-1]) / 2).sum(axis=1)


STUDIES = {
    "plain": Study(),
    "entry": Study(entry=True),
    "age": Study(entry=True, age=True),
    "competing": Study(competing=True),
    "weights": Study(weights=True),
    "all": Study(entry=True, competing=True, weights=True),
    "all-by-age": Study(entry=True, age=True, competing=True, weights=True),
}


def errors(study: Study, model: str, n: int, seed: int) -> dict[str, float]:
    """Return errors for 1,000 fresh subjects, the worst over three times, from time 0 and from their own entries."""
    rng = np.random.default_rng(seed)
    (X, y, weight), fresh = study.sample(n, rng), rng.standard_normal((1000, 5))
    began = process_time()
    ranker = PairwiseRanker(model, n_jobs=1).fit(X, y, sample_weight=weight)
    seconds, misses = process_time() - began, []
    for time in np.quantile(y["time"][y["event"]], [0.25, 0.5, 0.75]):
        for entry in np.zeros(len(fresh)), rng.uniform(0.5 * study.age, time, len(fresh)):
            misses.append(ranker.predict_probability(fresh, time, entry) - study.truth(fresh, time, entry))
    return {"mean error": np.abs(misses).mean(axis=1).max(), "bias": np.abs(np.mean(misses, 1)).max(), "fit": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--subjects", type=int, default=5000)
    parser.add_argument("--model", default="blend")
    parser.add_argument("--designs", nargs="+", default=list(STUDIES), choices=list(STUDIES))
    options = parser.parse_args()
    for name in options.designs:
        runs = pd.DataFrame(errors(STUDIES[name], options.model, options.subjects, s) for s in range(options.repeats))
        figures = ", ".join(f"{measure} {value:.3f}" for measure, value in runs.mean().items())
        print(f"{name}: {figures}; mean error of the worst run {runs['mean error'].max():.3f}", flush=True)


if __name__ == "__main__":
    main()
