import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fasrank.survival.covariates import MAX_LEVELS, Covariates


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "age": [50, 60, np.nan, 90, 40, 70],
            "grade": ["I", "II", "III", None, "II", "II"],
            "smoker": [True, False, True, True, False, False],
            "site": "Leeds",
            "seen": pd.to_datetime(["2020-01-01", "2020-01-03", None, "2020-01-11", "2020-01-02", "2020-01-05"]),
            "visits": pd.array([1, None, 3, 1, 2, 2], dtype="Int64"),
            "empty": np.nan,
        }
    )


def in_own_units(covariates, X):
    matrix = covariates.transform(X) * covariates.scale_ + covariates.mean_
    return pd.DataFrame(matrix, columns=covariates.get_feature_names_out())


@pytest.mark.parametrize("wrap", [np.asarray, np.asfortranarray, pd.DataFrame, np.ndarray.tolist])
def test_numbers_match_scikit_learn_and_the_input_is_kept(wrap):
    rng = np.random.default_rng(0)
    X, new = rng.lognormal(size=(2, 40, 4))
    X[::7, 1] = new[::3] = np.nan
    given, covariates = wrap(X.copy()), Covariates()
    peer = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(X)
    np.testing.assert_allclose(covariates.fit_transform(given), peer.transform(X), atol=1e-12)
    np.testing.assert_allclose(covariates.transform(wrap(new)), peer.transform(new), atol=1e-12)
    np.testing.assert_array_equal(given, X)


def test_a_mixed_table_is_encoded_and_reported(table):
    covariates = Covariates().fit(table)
    values = in_own_units(covariates, table)
    assert list(values) == ["age", "grade=II", "grade=III", "smoker", "seen", "visits"]
    np.testing.assert_allclose(values["age"], [50, 60, 60, 90, 40, 70])
    np.testing.assert_allclose(values["grade=II"], [0, 1, 0, 0.6, 1, 1], atol=1e-12)
    np.testing.assert_allclose(values["seen"] - values["seen"][0], [0, 2, 2, 10, 1, 4], atol=1e-9)
    assert covariates.report_.constant == ["site", "empty"]
    assert covariates.report_.imputed == {"age": 1, "grade": 1, "seen": 1, "visits": 1}
    assert covariates.report(table) == covariates.report_
    assert covariates.sources_.tolist() == [0, 1, 1, 2, 3, 4]


@pytest.mark.filterwarnings("error")
def test_rs_missing_value_is_one_too():
    X = np.array([[1.0], [0.0], [3.0]])
    X.view(np.uint64)[1] = 0x7FF00000000007A2
    assert Covariates().fit_transform(X)[1, 0] == 0


def test_columns_are_found_by_name(table):
    covariates = Covariates().fit(table)
    reordered = table.iloc[:, ::-1].assign(extra="x")
    np.testing.assert_array_equal(covariates.transform(reordered), covariates.transform(table))
    with pytest.raises(ValueError, match=r"no column 'grade'.*Did you mean 'Grades'"):
        covariates.transform(table.rename(columns={"grade": "Grades"}))


def test_a_new_category_is_average_and_reported(table):
    covariates, cohort = Covariates().fit(table), table.assign(grade=["IV", "IV", None, "I", "I", "I"])
    np.testing.assert_allclose(covariates.transform(cohort)[:3, 1:3], 0, atol=1e-12)
    report = covariates.report(cohort)
    assert (report.unseen, report.imputed["grade"]) == ({"grade": {"IV": 2}}, 1)


@pytest.mark.parametrize("codes", [[1.0, 2.0, 10.0], ["1", "2", "10"], pd.Categorical([1, 2, 10], [10, 2, 1, 7])])
def test_codes_are_the_same_in_any_type(codes):
    covariates = Covariates(["site"]).fit(pd.DataFrame({"site": [1, 2, 10, 2]}))
    values = in_own_units(covariates, pd.DataFrame({"site": codes}))
    assert list(values) == ["site=2", "site=10"]
    np.testing.assert_allclose(values, [[0, 0], [1, 0], [0, 1]], atol=1e-12)


@pytest.mark.parametrize("spell", [datetime.date.isoformat, lambda day: day, pd.Timestamp])
def test_dates_are_days_in_any_type(spell):
    days = pd.DataFrame({"day": [spell(datetime.date(2021, 3, day)) for day in (1, 2, 11)]})
    np.testing.assert_allclose(np.diff(in_own_units(Covariates().fit(days), days)["day"]), [1, 9])


def test_a_stray_word_is_named_but_a_list_of_codes_is_not_one():
    ages = pd.DataFrame({"age": [*map(str, range(40, 60)), "sixty"]})
    with pytest.raises(ValueError, match="'age' has 'sixty' in row 20, which is not a number"):
        Covariates().fit(ages)
    with pytest.raises(ValueError, match="'age' has 'sixty' in row 20, which is not a number"):
        Covariates().fit(ages[:20]).transform(ages)
    stages = Covariates().fit(pd.DataFrame({"stage": ["1", "2", "3", "4S"] * 5}))
    assert list(stages.get_feature_names_out()) == ["stage=2", "stage=3", "stage=4S"]


def test_options_choose_columns_and_levels(table):
    covariates = Covariates(redundant=True, columns=["grade", 0]).fit(table)
    assert list(covariates.get_feature_names_out()) == ["age", "grade=I", "grade=II", "grade=III"]
    assert covariates.transform(table[["age", "grade"]]).shape == (6, 4)


def test_very_many_levels_do_not_make_a_very_wide_matrix():
    towns = pd.DataFrame({"town": [f"t{k}" for k in range(1000)] + ["t999"] * 5})
    names = Covariates().fit(towns).get_feature_names_out()
    assert len(names) == MAX_LEVELS
    assert "town=t999" in names


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_extreme_units_stay_finite(unit):
    assert np.ptp(Covariates().fit_transform(unit * np.array([[1.0], [2.0], [3.0]]))) == pytest.approx(2)


@pytest.mark.parametrize(
    ("covariates", "X", "message"),
    [
        (Covariates(), pd.DataFrame({"dose": [1, np.inf]}), "'dose' is infinite in row 1"),
        (Covariates(), pd.DataFrame([[1, 2]], columns=["a", "a"]), "'a' appears twice"),
        (Covariates(), np.arange(3), "Reshape your data"),
        (Covariates(), np.empty((0, 2)), "0 subject"),
        (Covariates(["stag"]), pd.DataFrame({"stage": [1, 2]}), "Did you mean 'stage'"),
    ],
)
def test_bad_tables_are_refused(covariates, X, message):
    with pytest.raises(ValueError, match=message):
        covariates.fit(X)
