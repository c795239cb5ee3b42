"""Damaged files never raise anything but ValueError, and the fast readers agree with those that go line by line."""

import random

import numpy as np
import pytest

from fasrank import Tournament
from fasrank.io import bulk
from fasrank.io.formats import dimacs, edges, lolib, table
from fasrank.io.instances import parse_instance
from fasrank.io.interning import Interner
from fasrank.io.text import Text
from fasrank.io.writing import write_instance

TEXTS = {
    "lolib": "title\n3\n0 15 2\n3 0 4\n5 60 0\n",
    "decimals.lolib": "3\n0 1.5 2\n3 0 4e1\n5 0.25 0\n",
    "labelled.csv": ",a,007,c\na,0,1.5,2\n007,3,0,4\nc,5,6,0\n",
    "plain.tsv": "0\t1\t2\t3\n4\t0\t5\t6\n7\t8\t0\t9\n1\t2\t3\t0\n",
    "semicolons.csv": "x;a;b;c\na;;1,5;2\nb;3;;4\nc;5;6,25;\n",
    "spaces.edges": "a b 1\nb 007 2.5\n007 a 3\n7 a 10\na NA 4\n",
    "pairs.txt": "# graph\n1 2\n2 3\n3 1\n10\t1\n",
    "header.csv": 'weight,from,to\n1,a,b\n2,b,"c, d"\n3,"c, d",a\n4,a,a long label\n',
    "semicolons.txt": "from;to;weight\na;b;1,5\nb;c;2\nc;a;3\n",
    "attributes": "a b {'weight': 2}\nb a {}\n",
    "dimacs": "c x\np g 3 3\na 1 2 5 1\na 2 3 6 1\na 3 1 7 1\n",
    "ballots": "# DATA TYPE: toi\n# NUMBER ALTERNATIVES: 3\n# ALTERNATIVE NAME 1: a\n2: 1,{2,3}\n1: 3,1\n",
    "old.soc": "2\n1,a\n2,b\n3,3,2\n2,1,2\n1,2,1\n",
}
PIECES = [*"0129 \t\n\r,;\"'#%.-+e{}:ac_|\0\x0b\x1c\xa0²é", "", "", "\n\n", "nan", "inf", "True", "9" * 20, "1e999"]


def damage(data, rng):
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.randrange(len(data) + 1)
        if rng.random() < 0.1:
            data = data[:at]
        else:
            data = data[:at] + rng.choice(PIECES).encode() + data[at + rng.choice([0, 0, 1, 1, 4]) :]
    return data


def outcome(data, name, unweighted=False):
    try:
        tournament = parse_instance(data, name, unweighted=unweighted)
    except ValueError as error:
        assert str(error).startswith(name)
        return str(error)
    return list(tournament.labels), [part.tolist() for part in tournament.arcs()]


def by_both_routes(data, name, unweighted=False):
    with pytest.MonkeyPatch.context() as patch:
        for module in (edges, lolib, table):
            patch.setattr(module, "BULK_BYTES", 0)
        patch.setattr(bulk, "_BLOCK_BYTES", 16)
        fast = outcome(data, name, unweighted)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lolib, "_plain_entries", lambda *_: None)
        patch.setattr(dimacs, "_plain_arcs", lambda *_: None)
        return fast, outcome(data, name, unweighted)


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text_reads_the_same_by_both_routes(name):
    rng = random.Random(name)
    assert not isinstance(outcome(TEXTS[name].encode(), name), str)
    for _ in range(60):
        data = damage(TEXTS[name].encode(), rng)
        fast, slow = by_both_routes(data, name, unweighted=rng.random() < 0.2)
        assert fast == slow, data


@pytest.mark.parametrize(
    ("data", "refused"),
    [
        (b"from;to;weight\na;b;1\n\r;a;3\n", True),
        (b"a weight b\nx 1 y\nb # c\n", True),
        (b"p g 2 1\na 1 +2 5\n", False),
        (b"p g 2 1\na 1 2c7\n", True),
    ],
)
def test_what_fuzzing_found(data, refused):
    fast, slow = by_both_routes(data, "found", unweighted=True)
    assert fast == slow and isinstance(fast, str) == refused


@pytest.mark.parametrize("ending", ["npy", "npz", "mtx", "graphml", "gml", "wmd", "edges.gz"])
def test_damaged_files_of_other_formats_are_refused_or_read(ending, tmp_path):
    write_instance(Tournament.from_edges([("a", "b", 2), ("b", "c", 1.5)]), path := tmp_path / f"g.{ending}")
    rng = random.Random(ending)
    outcomes = [outcome(damage(path.read_bytes(), rng), path.name) for _ in range(60)]
    assert any(isinstance(result, str) for result in outcomes)


@pytest.mark.parametrize(
    ("module", "slow", "names"),
    [
        (edges, "_by_line", ["spaces.edges", "pairs.txt", "header.csv", "semicolons.txt"]),
        (table, "_by_line", ["labelled.csv", "plain.tsv", "semicolons.csv"]),
        (lolib, "_entries", ["lolib", "decimals.lolib"]),
        (dimacs, "_by_line", ["dimacs"]),
    ],
)
def test_regular_files_take_the_fast_route(module, slow, names, monkeypatch):
    monkeypatch.setattr(module, "BULK_BYTES", 0, raising=False)
    monkeypatch.delattr(module, slow)
    assert all(parse_instance(TEXTS[name].encode(), name).n >= 3 for name in names)


def test_labels_that_grow_late_in_a_file_are_not_cut():
    lines = [f"{k} {k + 1}" for k in range(200)] + ["abcdefgh1 abcdefgh2", f"{'é' * 20} 0"]
    fast, slow = by_both_routes("\n".join(lines).encode(), "g.edges")
    assert fast == slow and fast[0][-3:] == ["abcdefgh1", "abcdefgh2", "é" * 20]


def test_decimals_in_bulk_are_the_floats_that_python_reads():
    rng = np.random.default_rng(0)
    values = (rng.random(4000) * 10.0 ** rng.integers(-12, 15, 4000)).tolist()
    cells = [form.format(value) for value in values for form in ("{}", "{:.18e}", "{:.3f}", "{:.22f}", "{:.16G}")]
    cells += [".5", "5.", "1e3", "4503599627370496.5", "4503599627370497.5", "1e-320"]
    assert bulk.numbers(Text(" ".join(cells).encode()), 1).tolist() == list(map(float, cells))


def test_the_interner_numbers_as_a_dictionary_does():
    labels = np.array([f"label number {k}" for k in np.random.default_rng(0).integers(0, 3000, 5000)], dtype="S24")
    interner, index = Interner(), {}
    numbers = np.concatenate([interner.number(part.view(np.uint64).reshape(-1, 3)) for part in np.split(labels, 50)])
    assert numbers.tolist() == [index.setdefault(label, len(index)) for label in labels.tolist()]
    assert interner.labels().view("S24").ravel().tolist() == list(index)
