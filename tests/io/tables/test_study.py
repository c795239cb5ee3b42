import re

import numpy as np
import pandas as pd
import pytest

from fasrank.io.tables import read_study, read_table

pytestmark = pytest.mark.filterwarnings("ignore::fasrank.survival.errors.TableWarning")

CLEAN = """\
id,age,dose,grade,sex,time,event
007,61,1.5,II,male,1200,1
NA,47,,I,female,340.5,0
1e3,58,12.25,III,male,2210,1
4,70,0.5,II,female,95,1
"""


def study(tmp_path, train=CLEAN, cohort=CLEAN, **options):
    for name, content in (("train.csv", train), ("cohort.csv", cohort)):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    options = {"time": "time", "event": "event", "id": "id"} | options
    return read_study(tmp_path / "train.csv", tmp_path / "cohort.csv", **options)


def column(tmp_path, cells, separator=",", **options):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(f'n{separator}"{cell}"' for cell in ["x", *cells]), encoding="utf-8")
    return read_table(path, **options)["x"].tolist()


def assert_clean(X, y, ids):
    assert X.iloc[:, 0].tolist() == [61, 47, 58, 70]
    np.testing.assert_array_equal(X.iloc[:, 1], [1.5, np.nan, 12.25, 0.5])
    assert X.iloc[:, 2].tolist() == ["II", "I", "III", "II"]
    assert X.iloc[:, 3].tolist() == ["male", "female", "male", "female"]
    assert y.tolist() == [(True, 1200), (False, 340.5), (True, 2210), (True, 95)]
    assert ids.tolist() == ["007", "NA", "1e3", "4"]


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": 'Study 12, "final\nExported,2024-01-01\n,,,,,,\n' + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",\n\n,,,,,,,\n  \n"),
    "spaces": CLEAN.replace(",", ", "),
    "names in capitals": CLEAN.replace("id,age,dose,grade", "ID, Age ,DOSE,Grade").replace("time", "Time"),
    "NA for missing": CLEAN.replace("47,,", "47,NA,"),
    "a point for missing": CLEAN.replace("47,,", "47, . ,"),
    "events as words": CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",no\n"),
    "events as booleans": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    as_cohort, as_training = study(tmp_path, cohort=content).cohort, study(tmp_path, train=content)
    assert_clean(as_cohort.X, as_cohort.y, as_cohort.ids)
    assert_clean(as_training.X, as_training.y, as_training.cohort.ids)


def test_the_cohort_follows_the_training_table(tmp_path):
    lines = CLEAN.replace("male", "MALE ").replace("feMALE", "Female").replace(",III", ",iii").splitlines()
    read = study(tmp_path, cohort="\n".join(",".join(line.split(",")[::-1]) for line in lines))
    assert_clean(read.cohort.X, read.cohort.y, read.cohort.ids)
    assert "'MALE' as 'male'" in " ".join(read.notes)


@pytest.mark.parametrize("suffix", [".xlsx", ".XLSX", ".parquet"])
def test_excel_and_parquet(tmp_path, suffix):
    pytest.importorskip("pyarrow" if suffix == ".parquet" else "openpyxl")
    study(tmp_path)
    table = pd.read_csv(tmp_path / "train.csv", dtype={"id": str}, keep_default_na=False, na_values=[""])
    path = tmp_path / f"cohort{suffix}"
    if suffix == ".parquet":
        table.set_index("id").to_parquet(path)
    else:
        with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
            pd.DataFrame({"About": ["Exported in May"]}).to_excel(book, sheet_name="Notes")
            table.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
            book.sheets["Data"]["A1"] = "A title"
            book.sheets["Data"]["B4"].value, book.sheets["Data"]["B4"].number_format = 7, "000"
    read = read_study(path, path, time="time", event="event", id="id")
    assert_clean(read.X, read.y, read.cohort.ids)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match=r"cohort.*is not a whole"):
        read_table(path)


