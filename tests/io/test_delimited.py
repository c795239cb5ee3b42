"""A text table gives its cells as typed, under their line numbers, however it was saved."""

import gzip

import pytest

from fasrank.io.delimited import read_delimited
from fasrank.io.errors import FileError

CLEAN = "id,dose,note\n0007,1.5,\n#8,NA,two words\n"
CELLS = [["0007", "1.5", ""], ["#8", "NA", "two words"]]


@pytest.mark.parametrize("wanted", [(), ("ID", "dose")])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        '"Study 12\n,,\n' + CLEAN,
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("0007", '"0007"'),
    ],
)
def test_tables_as_people_save_them_read_alike(text, wanted):
    for data in (text.encode(), gzip.compress(text.encode())):
        frame = read_delimited(data, wanted)
        assert list(frame) == ["id", "dose", "note"] and frame.to_numpy().tolist() == CELLS


def test_the_index_holds_the_line_on_which_a_row_starts():
    frame = read_delimited(b'Title\n\na,b\n1,"x\n\ny, z"\n\n2,w\n', ["a"])
    assert frame["b"].to_dict() == {4: "x\n\ny, z", 8: "w"}


def test_length_does_not_change_the_reading():
    assert read_delimited(b"a,b\n" + b"1,2\n" * 20_000 + b"0007,2\n")["a"].iloc[-1] == "0007"


@pytest.mark.parametrize(
    ("text", "decimal"), [("a,b\n1,2", "."), ("a\tb\n1\t2", "."), ("a\tb\n1,5\t2", None), ("a;b\n1;2", None)]
)
def test_the_decimal_mark_is_stated_only_where_it_is_sure(text, decimal):
    assert read_delimited(text.encode()).attrs.get("decimal") == decimal


@pytest.mark.parametrize("row", [b"1,2", b"1,2,3,4", b'1,"2,3', b"1,\xe9,3"])
@pytest.mark.parametrize("block", [1, 1000])
def test_a_faulty_line_is_named(row, block, monkeypatch):
    monkeypatch.setattr("fasrank.io.rows._BLOCK", block)
    with pytest.raises(FileError, match="line 3") as caught:
        read_delimited(b"a,b,c\n1,2,3\n" + row + b"\n4,5,6\n", ["a"])
    assert caught.value.line == 3


@pytest.mark.parametrize("data", [b"", b"\n,,\n", b"a,b\n"])
def test_no_rows_give_an_empty_table(data):
    assert read_delimited(data).empty


@pytest.mark.parametrize("text", ['"a","b"\n"p",5,6\n"q",7,8', "a\tb\np\t5\t6\nq\t7\t8", "a,b\n1,5,6\n2,7,8"])
def test_row_names_have_no_heading(text):
    frame = read_delimited(text.encode())
    assert list(frame) == ["Unnamed: 0", "a", "b"] and frame["b"].tolist() == ["6", "8"]


@pytest.mark.parametrize("data", [b"name,dose\nA,1,5\nB,2,5", b"ID,dose\n1,1,5\n2,2,5"])
def test_a_decimal_comma_in_each_row_does_not_shift_the_columns(data):
    with pytest.raises(FileError, match="line 2 has 3 fields"):
        read_delimited(data)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("io.source.MAX_BYTES", 10**7, "above the limit"), ("system.memory._free_memory", lambda: 10**8, "of memory")],
)
def test_gzip_data_is_refused_as_soon_as_it_passes_a_limit(limit, value, message, monkeypatch):
    monkeypatch.setattr(f"fasrank.{limit}", value)
    data = gzip.compress(b"a,b\n" * 250_000) * 20 + b"damage, which is never reached"
    with pytest.raises(FileError, match=f"unzipped so far.*{message}"):
        read_delimited(data)
