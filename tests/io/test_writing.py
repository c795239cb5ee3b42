import networkx as nx
import numpy as np
import pytest

from fasrank import Tournament, read_instance
from fasrank.io.writing import write_instance

pytestmark = pytest.mark.filterwarnings("ignore:.*holds no labels")

LABELS = ["007", "7", "NA", 'a "b", c', "#1", "Zoë;", "alone"]
WITH_LABELS = ["csv", "tsv", "txt", "edges", "wmd", "npz", "graphml", "gml", "dot", "csv.gz"]
WITH_LOOPS = ["csv", "edges", "d", "wmd", "graphml", "gml", "dot"]


def example(sparse, scale):
    weights = np.random.default_rng(0).integers(1, 99, (7, 7)) * scale
    weights[6] = weights[:, 6] = 0
    dense = Tournament(weights, LABELS)
    return Tournament.from_arcs(7, *dense.arcs(), LABELS) if sparse else dense


@pytest.mark.parametrize("ending", [*WITH_LABELS, "lolib", "d", "npy", "mtx", "npy.gz"])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("scale", [2**48 + 1, 1 / 7])
def test_what_is_written_reads_back_exactly(ending, sparse, scale, tmp_path, recwarn):
    tournament = example(sparse, scale)
    write_instance(tournament, path := tmp_path / f"w.{ending}")
    back = read_instance(path)
    assert np.array_equal(back.to_dense(), tournament.to_dense())
    assert back.labels == LABELS if ending in WITH_LABELS else "holds no labels" in str(recwarn.pop().message)


@pytest.mark.parametrize("ending", [*WITH_LABELS, "lolib", "d", "npy", "mtx"])
@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("sparse", [False, True])
def test_tiny_instances_are_written_unambiguously(ending, n, sparse, tmp_path):
    cycle = Tournament(np.roll(np.eye(n), 1, axis=1))
    write_instance(Tournament.from_arcs(n, *cycle.arcs()) if sparse else cycle, path := tmp_path / f"w.{ending}")
    assert np.array_equal(read_instance(path).to_dense(), cycle.to_dense())


@pytest.mark.parametrize("ending", WITH_LOOPS)
def test_loops_and_parallel_arcs_are_kept(ending, tmp_path):
    write_instance(Tournament.from_edges([(1, 1, 4), (1, 2, 1), (1, 2, 2)]), path := tmp_path / f"g.{ending}")
    assert sorted(read_instance(path).arcs()[2]) == [1, 2, 4]


def test_a_matrix_drops_loops_only_when_told(tmp_path):
    graph, path = Tournament.from_edges([(1, 1, 4), (1, 2, 1)]), tmp_path / "g.npy"
    with pytest.raises(ValueError, match=r"self-loops of total weight 4.*drop_loops=True"):
        write_instance(graph, path)
    write_instance(graph, path, drop_loops=True)
    assert np.load(path).tolist() == [[0, 1], [0, 0]]


def test_a_lone_item_is_kept_without_gaining_an_arc(tmp_path):
    write_instance(Tournament.from_arcs(3, [0, 1], [1, 1], [5, 5]), path := tmp_path / "g.edges")
    tournament = read_instance(path, unweighted=True)
    assert (tournament.n, tournament.total_weight) == (3, 2)


def test_networkx_reads_what_we_write(tmp_path):
    write_instance(Tournament.from_edges([("a", "b", 2.5)]), path := tmp_path / "g.edges")
    assert list(nx.read_weighted_edgelist(path, create_using=nx.DiGraph).edges(data="weight")) == [("a", "b", 2.5)]


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [("w.xyz", None, "Give to="), ("w.npy", "gml", "stands for npy"), ("w.soc", None, "ballots")],
)
def test_a_name_that_would_mislead_is_refused(name, format, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        write_instance(example(False, 1), tmp_path / name, format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("labels", [["a\nb", "c"], [" a", "a"], ["", "a"]])
def test_a_label_that_text_would_change_is_refused(labels, tmp_path):
    tournament = Tournament([[0, 1], [2, 0]], labels)
    with pytest.raises(ValueError, match="Write GML"):
        write_instance(tournament, tmp_path / "w.csv")
    write_instance(tournament, tmp_path / "w.gml")
    assert read_instance(tmp_path / "w.gml").labels == labels


@pytest.mark.parametrize("sparse", [False, True])
def test_labels_stay_text_in_a_spreadsheet(sparse, tmp_path, recwarn):
    tournament = Tournament.from_edges([("=1+1", "@a"), ("@a", "-3")])
    tournament = tournament if sparse else Tournament(tournament.to_dense(), tournament.labels)
    for name in ("w.csv", "w.txt"):
        write_instance(tournament, tmp_path / name)
    assert read_instance(tmp_path / "w.csv").labels == ["'=1+1", "'@a", "-3"]
    assert "2 labels got a '" in str(recwarn.pop().message)
    assert read_instance(tmp_path / "w.txt").labels == tournament.labels
