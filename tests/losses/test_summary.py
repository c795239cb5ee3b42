"""Standard errors and tests, against R's survival and against simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fasrank
from fasrank.losses import AFTRanker, CoxRanker, ExponentialFamilyRanker, HeteroscedasticAFTRanker, WeibullShapeRanker
from tests.losses.r_cohort import SURVREG, registry

TABLE = registry()
X, Y = TABLE[["age", "stage"]], fasrank.outcome(TABLE["time"], TABLE["cause"] == 1)


def test_cox_has_the_tables_of_r():
    model = CoxRanker().fit(X, Y)
    table, tests = model.summary(), model.proportional_hazards()
    assert table.index.name == "term" and list(table.index) == ["age", "stage=II", "stage=III"]
    assert list(table) == ["coef", "se", "ratio", "low", "high", "p"]
    expected = [0.746514868, 0.243541936, 2.10963483, 1.308892611, 3.40024773, 0.002174942422]
    assert_allclose(table.loc["stage=III"], expected, rtol=1e-6)
    assert tests["df"].to_dict() == {"age": 1, "stage": 2, "GLOBAL": 3}
    assert_allclose(tests["p"], [0.631246713, 0.383871710, 0.492565740], rtol=1e-6)


@pytest.mark.parametrize("law", SURVREG)
def test_parametric_errors_are_those_of_survreg(law):
    model = ExponentialFamilyRanker(law) if law in ("exponential", "normal") else AFTRanker(law)
    table = model.fit(X, Y, TABLE["count"]).summary()
    assert_allclose(table[["coef", "se"]].T, SURVREG[law], rtol=1e-6)
    assert table["ratio"].isna().all() == (law == "normal")


@pytest.mark.parametrize(
    ("model", "draw"),
    [
        (ExponentialFamilyRanker("laplace"), lambda rng, x: 30 + x + rng.laplace(size=len(x))),
        (HeteroscedasticAFTRanker(), lambda rng, x: np.exp(x + np.exp(x / 3) * rng.normal(size=len(x)))),
        (WeibullShapeRanker(), lambda rng, x: rng.weibull(np.exp(x / 3))),
    ],
)
def test_errors_that_r_lacks_match_the_spread_of_estimates(model, draw):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    tables = [model.fit(x[:, None], fasrank.outcome(draw(rng, x), np.ones(200, bool))).summary() for _ in range(60)]
    spread = np.std([table["coef"] for table in tables], axis=0)
    assert_allclose(np.mean([table["se"] for table in tables], axis=0), spread, rtol=0.25)


@pytest.mark.parametrize("kind", [CoxRanker, AFTRanker])
def test_a_penalised_fit_and_an_aliased_term_have_no_p_values(kind):
    table = kind(alpha=1.0).fit(X, Y).summary()
    assert table[["se", "low", "high", "p"]].isna().all(axis=None) and table[["coef", "ratio"]].notna().all(axis=None)
    table = kind().fit(X.assign(months=12 * X["age"]), Y).summary()
    assert np.isnan(table.loc["months", "p"])
    assert_allclose(table.drop("months"), kind().fit(X, Y).summary(), rtol=1e-6)


def test_a_penalised_fit_has_no_test_of_proportional_hazards():
    with pytest.raises(ValueError, match=r"penalised fit .* no p-values"):
        CoxRanker("ridge").fit(X, Y).proportional_hazards()


def test_the_tables_survive_saving(tmp_path):
    for model in (AFTRanker(), CoxRanker()):
        model.fit(X, Y).save(tmp_path / "model.fasrank")
        loaded = fasrank.load(tmp_path / "model.fasrank")
        assert loaded.summary().equals(model.summary())
    assert loaded.proportional_hazards().equals(model.proportional_hazards())


@pytest.mark.parametrize("model", [CoxRanker(), CoxRanker(l1_ratio=1), AFTRanker(), ExponentialFamilyRanker("laplace")])
def test_the_scale_of_sampling_weights_does_not_matter(model):
    small, large = (model.fit(X, Y, TABLE["share"] * scale).summary() for scale in (1, 1000.1))
    assert_allclose(small, large, rtol=1e-4)


def test_under_sampling_weights_errors_and_the_test_of_drift_hold_their_level():
    rng, found = np.random.default_rng(0), []
    for _ in range(60):
        x, weight = rng.normal(size=(300, 1)), rng.uniform(100, 2000, 300)
        y = fasrank.outcome(rng.exponential(np.exp(-x[:, 0] / 2)), np.ones(300, bool))
        cox, aft = CoxRanker().fit(x, y, weight), AFTRanker().fit(x, y, weight).summary().iloc[0]
        found.append((cox.proportional_hazards()["chisq"].iloc[0], ((aft["coef"] + 0.5) / aft["se"]) ** 2))
    assert_allclose(np.mean(found, axis=0), 1, atol=0.4)  # the mean of a chi-squared with one degree of freedom
