"""Numbers in text are read as Python reads them, or refused with their position."""

import numpy as np
import pandas as pd
import pytest

from fasrank.system.numerals import NotANumber, TwoWayNumber, are_numbers, decimal_marks, parse_numbers


@pytest.mark.parametrize("decimal", [".", None])
def test_floats_are_those_that_python_reads(decimal):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=4000) * 10.0 ** rng.integers(-12, 15, 4000)).tolist()
    cells = [form.format(value) for value in values for form in ("{}", "{:.18e}", "{:.3f}", "{:.22f}", "{:+.16G}")]
    cells += [".5", "5.", "1e3", "4503599627370496.5", "4503599627370497.5", "1e-320"]
    assert parse_numbers(cells, decimal).tolist() == list(map(float, cells))
    assert parse_numbers([cell.replace(".", ",") for cell in cells]).tolist() == list(map(float, cells))


@pytest.mark.parametrize(
    ("cells", "decimal", "numbers"),
    [
        (["0,5", "1.814", "1\u00a0200,5", "−3"], None, [0.5, 1814, 1200.5, -3]),
        (["1,200", "0.5", "1'000"], None, [1200, 0.5, 1000]),
        (["712", "1.814"], ",", [712, 1814]),
        (["712", "1.814", "2,5"], ".", [712, 1.814, 2.5]),
        (["9007199254740993", "1.0", "-007"], ".", [2**53 + 1, 1, -7]),
        (["9.007.199.254.740.993", "1,0"], None, [2**53 + 1, 1]),
        (["9" * 20], None, [1e20]),
        (["１２", "０.５"], ".", [12, 0.5]),
        ([], None, []),
    ],
)
@pytest.mark.parametrize("hold", [list, lambda cells: pd.Series(cells, dtype="string[pyarrow]")])
def test_spellings(cells, decimal, numbers, hold):
    assert parse_numbers(hold(cells), decimal).tolist() == numbers


@pytest.mark.parametrize("decimal", [".", None])
@pytest.mark.parametrize("text", ["", "nan", "inf", "0x10", "1_0", "1,23,4", "²", "1e", "."])
def test_what_is_no_number_is_named(text, decimal):
    with pytest.raises(NotANumber) as caught:
        parse_numbers(["1", text], decimal)
    assert (caught.value.position, caught.value.text) == (1, text)
    assert are_numbers(["1,5", text]).tolist() == [True, False]


def test_a_mark_that_could_be_thousands_is_not_guessed():
    for cells, thousands in ((["712", "1,814"], True), (["1,5", "1.814"], False)):
        with pytest.raises(TwoWayNumber) as caught:
            parse_numbers(cells, thousands=thousands)
        assert caught.value.position == 1
    assert decimal_marks(["1,814", "word", "7"]) == set() and decimal_marks(["1,81", "1.814"]) == {","}
