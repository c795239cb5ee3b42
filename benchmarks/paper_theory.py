"""Set the paper's excess-risk bounds beside simulated excess risk, and measure the rate of the lasso.

python benchmarks/paper_theory.py
"""

from itertools import product

import numpy as np

from fasrank import losses
from fasrank.simulate import Heteroscedastic, LogNormal, ProportionalHazards

REPEATS = 10
TEST_SIZE = 500


def score_error(model, estimator, law, n, seed):
    X, _ = model.sample(TEST_SIZE, seed=2 * seed)
    risk = estimator.fit(*model.sample(n, 0.4, seed=2 * seed + 1)).predict(X)
    lipschitz = losses.lipschitz_constant(law, 1 if law == "cox" else model.noise(X).min())
    return model.oracle(X).excess_risk(risk), losses.score_error_bound(risk, model.risk(X), lipschitz)


def fenchel_young(model, omega, n, seed):
    """Without censoring or a horizon, so that the mean times are those of the theorem."""
    X, _ = model.sample(TEST_SIZE, seed=2 * seed)
    oracle, mean = model.oracle(X), model.mean_time(X)
    fit = losses.FenchelYoungRanker(omega, tau=np.inf).fit(*model.sample(n, 0, seed=2 * seed + 1))
    gamma = 1 if omega == "squared" else np.sqrt(max(mean.max(), fit.predict_time(X).max()))
    excess_loss = losses.OMEGAS[omega].loss(-fit.predict(X), mean).mean()
    bound = losses.fenchel_young_bound(excess_loss, losses.measured_lipschitz(oracle.margins, mean), gamma)
    return oracle.excess_risk(fit.predict(X)), bound


def bounds():
    sizes = (100, 1000, 10_000)
    cases = {
        "4.2 | A: Cox": (score_error, ProportionalHazards(), losses.METHODS["cox"](), "cox"),
        "4.2 | A: log-normal AFT": (score_error, LogNormal(), losses.METHODS["lognormal"](), "lognormal"),
        "4.2 | B: heteroscedastic AFT": (
            score_error,
            Heteroscedastic(),
            losses.METHODS["heteroscedastic"](),
            "lognormal",
        ),
        "4.5 | A: squared": (fenchel_young, ProportionalHazards(), "squared"),
        "4.5 | A: log link": (fenchel_young, ProportionalHazards(), "log"),
        "4.5 | B: log link": (fenchel_young, Heteroscedastic(), "log"),
    }
    print(f"| Theorem | Family: loss | {' | '.join(f'n = {n:,}' for n in sizes)} | Held |\n{'|---' * 6}|")
    for name, (measure, *arguments) in cases.items():
        runs = np.array([[measure(*arguments, n, seed) for seed in range(REPEATS)] for n in sizes])
        cells = " | ".join(f"{excess:.4f} ≤ {bound:.3g}" for excess, bound in np.median(runs, axis=1))
        print(f"| {name} | {cells} | {(runs[..., 0] <= runs[..., 1]).sum()} of {runs[..., 0].size} |")


def lasso_rate():
    """Regress the log of each error on the log of s·log(d)/n, with s of d coefficients not zero."""
    rates, errors = [], []
    print("\n| s | d | n | Excess risk | Bound of Theorem 4.2 | L1 error |\n" + "|---" * 6 + "|")
    for s, d in product((3, 12), (50, 400)):
        model = ProportionalHazards(d, n_informative=s)
        X, _ = model.sample(TEST_SIZE, seed=0)
        oracle = model.oracle(X)
        for n in (1000, 4000, 16_000):
            runs = []
            for seed in range(1, REPEATS + 1):
                fit = losses.CoxRanker(l1_ratio=1.0).fit(*model.sample(n, 0.4, seed))
                bound = losses.score_error_bound(fit.predict(X), model.risk(X), losses.lipschitz_constant("cox"))
                runs.append((oracle.excess_risk(fit.predict(X)), bound, np.abs(fit.coef_ - model.coef).sum()))
            rates.append(s * np.log(d) / n)
            errors.append(np.mean(runs, axis=0))
            print(f"| {s} | {d} | {n:,} | {' | '.join(f'{error:.2g}' for error in errors[-1])} |")
    by_setting = np.log(errors).reshape(4, 3, 3)
    for k, name in enumerate(("Excess risk", "Bound", "L1 error")):
        in_n = [np.polyfit(np.log([1000, 4000, 16_000]), setting[:, k], 1)[0] for setting in by_setting]
        overall = np.polyfit(np.log(rates), np.log(errors)[:, k], 1)[0]
        print(f"{name}: n to the power {min(in_n):.2f} to {max(in_n):.2f}; s·log(d)/n to the power {overall:.2f}")


if __name__ == "__main__":
    bounds()
    lasso_rate()
