import csv

import pandas as pd
import pytest

from fasrank.io.tables import check_table_output, read_table, write_table

HARMLESS = ["007", "NA", " a, b ", "1e3", "-12", "Zoë", "x;=1+1", "two\nlines", "#N/A"]
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@home", "\t=1", " =1"]
TABLE = pd.DataFrame({"id": HARMLESS + FORMULAS, "=risk": -0.5})


@pytest.mark.parametrize(("name", "separator"), [("ranks.csv", ","), ("ranks.tsv", "\t")])
def test_text_files_escape_formulas_and_nothing_else(tmp_path, name, separator):
    assert write_table(TABLE, tmp_path / name) == len(FORMULAS) + 1
    with (tmp_path / name).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter=separator)
    assert header == ["id", "'=risk"]
    assert rows == [[text, "-0.5"] for text in HARMLESS + [f"'{text}" for text in FORMULAS]]


@pytest.mark.parametrize(("name", "library"), [("ranks.xlsx", "openpyxl"), ("ranks.parquet", "pyarrow")])
def test_excel_and_parquet_keep_ids_exactly(tmp_path, name, library):
    pytest.importorskip(library)
    assert write_table(TABLE, tmp_path / name) == 0
    assert read_table(tmp_path / name, text=["id"])["id"].tolist() == HARMLESS + FORMULAS
    write_table(pd.DataFrame({"id": [2**62 + 1]}), tmp_path / name)
    assert int(read_table(tmp_path / name, text=["id"])["id"].iloc[0]) == 2**62 + 1


def test_a_failed_write_leaves_the_old_file(tmp_path):
    pytest.importorskip("openpyxl")
    (path := tmp_path / "ranks.xlsx").write_text("old")
    with pytest.raises(ValueError, match="cannot hold"):
        write_table(pd.DataFrame({"id": ["a", "bell\a"]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_bad_outputs_are_refused(tmp_path):
    pytest.importorskip("openpyxl")
    (path := tmp_path / "cohort.csv").write_text("kept")
    with pytest.raises(ValueError, match="overwrite the input"):
        write_table(TABLE, path, [path])
    with pytest.raises(ValueError, match="1,048,575 rows"):
        check_table_output(tmp_path / "ranks.xlsx", rows=2_000_000)
    with pytest.raises(ValueError, match="end its name"):
        check_table_output(tmp_path / "ranks.xls")
