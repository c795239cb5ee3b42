import json
import pickle
import warnings
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from fasrank import PairwiseRanker, outcome
from fasrank.comparison import compare
from fasrank.io.tables import read_study, read_table
from fasrank.survival.covariates import Covariates
from fasrank.survival.errors import Cause, TableError, TableWarning

N = 60
RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2020-01-13") + pd.to_timedelta(RNG.integers(0, 300, N), "D")
BASE = pd.DataFrame({"age": RNG.integers(30, 90, N), "time": RNG.integers(1, 900, N), "event": RNG.integers(0, 2, N)})
AGES = RNG.integers(20, 70, N).astype(str).tolist()


def drawn(*cells):
    return RNG.choice(cells, N).tolist()


# A training column, the cohort's if it is spelt otherwise, and the cause if it is refused.
COLUMNS = {
    "dates with points": ([f"{day.day}.{day.month}.{day.year}" for day in DAYS], DAYS.strftime("%Y-%m-%d"), None),
    "dates with names": (DAYS.strftime("%d%b%Y"), None, None),
    "the layout of training": (DAYS.strftime("%m/%d/%Y"), drawn("01/02/2020", "03/04/2020"), None),
    "decimal commas": (drawn("1,5", "0,25", "1.200,5", ""), drawn("1,250", "2"), None),
    "three decimals": (drawn("1.234", "2.500", "7"), None, None),
    "missing markers": (drawn("1", "2.5", "7", ".", "NA", "#DIV/0!", "missing"), None, None),
    "letter case": (drawn("Male", "male", "female "), drawn("MALE", "Female"), None),
    "true and false": (drawn("TRUE", "FALSE"), drawn("true", "false", ""), None),
    "yes and no": (drawn("yes", "no"), drawn("1", "0"), None),
    "true for 1": (drawn("1", "0"), drawn("True", "False"), None),
    "codes": (drawn("0", "1", "2", "3+"), drawn("0", "1"), None),
    "a stray word": ([*AGES[1:], "old"], None, Cause.NOT_A_NUMBER),
    "a stray word in the cohort": (AGES, ["<5", *AGES[1:]], Cause.NOT_A_NUMBER),
    "units": ([f"{age} mm" for age in AGES], None, Cause.NOT_A_NUMBER),
    "thousands or decimals": (drawn("1,234", "7"), None, Cause.UNCLEAR_DECIMAL),
    "day or month": (drawn("01/02/2020", "03/04/2020"), None, Cause.UNCLEAR_DATE),
    "another separator": (DAYS.strftime("%d.%m.%Y"), drawn("01/02/2020"), Cause.UNCLEAR_DATE),
    "unclear case": (drawn("A", "a", "B"), None, Cause.UNCLEAR_CASE),
    "infinity": ([*AGES[1:], "inf"], None, Cause.INFINITE),
    "ids": ([f"P{k}" for k in range(N)], None, Cause.ID),
    "a leak": (BASE["time"] * 2, None, Cause.LEAK),
}


def from_files(train, cohort, **options):
    study = read_study(train, cohort, time="time", event="event", **options)
    return PairwiseRanker("cox").fit(study.X, study.y).rank(study.cohort.X)


def from_frames(train, cohort, dtype, **options):
    X, new = (pd.read_csv(path, dtype=dtype) for path in (train, cohort))
    y = outcome(X.pop("time"), X.pop("event"))
    return PairwiseRanker("cox", **options).fit(X, y).rank(new)


