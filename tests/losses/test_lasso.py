"""The lasso's own route through Cox's likelihood, against the conditions for a minimum."""

import numpy as np
import pytest

from fasrank.losses import fit_cox
from fasrank.losses.cox.likelihood import PartialLikelihood
from fasrank.losses.cox.risk_sums import RiskSums


@pytest.mark.parametrize(("rows", "columns", "alpha"), [(5000, 8, 60.0), (300, 30, 0.5), (80, 400, 4.0)])
@pytest.mark.parametrize(("steps", "ties"), [(1e9, "efron"), (2, "efron"), (2, "breslow")])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.3])
def test_no_coefficient_can_improve(rows, columns, alpha, steps, ties, l1_ratio):
    rng = np.random.default_rng(rows)
    Z = (rng.standard_t(4, (rows, columns)) + rng.normal(size=(rows, 1))) / 2
    Z[:, 1] = 5.0 * (np.arange(rows) < 3)  # a rare category
    time = np.ceil(rng.exponential(np.exp(Z[:, 2] - Z[:, 0])) * steps)
    event, weight = rng.random(rows) < 0.7, rng.uniform(0.5, 2, rows)
    estimate = fit_cox(Z, time, event, weight, alpha=alpha, l1_ratio=l1_ratio, ties=ties).estimate

    sums, slopes = RiskSums(time, event, weight, ties), estimate.slopes[0]
    loss = PartialLikelihood(Z[sums.order], sums)(slopes)
    pull = loss.gradient + alpha * (1 - l1_ratio) * slopes
    excess = np.where(slopes == 0, np.abs(pull) - alpha * l1_ratio, np.abs(pull + alpha * l1_ratio * np.sign(slopes)))
    assert slopes.any() and excess.max() < 3e-6 * rows
    assert estimate.loss == pytest.approx(loss.value, abs=1e-6 * rows)
