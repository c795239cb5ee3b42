"""The ranker where the truth is known: cycles on the wheel, and censoring that depends on a covariate.

python benchmarks/accuracy_simulated.py [--repeats 5]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.integrate import quad
from scipy.stats import weibull_min

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.losses import AFTRanker
from fasrank.simulate import Wheel


def wheel(seed: int, n_features: int) -> dict[str, float]:
    """Train on 2,000 subjects, 30% censored; return the C-index on 2,000 fresh, uncensored ones."""
    truth = Wheel(n_features)
    (X, y), (fresh, times) = truth.sample(2000, 0.3, seed), truth.sample(2000, 0.0, 1000 + seed)
    risks = {}
    for model in ("blend", "interactions", "logistic"):
        ranker = PairwiseRanker(model, n_jobs=1).fit(X, y)
        risks[model] = ranker.rank(fresh).risk
        if model == "blend":
            risks["blend, by mean margin"] = ranker.margins(fresh).mean(axis=1)
    return {name: concordance(times, risk).estimate for name, risk in risks.items()}


def dependent_censoring(seed: int, n: int = 4000, tau: float = 1.5) -> dict[str, float]:
    """Two groups whose curves cross; one is lost to follow-up far sooner. Return the margin of that one."""
    rng = np.random.default_rng(seed)
    steady, sudden = weibull_min(0.6, scale=1.3), weibull_min(3.0)
    group = rng.random(n) < 0.3
    time = np.where(group, sudden.rvs(n, rng), steady.rvs(n, rng))
    lost = rng.exponential(np.where(group, 0.7, 10.0))
    X, y = pd.DataFrame({"group": group}), outcome(np.minimum(time, lost), time <= lost)
    pair = pd.DataFrame({"group": [True, False]})
    row = {"truth": quad(lambda t: sudden.pdf(t) * steady.sf(t) - steady.pdf(t) * sudden.sf(t), 0, tau)[0]}
    for name, censoring in {"marginal": "marginal", "auto": "auto", "Weibull model": AFTRanker("weibull")}.items():
        row[name] = PairwiseRanker("logistic", tau=tau, censoring=censoring).fit(X, y).margins(pair)[0, 1]
    row["default blend"] = PairwiseRanker(tau=tau).fit(X, y).margins(pair)[0, 1]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    seeds = range(parser.parse_args().repeats)
    experiments = {
        "The wheel": lambda seed: wheel(seed, 2),
        "The wheel, with 8 covariates of noise": lambda seed: wheel(seed, 10),
        "Dependent censoring": dependent_censoring,
        "Dependent censoring, 1,000 subjects": lambda seed: dependent_censoring(seed, 1000),
    }
    for title, experiment in experiments.items():
        table = pd.DataFrame(map(experiment, seeds)).agg(["mean", "sem", "min", "max"])
        print(f"{title}\n{table.T.round(3)}\n", flush=True)


if __name__ == "__main__":
    main()