def answer(rank, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        try:
            return rank(*arguments, **options).rank.tolist()
        except TableError as error:
            return error.cause, error.column


def saved(folder, train, cohort):
    paths = folder / "train.csv", folder / "cohort.csv"
    for path, column in zip(paths, (train, train if cohort is None else cohort), strict=True):
        BASE.assign(x=column).to_csv(path, index=False)
    return paths


@pytest.mark.parametrize(("train", "cohort", "cause"), COLUMNS.values(), ids=COLUMNS)
def test_a_file_and_its_dataframes_get_the_same_ranks_or_the_same_refusal(tmp_path, train, cohort, cause):
    paths = saved(tmp_path, train, cohort)
    expected = answer(from_files, *paths)
    assert expected == (cause, "x") if cause else len(expected) == N
    for dtype in (None, str, "string"):
        assert answer(from_frames, *paths, dtype) == expected


def test_coded_columns_agree_too(tmp_path):
    paths = saved(tmp_path, drawn("02", "10", "3", ""), None)
    expected = answer(from_files, *paths, categorical=["x"])
    assert len(expected) == N
    assert all(answer(from_frames, *paths, dtype, categorical=["x"]) == expected for dtype in (None, str))


@pytest.mark.filterwarnings("ignore::fasrank.survival.errors.TableWarning")
def test_what_training_decided_is_plain_data_that_reads_a_cohort():
    train = pd.DataFrame(
        {"dose": ["0,5", "2000,5", "1"], "seen": ["25/03/2020", "01/01/2020", ""], "sex": ["M", "m", "F"]}
    )
    covariates = Covariates().fit(train)
    types = json.loads(json.dumps({name: asdict(typed) for name, typed in covariates.types_.items()}))
    assert (types["dose"]["decimal"], types["seen"]["date_layout"]) == (",", "%d/%m/%Y")
    assert (types["sex"]["levels"], types["sex"]["spellings"]) == (["F", "M"], {"m": "M"})
    row = covariates.transform(pd.DataFrame({"Dose": ["1.814"], "seen": ["01/02/2020"], "sex": ["m"]}))
    days = (pd.Timestamp("2020-02-01") - pd.Timestamp("1970-01-01")).days
    np.testing.assert_allclose(row * covariates.scale_ + covariates.mean_, [[1814, days, 1]])


def test_what_the_command_notes_python_warns_of():
    X = BASE[["age"]].assign(sex=drawn("Male", "male", "female"))
    with pytest.warns(TableWarning, match="'sex': read"):
        ranker = PairwiseRanker("cox").fit(X, outcome(BASE["time"], BASE["event"]))
    with pytest.warns(TableWarning, match="'age' runs from"):
        ranker.rank(X.assign(age=12 * X["age"], sex="female").head(9))
    with pytest.warns(TableWarning, match=r"1 of the cohort's rows \(first row 0\) have no covariates"):
        ranker.rank(X.assign(sex="female").mask(X["age"].cumsum() == X["age"][0], axis=0))


def test_one_error_holds_every_column_with_its_row_and_cause(tmp_path):
    (path := tmp_path / "table.csv").write_text("age,seen\n61,2020-01-01\nold,2020-02-31\n58,2020-03-01\n")
    with pytest.raises(TableError, match=r"table\.csv: 2 problems") as refusal:
        read_table(path)
    error = pickle.loads(pickle.dumps(refusal.value))
    found = [(problem.column, problem.row, problem.cause) for problem in error.problems]
    assert found == [("age", 3, Cause.NOT_A_NUMBER), ("seen", 3, Cause.NOT_A_DATE)]
    assert str(error) == str(refusal.value)


@pytest.mark.parametrize("n", [20, 20_000])
def test_the_length_of_a_file_does_not_change_how_it_is_read(tmp_path, n):
    rows = [f"{1000 + k},1" for k in range(n)]
    rows[7] = "0007,1"
    (path := tmp_path / "table.csv").write_text("\n".join(["code,x", *rows]))
    assert read_table(path)["code"].iloc[7] == "0007"


def test_a_word_that_recurs_among_few_numbers_is_a_level_and_a_lone_one_is_a_slip():
    with pytest.warns(TableWarning, match="mixes numbers with text"):
        assert Covariates().fit(pd.DataFrame({"x": ["1", "2", "other"] * 2})).types_["x"].levels == ("1", "2", "other")
    with pytest.raises(TableError, match="'l' in row 4"):
        Covariates().fit(pd.DataFrame({"x": ["1", "0", "1", "0", "l"]}))


def test_folds_are_typed_by_the_whole_table():
    X = BASE[["age"]].assign(seen=["25/03/2020", *drawn("01/02/2020", "03/04/2020")[1:]])
    y = outcome(BASE["time"], BASE["event"])
    dated = X.assign(seen=pd.to_datetime(X["seen"], format="%d/%m/%Y"))
    as_text, as_dates = (compare(table, y, ["cox"], n_jobs=1).table.loc["cox", "uno"] for table in (X, dated))
    assert as_text == as_dates
