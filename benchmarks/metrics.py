"""Time the C-index beside its peers, and check its intervals by simulation.

python benchmarks/metrics.py speed      (needs the PyPI packages fast-cindex and survival)
python benchmarks/metrics.py coverage
"""

import argparse
import timeit

import numpy as np

from fasrank import concordance, outcome
from fasrank.metrics import paired_test

TAU = 1.5


def draw(rng, n, strength=0.5, mean_censoring=2.0):
    """Return a censored outcome under proportional hazards, and two risk scores that are equally good."""
    first, second = rng.normal(size=(2, n))
    time, censoring = rng.exponential(np.exp(-strength * (first + second))), rng.exponential(mean_censoring, n)
    return outcome(np.minimum(time, censoring), time <= censoring), first, second


def time_one(y, risk):
    """Return the best of five warm rounds: Uno's C, fast-cindex, Uno's C with its standard error, survival."""
    import fast_cindex
    from survival import core

    time, event, flipped = y["time"].copy(), y["event"].astype(np.int64), -risk
    inputs = core.SurvivalData(time, event.astype(np.int32)), core.CovariateMatrix(risk, len(risk), 1)
    ours = concordance(y, risk, convention="r")
    theirs = core.concordancefit(*inputs, reverse=True, timewt="n/G2")
    np.testing.assert_allclose([ours.estimate, ours.standard_error**2], [theirs.concordance[0], theirs.var[0][0]])
    calls = [
        lambda: concordance(y, risk).estimate,
        lambda: fast_cindex.cindex(time, flipped, event),
        lambda: concordance(y, risk).standard_error,
        lambda: core.concordancefit(*inputs, reverse=True, timewt="n/G2").var,
    ]
    number = max(1, 100_000 // len(y))
    return np.min([[timeit.timeit(call, number=number) / number for call in calls] for _ in range(5)], axis=0)


def speed():
    print("| Rows | Ties | Uno's C | fast-cindex | Ratio | With standard error | survival | Ratio |")
    print("|---" * 8 + "|")
    for n in (1_000, 10_000, 100_000, 1_000_000):
        y, risk, _ = draw(np.random.default_rng(0), n)
        in_days = outcome(np.ceil(365 * y["time"]), y["event"])
        for ties, data in (("none", (y, risk)), ("many", (in_days, risk.round(2)))):
            a, b, c, d = (1e3 * seconds for seconds in time_one(*data))
            print(f"| {n:,} | {ties} | {a:.4g} ms | {b:.4g} ms | {b / a:.1f} | {c:.4g} ms | {d:.4g} ms | {d / c:.1f} |")


def coverage(repeats=2000):
    rng = np.random.default_rng(0)
    print("| Subjects | Censored | Harrell covers | Uno covers | Paired test rejects |\n" + "|---" * 5 + "|")
    for mean_censoring in (3.0, 0.8):
        y, risk, _ = draw(rng, 2_000_000, mean_censoring=mean_censoring)
        censored = 1 - y["event"].mean()
        # Harrell's C converges to a value that depends on the censoring; Uno's to the uncensored one.
        truths = {"harrell": concordance(y, risk, "harrell", TAU).estimate}
        truths["uno"] = concordance(*draw(rng, 2_000_000, mean_censoring=1e12)[:2], tau=TAU).estimate
        for n in (50, 200, 1000):
            hits = np.zeros(3)
            for _ in range(repeats):
                y, first, second = draw(rng, n, mean_censoring=mean_censoring)
                for column, (method, truth) in enumerate(truths.items()):
                    low, high = concordance(y, first, method, TAU).interval()
                    hits[column] += low <= truth <= high
                hits[2] += paired_test(y, first, second, tau=TAU).p_value < 0.05
            print(f"| {n:,} | {censored:.0%} | " + " | ".join(f"{share:.1%}" for share in hits / repeats) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["speed", "coverage"])
    {"speed": speed, "coverage": coverage}[parser.parse_args().part]()
