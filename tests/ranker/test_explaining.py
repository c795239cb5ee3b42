from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fasrank import PairwiseRanker
from fasrank.ranker.background import SIZE, Background
from fasrank.ranker.explaining import MAX_STEPS, shapley_parts
from fasrank.simulate import ProportionalHazards

X, Y = ProportionalHazards(n_features=3).sample(300)
TABLE = pd.DataFrame(X, columns=["age", "size", "marker"]).assign(site=np.resize(list("aabbbc"), 300), same=1)


def by_definition(function, made_up, row):
    parts, orders = np.zeros(len(row)), list(permutations(range(len(row))))
    for order in orders:
        mixed = made_up.copy()
        for column in order:
            before = function(mixed).mean()
            mixed[:, column] = row[column]
            parts[column] += function(mixed).mean() - before
    return parts / len(orders)


@pytest.mark.parametrize(
    ("function", "tolerance"),
    [
        (lambda Z: np.sin(Z[:, 0]) + Z[:, 1] * Z[:, 2] ** 2 + (Z[:, 3] > 0) * Z[:, 0], 1e-12),
        (lambda Z: expit(Z[:, 0] - Z[:, 1] / 2 + Z[:, 2] * Z[:, 3] / 2), 0.01),
    ],
    ids=["exact for pairs of columns", "close otherwise"],
)
def test_parts_are_shapley_values(function, tolerance):
    Z = np.random.default_rng(0).normal(size=(200, 5)).round()
    background = Background.of(Z, np.arange(5))
    parts, _ = shapley_parts(function, background, Z[:6])
    exact = [by_definition(function, background.subjects(), row) for row in Z[:6]]
    assert np.abs(parts - exact).max() < tolerance and not parts[:, 4].any()


def test_a_wide_table_takes_no_more_calls_for_each_row_and_finds_every_effect():
    rng, calls = np.random.default_rng(0), []
    Z, slopes = rng.normal(size=(100, 200)), rng.normal(size=200) / 30
    Z[:, -3:] = np.eye(3)[rng.choice(3, 100, p=[0.6, 0.38, 0.02])]
    sources = np.minimum(np.arange(200), 197)

    def function(rows):
        calls.append(len(rows))
        return expit(rows @ slopes)

    background = Background.of(Z, sources)
    parts, base = shapley_parts(function, background, Z)
    assert sum(calls) < 2 * SIZE * MAX_STEPS * len(Z) + 100 * 200
    assert parts.sum(axis=1) + base == pytest.approx(function(Z), abs=1e-12)
    linear = np.add.reduceat((Z - background.quantiles.mean(axis=0)) * slopes, np.arange(198), axis=1)
    assert np.linalg.norm(parts - linear * 0.238) < 0.08 * np.linalg.norm(parts)  # the mean slope of the link here
    assert shapley_parts(function, background, Z[7:8])[0][0] == pytest.approx(parts[7], abs=1e-12)


@pytest.mark.parametrize("model", ["blend", "interactions", "cox"])
def test_a_row_sums_to_its_probability_whatever_the_other_rows_are(model):
    ranker, cohort = PairwiseRanker(model).fit(TABLE, Y), TABLE[:40].set_axis([f"p{row}" for row in range(40)])
    cohort.loc["p2", "age"] = np.nan
    parts = ranker.explain(cohort)
    assert list(parts) == [*TABLE, "base"] and parts.index.equals(cohort.index)
    assert parts["base"].nunique() == 1 and not parts["same"].any()
    assert parts.sum(axis=1).to_numpy() == pytest.approx(ranker.predict_probability(cohort), abs=1e-12)
    pd.testing.assert_frame_equal(ranker.explain(cohort.iloc[[5], ::-1]), parts.iloc[[5]], rtol=0, atol=1e-14)


def test_a_column_named_base_keeps_its_name():
    table = TABLE.rename(columns={"size": "base"})
    assert list(PairwiseRanker("cox").fit(table, Y).explain(table[:1])) == [*table, "base_"]


def test_the_background_has_the_shares_of_levels_and_not_which_values_went_together():
    rng = np.random.default_rng(0)
    Z = np.column_stack([rng.normal(size=(400, 2)), np.eye(3)[np.repeat([0, 1, 2], [200, 100, 100])]])
    apart = np.column_stack([rng.permuted(Z[:, :2], axis=0), rng.permutation(Z[:, 2:])])
    one, other = (Background.of(matrix, np.array([0, 1, 2, 2, 2])) for matrix in (Z, apart))
    assert np.array_equal(one.quantiles, other.quantiles)
    levels = one.subjects()[:, 2:]
    assert levels.mean(axis=0).tolist() == [0.5, 0.25, 0.25] and (levels.sum(axis=1) == 1).all()
