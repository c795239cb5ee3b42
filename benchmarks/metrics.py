"""Time the metrics beside their peers, and check their intervals by simulation.

python benchmarks/metrics.py speed      (needs the PyPI packages fast-cindex and survival)
python benchmarks/metrics.py timed      (needs scikit-survival and survival)
python benchmarks/metrics.py designs    (needs survival)
python benchmarks/metrics.py coverage
python benchmarks/metrics.py design_coverage
python benchmarks/metrics.py timed_coverage
"""

import argparse
import timeit
from time import process_time

import numpy as np

from fasrank import concordance, outcome
from fasrank.metrics import auc, brier, calibration, paired_test

TAU, AT = 1.5, 0.7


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


def true_chance(first, second):
    """Return the chance of the event by AT of the subjects that `draw` made."""
    return -np.expm1(-AT * np.exp(0.5 * (first + second)))


def time_at_one_time(y, chance):
    """Return for each measure its name and the least CPU time of two rounds: ours, with its error, and the peers."""
    from sksurv import metrics
    from survival import validation

    time, event, alive = y["time"].copy(), y["event"].astype(np.int32), 1 - chance
    peers = {
        brier: (
            lambda: metrics.brier_score(y, y, alive, AT)[1][0],
            lambda: validation.brier(time, event, [AT], chance[None]).brier[0],
        ),
        auc: (
            lambda: metrics.cumulative_dynamic_auc(y, y, chance, AT)[1],
            lambda: validation.time_dependent_auc(time, event, chance, AT).auc,
        ),
    }
    for measure, theirs in peers.items():
        np.testing.assert_allclose(measure(y, chance, AT).estimate, theirs[1](), rtol=1e-3)
        ours = (lambda f=measure: f(y, chance, AT).estimate, lambda f=measure: f(y, chance, AT).standard_error)
        yield (
            measure.__name__,
            [min(timeit.repeat(call, timer=process_time, number=1, repeat=2)) for call in (*ours, *theirs)],
        )


def timed():
    print("| Measure | Rows | Ties | fasrank | With standard error | scikit-survival | survival | Ratio |")
    print("|---" * 8 + "|")
    for n in (1_000, 1_000_000):
        y, *risks = draw(np.random.default_rng(0), n)
        y["event"][y["time"] > 3] = False  # scikit-survival refuses an event where the censoring curve is 0
        chance, in_days = true_chance(*risks), outcome(np.ceil(365 * y["time"]) / 365, y["event"])
        for ties, data in (("none", (y, chance)), ("many", (in_days, chance.round(3)))):
            for name, seconds in time_at_one_time(*data):
                cells = " | ".join(f"{1e3 * value:,.4g} ms" for value in seconds)
                print(f"| {name} | {n:,} | {ties} | {cells} | {min(seconds[2:]) / seconds[0]:.1f} |", flush=True)


def timed_coverage(repeats=1000):
    rng = np.random.default_rng(0)
    y, *risks = draw(rng, 2_000_000, mean_censoring=1e12)
    truths = [measure(y, true_chance(*risks), AT).estimate for measure in (brier, auc)] + [1, 1]
    print("| Subjects | Censored | Brier | AUC | Slope | Observed over expected |\n" + "|---" * 6 + "|")
    for mean_censoring in (3.0, 0.8):
        for n in (100, 1000):
            hits, censored = np.zeros(4), 0.0
            for _ in range(repeats):
                y, *risks = draw(rng, n, mean_censoring=mean_censoring)
                chance, censored = true_chance(*risks), censored + (1 - y["event"].mean()) / repeats
                fit = calibration(y, chance, AT, groups=1)
                scores = brier(y, chance, AT), auc(y, chance, AT), fit.slope, fit.observed_over_expected
                low, high = np.transpose([score.interval() for score in scores])
                hits += (low <= truths) & (truths <= high)
            print(f"| {n:,} | {censored:.0%} | " + " | ".join(f"{share:.1%}" for share in hits / repeats) + " |")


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


def draw_registry(rng, n, censored=True):
    """Return an outcome with delayed entry and a competing cause, risks, true chances by TAU, and sampling weights."""
    risk, entry = rng.normal(size=n), np.maximum(rng.uniform(-0.5, 1, n), 0)
    rate = 0.5 * np.exp(0.7 * risk)
    ends = [entry + rng.uniform(0.2, 3, n) + (0 if censored else 1e9), rng.exponential(1 / rate), rng.exponential(4, n)]
    weight = rng.choice([1, 2.5], n)
    kept = (np.min(ends, axis=0) > entry) & (rng.random(n) < 1 / weight)
    chance = rate / (rate + 0.25) * -np.expm1(-(rate + 0.25) * (TAU - entry))
    y = outcome(np.min(ends, axis=0)[kept], np.argmin(ends, axis=0)[kept], 1, entry[kept], competing=[2])
    return y, risk[kept], chance[kept], weight[kept]


def time_designs(y, risk, weight, strata):
    """Return the least CPU time of two rounds, with standard errors: Harrell's C, the peer's, and Wolbers' Uno's C."""
    from survival import core

    one_cause, design = y[["event", "time", "entry"]], {"sample_weight": weight, "strata": strata}
    counting = core.CountingProcessData(y["entry"].copy(), y["time"].copy(), y["event"].astype(np.int32))
    inputs = counting, core.CovariateMatrix(risk, len(risk), 1), core.Weights(weight), strata.astype(np.int32)
    calls = [
        lambda: concordance(one_cause, risk, "harrell", **design).standard_error,
        lambda: core.concordancefit_counting(*inputs, reverse=True, timefix=False).var[0][0] ** 0.5,
        lambda: concordance(y, risk, tau=TAU, **design).standard_error,
    ]
    np.testing.assert_allclose(calls[0](), calls[1]())
    return [min(timeit.repeat(call, timer=process_time, number=1, repeat=2)) for call in calls]


def designs():
    print("| Rows | Harrell's C | survival | Ratio | Uno's C, with competing risks too |\n" + "|---" * 5 + "|")
    for n in (1_000, 30_000, 300_000):
        rng = np.random.default_rng(0)
        y, risk, _, weight = (values[:n] for values in draw_registry(rng, 2 * n))
        ours, theirs, uno = (1e3 * seconds for seconds in time_designs(y, risk, weight, rng.integers(5, size=n)))
        print(f"| {n:,} | {ours:.3g} ms | {theirs:,.4g} ms | {theirs / ours:.1f} | {uno:,.4g} ms |", flush=True)


def design_coverage(repeats=500):
    def scores(y, risk, chance, weight):
        fit, weighted = calibration(y, chance, TAU, 1, weight), {"sample_weight": weight}
        at_time = [measure(y, chance, TAU, **weighted) for measure in (brier, auc)]
        return concordance(y, risk, tau=TAU, **weighted), *at_time, fit.slope, fit.observed_over_expected

    rng = np.random.default_rng(0)
    truths = [score.estimate for score in scores(*draw_registry(rng, 600_000, censored=False))[:3]] + [1, 1]
    print("| Subjects | Uno's C | Brier | AUC | Slope | Observed over expected |\n" + "|---" * 6 + "|")
    for n in (200, 1000):
        hits = np.zeros(5)
        for _ in range(repeats):
            sample = (values[:n] for values in draw_registry(rng, 3 * n))
            low, high = np.transpose([score.interval() for score in scores(*sample)])
            hits += (low <= truths) & (truths <= high)
        print(f"| {n:,} | " + " | ".join(f"{share:.1%}" for share in hits / repeats) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = {part.__name__: part for part in (speed, timed, designs, coverage, timed_coverage, design_coverage)}
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
