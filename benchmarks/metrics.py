"""Time the metrics beside their peers, and check their intervals by simulation.

python benchmarks/metrics.py speed      (needs the PyPI packages fast-cindex and survival)
python benchmarks/metrics.py dependent
python benchmarks/metrics.py coverage
python benchmarks/metrics.py design_coverage
python benchmarks/metrics.py timed_coverage
"""

import argparse
import timeit
from functools import partial
from itertools import product
from time import process_time

import numpy as np

from fasrank import concordance, outcome
from fasrank.metrics import auc, brier, calibration, paired_test
from fasrank.metrics.at_time import auc_under, brier_under
from fasrank.metrics.inputs import as_covariates, with_risks
from fasrank.metrics.reliability import calibration_under
from fasrank.metrics.status import Status
from fasrank.survival.outcome import read_outcome

TAU, AT = 1.5, 0.7


def draw(rng, n, strength=0.5, mean_censoring=2.0):
    """Return a censored outcome under proportional hazards, and two risk scores that are equally good."""
    first, second = rng.normal(size=(2, n))
    time, censoring = rng.exponential(np.exp(-strength * (first + second))), rng.exponential(mean_censoring, n)
    return outcome(np.minimum(time, censoring), time <= censoring), first, second


def true_chance(first, second):
    """Return the chance of the event by AT of the subjects that `draw` made."""
    return -np.expm1(-AT * np.exp(0.5 * (first + second)))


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


def plain_calls(n, tied):
    """Return by measure our call and the fastest peer's. Ours include checking the input."""
    import fast_cindex
    from survival import core, validation

    y, risk, other = draw(np.random.default_rng(0), n)
    chance = true_chance(risk, other)
    if tied:
        y, risk, chance = outcome(np.ceil(365 * y["time"]) / 365, y["event"]), risk.round(2), chance.round(3)
    time, event = y["time"].copy(), y["event"].astype(np.int32)
    inputs = core.SurvivalData(time, event), core.CovariateMatrix(risk, n, 1)
    return {
        "Harrell's C": (
            lambda: concordance(y, risk, "harrell").estimate,
            partial(fast_cindex.cindex, time, -risk, event.astype(np.int64)),
        ),
        "Uno's C and its error": (
            lambda: concordance(y, risk).standard_error,
            lambda: core.concordancefit(*inputs, reverse=True, timewt="n/G2").var[0][0] ** 0.5,
        ),
        "Brier score": (
            lambda: brier(y, chance, AT).estimate,
            lambda: validation.brier(time, event, [AT], chance[None]).brier[0],
        ),
        "AUC": (
            lambda: auc(y, chance, AT).estimate,
            lambda: validation.time_dependent_auc(time, event, chance, AT).auc,
        ),
    }


def designed_calls(n, tied):
    """Return the same for Harrell's C and its error under entry, sampling weights and strata."""
    from survival import core

    rng = np.random.default_rng(0)
    y, risk, _, weight = (values[:n] for values in draw_registry(rng, 2 * n))
    time, entry, strata = y["time"].copy(), y["entry"].copy(), rng.integers(5, size=n, dtype=np.int32)
    if tied:
        time, entry, risk = np.ceil(365 * time), np.floor(365 * entry), risk.round(2)
    y, counting = outcome(time, y["event"], entry=entry), core.CountingProcessData(entry, time, np.int32(y["event"]))
    inputs = counting, core.CovariateMatrix(risk, n, 1), core.Weights(weight), strata
    return {
        "Under designs": (
            lambda: concordance(y, risk, "harrell", sample_weight=weight, strata=strata).standard_error,
            lambda: core.concordancefit_counting(*inputs, reverse=True, timefix=False).var[0][0] ** 0.5,
        )
    }


def speed():
    print("| Measure | Rows | Ties | fasrank | Peer | Ratio |\n" + "|---" * 6 + "|")
    for n, tied in product((1_000, 30_000, 300_000), (False, True)):
        for name, calls in (plain_calls(n, tied) | designed_calls(n, tied)).items():
            np.testing.assert_allclose(calls[0](), calls[1](), rtol=0.01)
            number = max(1, 30_000 // n)
            rounds = [[timeit.timeit(call, timer=process_time, number=number) for call in calls] for _ in range(3)]
            ours, theirs = 1e3 * np.min(rounds, axis=0) / number
            print(f"| {name} | {n:,} | {tied} | {ours:.3g} ms | {theirs:.3g} ms | {theirs / ours:.1f} |", flush=True)


def draw_dependent(rng, n, cause):
    """Return covariates, the outcome with and without censoring that follows a `cause`, and a model's chances by 1."""
    X = np.column_stack([rng.normal(size=(n, 5)), rng.random(n) < 0.5])
    risk = 0.7 * X[:, 0] + 0.5 * X[:, 1]
    missed = (cause == "a factor that the model misses") * (X[:, 5] - 0.5)
    leaving = {"high risk": risk, "low risk": -risk, "an idle covariate": X[:, 2]}.get(cause, 1.5 * missed)
    time, censoring = rng.exponential(np.exp(-risk - 0.9 * missed)), rng.exponential(1.2 * np.exp(-leaving))
    return X, outcome(np.minimum(time, censoring), time <= censoring), outcome(time, time > 0), -np.expm1(-np.exp(risk))


def dependent(repeats=200):
    """Print the bias and the coverage on 1,000 subjects, with one censoring curve and as `validate` has it."""

    def scores(y, chance, status):
        fit = calibration_under(status, chance, 1)
        at_time = brier_under(status, chance), auc_under(status, with_risks(y, chance))
        return *at_time, fit.slope, fit.observed_over_expected, concordance(y, chance, tau=1.0)

    print(
        "| Censoring follows | Curves | Brier | AUC | Slope | Observed over expected | Uno's C |\n" + "|---" * 7 + "|"
    )
    rng = np.random.default_rng(0)
    for cause in ("high risk", "low risk", "a factor that the model misses", "an idle covariate"):
        _, _, y, chance = draw_dependent(rng, 500_000, cause)
        truths = [score.estimate for score in scores(y, chance, Status(read_outcome(y), 1.0))]
        found = {"one": [], "by group": []}
        for _ in range(repeats):
            X, y, _, chance = draw_dependent(rng, 1000, cause)
            observed = read_outcome(y)
            for curves, columns in (("one", None), ("by group", np.hstack([as_covariates(observed, chance), X]))):
                status = Status(observed, 1.0, covariates=columns)
                found[curves].append([(score.estimate, *score.interval()) for score in scores(y, chance, status)])
        for curves, figures in found.items():
            error, low, high = np.moveaxis(figures, 2, 0) - np.array(truths)
            summaries = zip(error.mean(axis=0), error.std(axis=0), (low * high < 0).mean(axis=0), strict=True)
            cells = " | ".join(f"{bias:+.3f} ± {spread:.3f}, {covered:.0%}" for bias, spread, covered in summaries)
            print(f"| {cause} | {curves} | {cells} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = {part.__name__: part for part in (speed, dependent, coverage, timed_coverage, design_coverage)}
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
