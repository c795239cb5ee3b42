"""The whole answer of ``fasrank solve`` for one file."""

import gzip
import hashlib
import io
import json

import networkx as nx
import numba
import pandas as pd
import pytest

import fasrank

RING = "a b 1\nb c 2\nc d 2\nd a 2\nb d 1\nx =y 1\n"


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "g.txt").write_text(RING)
    return lambda line: cli("solve", *line.split())


def test_cuts_come_with_a_shortest_cycle_and_leave_none(run, tmp_path):
    status, out, err = run("g.txt --cuts cuts.csv --acyclic dag.txt")
    assert status == 0 and out.index("a -> b") < out.index("ranking")
    assert "other optimal orders" in err and "2 groups" in err
    assert (tmp_path / "cuts.csv").read_text() == "from,to,weight,cycle\na,b,1,a -> b -> d -> a\n"
    tail, head, _ = fasrank.read_instance("dag.txt").arcs()
    assert len(tail) == 5 and nx.is_directed_acyclic_graph(nx.DiGraph(zip(tail, head, strict=True)))


@pytest.mark.parametrize("pairs", ["a b\n", "before,after\na,b\n", "to;from\nb;a\n"])
def test_a_protected_arc_is_not_cut(run, tmp_path, pairs):
    (tmp_path / "keep.csv").write_text(pairs)
    assert run("g.txt --before keep.csv --cuts -")[1].splitlines()[1:] == ["d,a,2,d -> a -> b -> d"]


def test_contradictions_are_named_and_other_constraints_are_not_resumed(run, tmp_path):
    (tmp_path / "keep.txt").write_text("a b\nb a\n")
    status, _, err = run("g.txt --before keep.txt")
    assert status == 1 and "'a' before 'b' before 'a'" in err
    (tmp_path / "keep.txt").write_text("a b\n")
    costs = [json.loads(run(f"g.txt --json -o r.jsonl {more}")[1])["cost"] for more in ("", "--before keep.txt")]
    assert costs == [1, 2]


@pytest.mark.parametrize("name", ["ranks.csv", "ranks.parquet"])
def test_a_ranking_is_written_with_ranges_and_read_back(run, tmp_path, name):
    assert run(f"g.txt --ranking {name} --ranges")[0] == 0
    table = pd.read_csv(name) if name.endswith("csv") else pd.read_parquet(name)
    assert table.set_index("item").loc["b"].tolist()[1:] == [1, 3, True]
    assert ("'=y" in set(table["item"])) == name.endswith("csv")
    table["rank"] = table["item"].map({"x": 1, "'=y": 2, "=y": 2, "b": 3, "c": 4, "d": 5, "a": 6})
    table.to_csv(name, index=False) if name.endswith("csv") else table.to_parquet(name)
    assert json.loads(run(f"g.txt --initial {name} --json")[1])["ranking"] == ["x", "=y", "b", "c", "d", "a"]


def test_standard_input_and_a_long_ranking(run, monkeypatch):
    chain = "".join(f"n{k} n{(k + 1) % 1000}\n" for k in range(1000))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(chain.encode())))
    status, out, _ = run("-")
    assert status == 0 and "arcs to remove: 1\n" in out and len(out.splitlines()) < 40


@pytest.mark.parametrize("line", ["g.txt --acyclic g.txt", "g.txt --cuts x.csv --ranking x.csv", ". --cuts x.csv"])
def test_no_output_replaces_an_input_or_another(run, tmp_path, line):
    assert run(line)[0] == 1
    assert (tmp_path / "g.txt").read_text() == RING and not (tmp_path / "x.csv").exists()


def test_constraints_may_have_the_instances_header_or_be_a_zipped_graph(run, tmp_path):
    (tmp_path / "deps.csv").write_text("package,needs\na,b\nb,a\nb,a\n")
    (tmp_path / "keep.csv").write_text("needs,package,since\nb,a,3\n")
    (tmp_path / "keep.dot.gz").write_bytes(gzip.compress(b"digraph { a -> b }"))
    for name in ("keep.csv", "keep.dot.gz"):
        assert json.loads(run(f"deps.csv --items package,needs --before {name} --json")[1])["ranking"] == ["a", "b"]
    status, _, err = run("g.txt --before keep.csv")
    assert status == 1 and "'before,after'" in err and "--items" not in err


def test_an_own_backend_lists_only_needed_cuts_and_keeps_an_earlier_ranking(run, tmp_path):
    (tmp_path / "ring.txt").write_text("a b\nb c\nc d\nd a\n")
    (tmp_path / "earlier.txt").write_text("c\nd\na\nb\n")
    (tmp_path / "poor.py").write_text("def order(t):\n    return sorted(range(t.n), key=lambda k: t.labels[k])[::-1]\n")
    line = "ring.txt --backend poor.py:order"
    _, out, err = run(line)
    assert "cost:        3" in out and "arcs to remove: 1" in out and "2 more arcs" in err
    assert len(run(f"{line} --cuts -")[1].splitlines()[1:]) == 1
    assert json.loads(run(f"{line} --initial earlier.txt --json")[1])["ranking"] == list("cdab")


@pytest.mark.parametrize(
    ("text", "cost", "outcome"),
    [("a b 2\nb a 1", 1, "kept"), ("a b 2\nb a 1", 0, "solved"), ("winner,loser,crowd\na,b,2\nb,a,1", 1, "refused")],
)
def test_a_row_of_the_first_release_is_reused_only_if_its_file_reads_the_same(run, tmp_path, text, cost, outcome):
    (tmp_path / "g.txt").write_text(text)
    settings = {"backend": "auto", "time_limit": None, "seed": 0, "options": {}, "format": None, "unweighted": False}
    old = {"file": "g.txt", "path": "elsewhere", "status": "optimal", "cost": cost, "ranking": ["a", "b"]}
    old |= {"sha256": hashlib.sha256(text.encode()).hexdigest(), "settings": settings, "fasrank": "0.1.0", "version": 1}
    (tmp_path / "out").write_text(json.dumps(old) + "\n")
    row = json.loads(run("g.txt --json -o out")[1])
    assert (row == old, row.get("cost")) == {"kept": (True, 1), "solved": (False, 1), "refused": (False, None)}[outcome]
    assert json.loads((tmp_path / "out").read_text().splitlines()[0]) == old


def test_a_damaged_kernel_cache_is_blamed_and_not_the_file(run, tmp_path, monkeypatch):
    def kernel():
        return 1

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    numba.njit(cache=True)(kernel)()
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    monkeypatch.setattr(fasrank, "solve", lambda *_, **__: numba.njit(cache=True)(kernel)())
    status, _, err = run("g.txt")
    assert status == 1 and "Set NUMBA_CACHE_DIR" in err and "g.txt" not in err


def test_ctrl_c_during_the_ranges_still_gives_the_ranking(run, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("fasrank.ordering.optima.ranges.rank_ranges", interrupt)
    status, out, _ = run("g.txt --ranges --ranking ranks.csv")
    assert status == 130 and "ranking, first to last" in out
    assert list(pd.read_csv("ranks.csv")) == ["item", "rank"]
