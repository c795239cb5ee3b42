import pytest

from fasrank.io.guidance import read_ranking


def test_a_ranking_in_a_workbook_may_stand_under_a_title(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["Last season"], [], ["Item", "Rank"], ["NA", 2], [7, 3], ["007", 1]):
        book.active.append(row)
    book.save(tmp_path / "earlier.xlsx")
    assert read_ranking(tmp_path / "earlier.xlsx") == ["007", "NA", "7"]
    book.copy_worksheet(book.active)
    book.save(tmp_path / "earlier.xlsx")
    with pytest.raises(ValueError, match=r"each of the sheets .* a file of its own"):
        read_ranking(tmp_path / "earlier.xlsx")
