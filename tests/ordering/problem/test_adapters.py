"""Arcs mean the same in whatever object holds them, or the message says what to pass."""

from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fasrank import Tournament, solve

WINS = [("a", "b"), ("a", "b"), ("b", "c")]
FRAME = pd.DataFrame(WINS, columns=["winner", "loser"])


@pytest.mark.parametrize(
    "arcs",
    [
        Counter(WINS),
        FRAME,
        FRAME[["loser", "winner"]],
        FRAME.value_counts(),
        FRAME.value_counts().reset_index().iloc[:, ::-1],
        pd.DataFrame(WINS),
        FRAME.assign(weight=["1", "1,0", "1"]),
        FRAME.assign(played=pd.Timestamp(2020, 1, 1)),
        nx.MultiDiGraph(WINS),
        nx.MultiDiGraph(WINS).edges,
        nx.MultiDiGraph(WINS).edges(["a", "b"], keys=True),
        nx.MultiDiGraph(WINS).edges(keys=True, data=True),
        pa.table(FRAME[["loser", "winner"]]),
        nx.DiGraph([("a", "b", {"weight": 2}), ("b", "c")]).edges(data=True),
    ],
)
def test_arcs_in_any_container(arcs):
    tournament = Tournament.from_edges(arcs)
    assert tournament.labels == ["a", "b", "c"]
    assert tournament.to_dense().tolist() == [[0, 2, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ([("a", "b", 1), ("b", "c", "2")], "arc 'b' -> 'c' is '2'"),
        ([{"a", "b"}], "Arc 0 is"),
        (list(nx.MultiDiGraph(WINS).edges), "keys, which are not weights"),
        ([("a", "b", 2**53 + 1), ("b", "a", 0.5)], "more digits than a float holds"),
        ([{"from": "a", "to": "b"}], "Arc 0 is"),
        ({"a": ["b", "c"]}, "Arc 0 is"),
        (FRAME.astype("string").where(FRAME != "c"), "Arc 2: .* lacks an end"),
        (FRAME.assign(weight=["1", "two", "3"]), "Arc 1: the weight is 'two'"),
        (FRAME.set_axis(["x", "y"], axis=1), "which way the arcs point"),
        (pd.DataFrame([[1, 2, 3, 4]]), "4 columns and no header"),
        (FRAME.assign(goals=1, crowd=500), "Which column holds the weights"),
        (FRAME.set_axis(["home", "away"], axis=1), "do not say who won"),
    ],
)
def test_unclear_arcs_are_refused(arcs, message):
    with pytest.raises(ValueError, match=message):
        Tournament.from_edges(arcs)


def test_a_graph_is_weighed_by_the_attribute_that_is_named():
    graph = nx.DiGraph([("a", "b", {"weight": 2, "calls": 7}), ("b", "c")])
    assert [Tournament(graph, weight=name).total_weight for name in ("weight", "calls", None)] == [3, 8, 2]
    with pytest.raises(ValueError, match="No arc has the attribute 'cals'"):
        Tournament(graph, weight="cals")


def test_a_long_whole_number_stays_exact_beside_a_float():
    big = 2**53 + 1
    matrix = pd.DataFrame({"a": [0, big], "b": [1.0, 0.0]}, ["a", "b"])
    for tournament in (
        Tournament.from_edges([(0, 1, big), (1, 0, 1.0)]),
        Tournament([[0, big], [1.0, 0]]),
        Tournament(matrix),
    ):
        assert tournament.total_weight == big + 1


def test_what_is_no_matrix_is_pointed_to_its_reader():
    for arcs in (WINS, FRAME, {"a": ["b"]}):
        with pytest.raises(ValueError, match="from_edges"):
            Tournament(arcs)
    with pytest.raises(TypeError, match="read_instance"):
        Tournament("games.csv")


def test_a_masked_weight_is_missing():
    with pytest.raises(ValueError, match="row 0, column 1 is missing"):
        Tournament(np.ma.masked_equal([[0, 9], [1, 0]], 9))


@pytest.mark.parametrize("many", [0, 10**6])
@pytest.mark.parametrize("dtype", [object, "string[pyarrow]", "category"])
def test_a_frame_numbers_its_items_as_a_list_of_rows_does(dtype, many, monkeypatch):
    monkeypatch.setattr("fasrank.ordering.problem.edge_table._MANY_ARCS", many)
    rows = [(f"é{u}", f"{v}é"[:: 1 - v % 2 * 2]) for u, v in np.random.default_rng(0).integers(0, 600, (500, 2))]
    found, expected = Tournament.from_edges(pd.DataFrame(rows, dtype=dtype)), Tournament.from_edges(rows)
    assert found.labels == expected.labels and np.array_equal(found.arcs(), expected.arcs())


def test_ctrl_c_while_the_input_is_checked_still_gives_an_order():
    class Pressed:
        presses = 1

        def __array__(self, dtype=None, copy=None):
            if self.presses:
                self.presses = 0
                raise KeyboardInterrupt
            return np.array([[0, 1], [5, 0]])

    with pytest.raises(KeyboardInterrupt) as stop:
        solve(Pressed())
    assert sorted(stop.value.solution.order) == [0, 1]
