import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import config_context

from fasrank import PairwiseRanker, outcome
from fasrank.survival.alignment import aligned
from fasrank.survival.covariates import Covariates
from fasrank.survival.errors import TableWarning
from fasrank.survival.mismatch import CohortMismatch, unjudged


def table(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "kg": rng.normal(78, 13, n),
            "crp": rng.lognormal(1, 1, n),
            "year": rng.integers(2005, 2012, n),
            "smoker": rng.binomial(1, 0.2, n),
            "site": rng.choice(["a", "b", "c"], n),
            "rare": np.where(rng.random(n) < 0.2, rng.random(n), np.nan),
        }
    )


TRAIN, NEW = table(300, 0), table(60, 1)
FITTED = Covariates().fit(TRAIN)
WRONG = [
    ("kg", NEW["kg"] * 2.2),
    ("kg", NEW["kg"] / 1000),
    ("crp", NEW["crp"] * 10),
    ("crp", NEW["crp"] / 10),
    ("smoker", NEW["smoker"] + 1),
    ("kg", np.nan),
    ("site", "z"),
]


@pytest.mark.filterwarnings("ignore::fasrank.survival.errors.TableWarning")
@pytest.mark.parametrize(("name", "values"), WRONG)
def test_a_changed_column_is_refused_but_not_in_a_few_rows_or_a_fold(name, values):
    cohort = NEW.assign(**{name: values})
    with pytest.raises(CohortMismatch) as refusal:
        FITTED.transform(cohort)
    assert [problem.column for problem in refusal.value.problems] == [name]
    assert len(FITTED.transform(cohort.head(29))) == 29
    with unjudged():
        assert len(FITTED.transform(cohort)) == 60


def test_a_later_and_heavier_cohort_of_smokers_is_accepted():
    assert len(FITTED.transform(NEW.assign(year=NEW["year"] + 10, kg=NEW["kg"] + 30, smoker=1, rare=np.nan))) == 60


def test_a_far_outlier_is_named():
    with pytest.warns(TableWarning, match="'kg'.*999 in row 7"):
        FITTED.transform(NEW.assign(kg=NEW["kg"].mask(NEW.index == 7, 999)))


def test_the_summaries_hold_no_training_value():
    assert not np.isin(FITTED.profile_, TRAIN[["kg", "crp", "rare"]]).any()


def test_labels_align_rows_unless_they_may_be_mere_positions():
    first = pd.Series([1, 2, 3], list("abc"))
    assert aligned(first, first[::-1], "X and y").tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="X and y list their subjects in different orders"):
        aligned(pd.Series([1, 2]), pd.Series([2, 1], [1, 0]), "X and y")


def test_arrow_tables_keep_their_names_and_pandas_output_works():
    y = outcome(TRAIN["crp"][::-1].to_numpy(), np.arange(300) % 3 > 0)
    expected = PairwiseRanker("cox").fit(TRAIN, y).predict(NEW)
    with config_context(transform_output="pandas"):
        ranker = PairwiseRanker("cox").fit(pa.table(TRAIN), y)
        np.testing.assert_array_equal(ranker.predict(pa.table(NEW.iloc[:, ::-1])), expected)
        assert "site=b" in FITTED.transform(NEW)