def test_two_sheets_with_a_table_need_choosing(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name, age in (("Old", 60), ("New", 40)):
            pd.DataFrame({"age": [age], "t": 1, "e": 1}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(ValueError, match=r"Old, New.*sheet="):
        read_study(path, time="t", event="e")
    read = read_study(path, path, time="t", event="e", sheet="old", cohort_sheet="New")
    assert (read.X["age"].tolist(), read.cohort.X["age"].tolist()) == ([60], [40])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("58", "old"), "'age' has 'old' in line 4"),
        ("Title\n\n" + CLEAN.replace("007", '"a\nb"').replace("58", "<60"), "'<60' in line 7"),
        (CLEAN[:-9], "line 5 has 5 fields"),
        (CLEAN.replace("12.25", "12,25"), "line 4 has 8 fields"),
        (CLEAN.replace("III", '"III'), "line 4: the quotes cannot be read"),
        (CLEAN + "Total,236,14.25,,,3845.5,3\n", "line 6.*totals"),
        (CLEAN.replace("grade", "age"), "2 columns named 'age'"),
        (CLEAN.replace("III", "é").encode("cp1252"), "line 4: this is not UTF-8"),
        (CLEAN.splitlines()[0], "no subjects"),
        ("", "no subjects"),
    ],
)
@pytest.mark.parametrize("role", ["train", "cohort"])
def test_faults_are_named_with_file_and_line(tmp_path, role, content, message):
    with pytest.raises(ValueError, match=rf"(?s){role}\.csv.*{message}"):
        study(tmp_path, **{role: content})


def test_damaged_files_give_only_messages(tmp_path):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(80):
        text = list(rng.choice(list(SAVED.values())))
        for place in rng.integers(len(text), size=rng.integers(1, 4)):
            text[place] = rng.choice(["", '"', ",", ";", "\n", "\r", "\t", "\0", " ", "-", "é", "1e999"]).item()
        try:
            study(tmp_path, **{rng.choice(["train", "cohort"]).item(): "".join(text)})
        except ValueError as error:
            refused += 1
            assert re.search(r"(train|cohort)\.csv|Column '", str(error))
    assert 0 < refused < 80


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["AA", "Aa", "aa"], 3),
        (["AA", "Aa", "aa", "unknown", "Unknown"], 4),
        (["A/A", "A/a", "a/a"], 3),
        (["AaBb", "AABB", "aabb"], 3),
        (["A", "a"], 2),
        (["Male", "male", "MALE ", "female"], 2),
        (["M", "m", "F"], 2),
        (["I", "II", "ii", "Ii", "II."], 2),
        (["yes", "no", "No", "NO"], 2),
        (["T1a", "T1A", "T2"], 2),
        (["caf\u00e9", "cafe\u0301", "None"], 2),
        (["0", "1", "1", "2", "3+", "3+"], 4),
    ],
)
def test_spellings_merge_and_real_levels_do_not(tmp_path, cells, levels):
    read = column(tmp_path, cells)
    assert len(set(read)) == levels and all(isinstance(label, str) for label in read)


@pytest.mark.parametrize("cells", [["A", "a", "B"], ["DCe", "DcE", "dce"], ["AA", "aa", "AG"]])
def test_unclear_letter_case_is_left_to_the_user(tmp_path, cells):
    with pytest.raises(ValueError, match="letter case matters"):
        column(tmp_path, cells)
    assert column(tmp_path, cells, categorical=["x"]) == cells


def test_a_mark_that_could_be_thousands_is_not_guessed(tmp_path):
    with pytest.raises(ValueError, match=r"'1\.814' in line 3.*decimal="):
        column(tmp_path, ["712", "1.814"], ";")
    assert column(tmp_path, ["712", "1.814"], ";", decimal=",") == [712, 1814]
    assert column(tmp_path, ["712", "1.814"], ";", decimal=".") == [712, 1.814]
    assert column(tmp_path, ["0,5", "1.814", "1\u00a0200,5", "−3"], ";") == [0.5, 1814, 1200.5, -3]
    assert column(tmp_path, [" NA", "1.814"])[1] == 1.814


def test_numbers_outnumbered_by_one_word_do_not_become_categories(tmp_path):
    with pytest.raises(ValueError, match="'not done' in line 22"):
        column(tmp_path, [*range(20), *["not done"] * 40])


def test_the_word_missing_is_empty_among_numbers_and_a_level_among_words(tmp_path):
    np.testing.assert_array_equal(column(tmp_path, ["1", "missing", "2"]), [1, np.nan, 2])
    assert column(tmp_path, ["low", "missing"]) == ["low", "missing"]


def test_letter_case_does_not_reorder_the_levels(tmp_path):
    assert study(tmp_path, CLEAN.replace(",male", ",Male")).X["sex"].cat.categories.tolist() == ["female", "Male"]


def test_numbers_with_units_do_not_become_categories(tmp_path):
    with pytest.raises(ValueError, match="'10 mm' in line 2"):
        column(tmp_path, [f"{size} mm" for size in range(10, 30)])


