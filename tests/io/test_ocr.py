import csv

import pytest

import fasrank
from fasrank.io.instances import parse_instance
from fasrank.io.writing import write_instance

EDGES = "1 6\n2 4\n3 4\n1 5\n3 5\n"
CLEAN = "p ocr 3 4 5\n" + EDGES
WEIGHTS = [[0, 1, 0, 0], [2, 0, 0, 0], [2, 1, 0, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("name", ["drawing.gr", "drawing.txt", "drawing"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "c a comment\n\nP OCR 3 4 5\r\nc another\n" + EDGES.replace(" ", "\t").rstrip(),
        "A title\np ocr 3 4 5\n6 1\n4 2\n4 3\n5 1\n5 3\n\n",
        "p ocr 3 4 5 2\n1\n6\n5\n2\n4\n3\n7\n" + EDGES,
    ],
)
def test_the_header_tells_the_format_and_labels_are_the_files_numbers(text, name):
    tournament = parse_instance(text.encode(), name)
    assert (tournament.to_dense().tolist(), list(tournament.labels)) == (WEIGHTS, [4, 5, 6, 7])


def test_a_dimacs_graph_may_be_named_ocr():
    assert parse_instance(b"p ocr 2 1\na 1 2 7\n", "g.gr").total_weight == 7


def test_unweighted_counts_the_pairs_that_cross():
    assert parse_instance(CLEAN.encode(), "d", "ocr", unweighted=True).total_weight == 4


def test_a_drawing_may_have_no_edges():
    assert fasrank.solve(parse_instance(b"p ocr 2 2 0\n", "d.gr")).ranking == [3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EDGES, "line 1: a crossing file starts with"),
        ("p ocr 3 x 5\n" + EDGES, "line 1: a crossing file starts with"),
        (CLEAN[:-4], "line 5: the file ends after 4 edges, and line 1 says 5. Is it cut short"),
        (CLEAN[:-2], "line 6: expected 'top item', found '3'"),
        (CLEAN.replace("2 4", "2 8"), "line 3: '8' is not an item"),
        (CLEAN.replace("2 4", "2 3"), "line 3: the edge '2 3' does not join a top"),
        (CLEAN.replace("2 4", "5 4"), "line 3: the edge '5 4' does not join a top"),
        ("p ocr 3 4 5 2\n" + EDGES, "line 2: expected one of the 7 single numbers"),
        ("p ocr 3 4000000000000 5\n" + EDGES, "line 1: a graph of 4,000,000,000,000 items"),
        (f"p ocr {10**30} 4 5\n" + EDGES, "line 1: the number of tops"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(ValueError, match=message):
        parse_instance(text.encode(), "d.gr", "ocr")


@pytest.mark.parametrize("ending", ["npz", "csv", "gr"])
def test_the_weights_can_be_written_in_other_formats(tmp_path, ending):
    tournament = parse_instance(CLEAN.encode(), "d.gr")
    tournament.labels = range(1, 5)  # or DIMACS would warn that it holds no labels
    write_instance(tournament, path := tmp_path / f"w.{ending}")
    assert fasrank.read_instance(path).to_dense().tolist() == WEIGHTS
    with pytest.raises(ValueError, match="cannot be turned into the edges"):
        write_instance(tournament, path, "ocr")


@pytest.mark.parametrize("number", [1, 12, 17, 20, 38, 45, 65, 97])
def test_pace_instances_have_their_published_optima(shared, number):
    with open(shared / "graphs/known.csv") as file:
        known = {row["file"]: row["best_cost"] for row in csv.DictReader(file)}
    solution = fasrank.solve(fasrank.read_instance(shared / f"graphs/pace/{number}.gr"))
    assert (solution.cost, solution.status) == (int(known[f"pace/{number}.gr"]), "optimal")
