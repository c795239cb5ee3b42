import datetime

import numpy as np
import pandas as pd
import pytest

from fasrank.io.tables import read_cohort, read_study, read_table
from fasrank.survival.covariates import Covariates
from fasrank.survival.errors import Cause, TableError

pytestmark = pytest.mark.filterwarnings("ignore::fasrank.survival.errors.TableWarning")


def table(n, seed):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.normal(60, 9, n), "sex": rng.choice(["f", "m"], n)}
    return pd.DataFrame(columns | {"time": rng.exponential(20, n).round(1), "event": rng.binomial(1, 0.6, n)})


TRAIN, NEW = table(200, 0), table(50, 1)


def study(folder, train, cohort, **options):
    train.to_csv(folder / "train.csv", index=False)
    cohort.to_csv(folder / "cohort.csv", index=False)
    return read_study(folder / "train.csv", folder / "cohort.csv", time="time", event="event", **options)


def test_a_model_alone_reads_a_cohort_as_the_training_file_would(tmp_path):
    train = TRAIN.assign(seen=pd.date_range("2020-01-01", periods=200).strftime("%m/%d/%Y"))
    read = study(tmp_path, train, NEW.assign(seen="03/04/2020"))
    cohort = read_cohort(tmp_path / "cohort.csv", Covariates().fit(read.X), read.outcome)
    assert set(cohort.X["seen"]) == {pd.Timestamp("2020-03-04")}
    assert cohort.y["time"].tolist() == NEW["time"].tolist()


@pytest.mark.parametrize(
    ("change", "why"), [({"event": NEW["event"] + 1}, "codes 1, 2"), ({"time": NEW["time"] * 30}, "another unit")]
)
def test_another_outcome_is_ranked_but_not_scored(tmp_path, change, why):
    read = study(tmp_path, TRAIN, NEW.assign(**change), event_value=1)
    assert (len(read.cohort.X), len(read.cohort.y)) == (50, 0) and why in read.notes[0]


def test_training_subjects_are_found_without_ids_but_chance_twins_are_not(tmp_path):
    assert study(tmp_path, TRAIN, pd.concat([NEW, TRAIN[:3]])).cohort.trained.tolist() == [False] * 50 + [True] * 3
    train, new = (rows.drop(columns="age").assign(time=rows["time"] // 10) for rows in (TRAIN, NEW))
    assert not study(tmp_path, train, new).cohort.trained.any()


def test_rows_without_an_outcome_are_left_out_and_named(tmp_path):
    train = TRAIN.astype(object)
    train.loc[0, "time"], train.loc[1, "event"], train.loc[2, "age"] = "[Not Available]", "unknown", "[Unknown]"
    read = study(tmp_path, train, NEW)
    assert len(read.y) == 198 and read.X["age"].isna().sum() == 1
    assert "line 2" in read.notes[0] and "line 3" in read.notes[1]


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_tables_from_r(tmp_path, separator):
    (path := tmp_path / "r.txt").write_text(
        '"site"_"time"_"event"\n"1"_"a b"_5_1\n"2"_NA_7_0\n"4"_"c"_9_1\n'.replace("_", separator)
    )
    read = read_study(path, time="time", event="event")
    assert list(read.X) == ["site"] and read.X["site"].iloc[0] == "a b" and read.y["time"].tolist() == [5, 7, 9]


def test_split_codes_and_phrases_in_another_case_are_categories(tmp_path):
    codes = [*map(str, range(1, 12)), "12ER+", "12ER-"] * 2
    pd.DataFrame({"code": codes, "site": ["Head of gland", "Head of Gland"] * 13}).to_csv(tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv")[["code", "site"]].nunique().tolist() == [13, 1]


def test_merged_cells_durations_and_unsaved_formulas(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    rows = [
        ["arm", "wait", "twice", "time", "event"],
        ["drug", datetime.timedelta(hours=36), "=B2*2", 5, 1],
        [None, datetime.time(6), "=B3*2", 7, 0],
        [None, None, "=B4*2", 9, 1],
    ]
    for row in rows:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active["XFD1000000"].number_format = "0.0"
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(TableError) as refusal:
        read_study(path, time="time", event="event")
    assert (refusal.value.cause, refusal.value.column) == (Cause.UNSAVED_FORMULA, "twice")
    X = read_study(path, time="time", event="event", exclude=["twice"]).X
    assert X.iloc[:2].to_numpy().tolist() == [["drug", 1.5], ["drug", 0.25]] and X.iloc[2].isna().all()