@pytest.mark.parametrize(
    "cells",
    [["2020-02-01", "2020-03-25"], ["1.2.2020", "25.3.2020"], ["02/01/2020", "03/25/2020"], ["01FEB2020", "25MAR2020"]],
)
def test_dates(tmp_path, cells):
    assert column(tmp_path, cells) == [pd.Timestamp("2020-02-01"), pd.Timestamp("2020-03-25")]


def test_dates_that_could_be_read_two_ways_are_refused(tmp_path):
    with pytest.raises(ValueError, match="day or the month"):
        column(tmp_path, ["01/02/2020", "03/04/2020"])


def test_codes_match_after_a_spreadsheet_drops_their_zeros(tmp_path):
    read = study(tmp_path, "site,time,event\n01,1,1\n02,2,0", "site\n2\n1.0", id=None, categorical=["site"])
    assert read.cohort.X["site"].tolist() == ["02", "01"]
    assert read.cohort.ids.tolist() == [1, 2]


def test_columns_left_out_are_not_read(tmp_path):
    dirty = CLEAN.replace("58", "old")
    assert list(study(tmp_path, dirty, exclude=["Age,sex"]).X) == ["dose", "grade"]
    assert list(study(tmp_path, dirty, covariates=["sex", "dose"]).X) == ["sex", "dose"]


def test_odd_subjects_are_kept_and_noted(tmp_path):
    read = study(tmp_path, cohort=CLEAN + "4,50,1,I,male,,\n,NA,NA,NA,NA,NA,NA\n")
    assert read.cohort.followed.tolist() == [True] * 4 + [False] * 2
    notes = " ".join(read.notes)
    assert all(part in notes for part in ("repeat an earlier id", "have no id", "no covariates"))


def test_a_table_too_large_for_memory_is_refused_at_once(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**12)
    with pytest.raises(ValueError, match="would need about"):
        read_table(path)


@pytest.mark.parametrize("separator", [",", ";"])
def test_read_table_keeps_digits_that_a_number_would_change(tmp_path, separator):
    assert column(tmp_path, ["120", "007"], separator) == ["120", "007"]
    assert column(tmp_path, ["9007199254740993", "1"], separator) == ["9007199254740993", "1"]
    assert column(tmp_path, ["0", "10"], separator) == [0, 10]


def test_a_footnote_is_not_a_subject_but_a_bare_id_is(tmp_path):
    with pytest.raises(ValueError, match="line 7 starts with 'Source: registry', so it looks like a footnote"):
        study(tmp_path, cohort=CLEAN + "\nSource: registry,,,,,,\n")
    assert study(tmp_path, cohort=CLEAN + "P5,,,,,,\n").cohort.ids[-1] == "P5"


def test_a_training_subject_has_the_same_covariates_and_the_same_id_or_outcome(tmp_path):
    cohort = CLEAN.replace("007,61", "007,62").replace("NA,47", "5,47").replace(",95,", ",400,")
    assert study(tmp_path, cohort=cohort).cohort.trained.tolist() == [False, True, True, True]
    assert study(tmp_path, id=None, exclude=["id"]).cohort.trained.all()
    assert not study(tmp_path, cohort=cohort, id=None, exclude=["id"]).cohort.trained[[0, 3]].any()


def test_a_column_in_another_unit_is_noted(tmp_path):
    months = CLEAN.replace(",61,", ",732,").replace(",47,", ",564,").replace(",58,", ",696,")
    assert "'age' runs from 47 to 70 in training" in study(tmp_path, cohort=months).notes[0]
    assert not study(tmp_path).notes


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("TRUE", "FALSE"), ("Y", "N")])
def test_the_cohort_may_spell_yes_and_no_in_another_way(tmp_path, yes, no):
    train, cohort = (CLEAN.replace("female", b).replace("male", a) for a, b in (("Yes", "No"), (yes, no)))
    assert study(tmp_path, train, cohort).cohort.X["sex"].tolist() == ["Yes", "No", "Yes", "No"]


@pytest.mark.parametrize("cells", [["2020-03", "2021-11"], ["3/2020", "11/2021"], ["Mar 2020", "Nov 2021"]])
def test_months_are_dates(tmp_path, cells):
    assert column(tmp_path, cells) == [pd.Timestamp("2020-03-01"), pd.Timestamp("2021-11-01")]


@pytest.mark.parametrize("cell", ["3/25/20", "25-Mar-20", "Mar-20"])
def test_a_year_without_its_century_is_named(tmp_path, cell):
    with pytest.raises(ValueError, match="lacks its century"):
        column(tmp_path, [cell])


def test_a_formula_without_a_value_is_missing(tmp_path):
    assert pd.isna(column(tmp_path, ["a", "#VALUE!", "b"])).tolist() == [False, True, False]
    np.testing.assert_array_equal(column(tmp_path, ["1", "#DIV/0!", "#NULL!"]), [1, np.nan, np.nan])


def test_a_gzipped_table_is_read(tmp_path):
    pd.DataFrame({"rownames": [1, 2], "age": [50, 60], "t": [3, 4], "e": 1}).to_csv(tmp_path / "t.csv.gz", index=False)
    with pytest.warns(UserWarning, match="only names the rows"):
        assert read_study(tmp_path / "t.csv.gz", time="t", event="e").X.to_dict("list") == {"age": [50, 60]}


def test_every_negative_time_is_named_at_once(tmp_path):
    (tmp_path / "t.csv").write_text("age,t,e\n50,-1,1\n60,2,1\n55,-3,0\n")
    with pytest.raises(ValueError, match="rows at fault are line 2, line 4"):
        read_study(tmp_path / "t.csv", time="t", event="e")


def customers(tmp_path, last="2020-01-11"):
    rows = ["1,2020-01-01,,no"] * 11 + ["2,2020-01-01,2020-01-05,no", f"3,2020-01-01,{last},yes", "4,2020-01-01,,yes"]
    (tmp_path / "t.csv").write_text("\n".join(["fee,joined,left,churned", *rows]))
    return tmp_path / "t.csv"


def test_open_ends_are_refused_or_followed_until_a_date_but_an_undated_event_is_left_out(tmp_path):
    dates = {"start": "joined", "end": "left", "event": "churned", "covariates": ["fee"]}
    with pytest.raises(ValueError, match=r"empty almost wherever 'churned' is 'no'.*until="):
        read_study(customers(tmp_path), **dates)
    with pytest.warns(UserWarning, match=r"followed until|Left out 1 row"):
        study = read_study(customers(tmp_path), until="2020-01-31", **dates)
    assert study.y.tolist() == [(False, 30)] * 11 + [(False, 4), (True, 10)]
    with pytest.raises(ValueError, match="dates after 2020-01-31, in line 14"):
        read_study(customers(tmp_path, "2020-02-01"), until="2020-01-31", **dates)
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        read_study(customers(tmp_path), until="01/02/2020", **dates)


@pytest.mark.parametrize("never", ["", "9999-12-31", "9999-12-31 23:59:59", "9999-99-99", "0000-00-00", "31 Dec 9999"])
@pytest.mark.parametrize("event", ["churned", "left"])
def test_an_end_that_has_not_come_is_no_date(tmp_path, never, event):
    path = tmp_path / "customers.csv"
    path.write_text("joined,left,churned,fee\n" + f"2020-01-01,{never},no,1\n" * 10 + "2020-01-01,2020-01-11,yes,2\n")
    dates = {"start": "joined", "end": "left", "event": event, "covariates": ["fee"]}
    with pytest.raises(ValueError, match="until="):
        read_study(path, **dates)
    assert read_study(path, until="2020-01-31", **dates).y.tolist() == [(False, 30)] * 10 + [(True, 10)]


def test_a_typed_end_in_the_year_9999_is_no_date(tmp_path):
    days = np.array([["2020-01-01", "9999-12-31"], ["2020-01-01", "2020-01-11"]], dtype="datetime64[s]")
    pd.DataFrame({"joined": days[:, 0], "left": days[:, 1], "fee": [1, 2]}).to_parquet(tmp_path / "t.parquet")
    read = read_study(tmp_path / "t.parquet", start="joined", end="left", event="left", until="2020-01-31")
    assert read.y.tolist() == [(False, 30), (True, 10)]


def test_names_are_categories_though_a_code_fills_most_rows_and_empty_is_no_number(tmp_path):
    cells = ["99"] * 20 + list("ABCDEFGHIJKL")
    assert column(tmp_path, cells) == cells
    np.testing.assert_array_equal(column(tmp_path, ["1.5", "EMPTY", "2"]), [1.5, np.nan, 2])


def test_visits_are_refused_under_the_named_id(tmp_path):
    visits = "who,lab,time,event\n" + "".join(f"s{k // 3},{k % 7},{1 + k // 3},{k // 3 % 2}\n" for k in range(60))
    with pytest.raises(ValueError, match="same 'who' have the same time"):
        study(tmp_path, visits, visits, id="who")


def test_a_filler_among_small_numbers_is_noted_but_not_an_age_of_99(tmp_path):
    table = CLEAN.replace("61,", "99,").replace("12.25", "-99")
    with pytest.warns(UserWarning, match="99 or the like is used as a number in 'dose'. If"):
        study(tmp_path, table, table)
