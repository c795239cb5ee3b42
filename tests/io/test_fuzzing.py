"""Damaged files never raise anything but ValueError, and needless quotes change nothing."""

import random

import pytest

from fasrank import Tournament
from fasrank.io.instances import parse_instance
from fasrank.io.writing import write_instance

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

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
    "ward.blt": '3 1\n-2\n2 1 2=3 0\n1 3 0\n0\n"a"\n"b"\n"c"\n"t"\n',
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
        tournament = parse_instance(data, name, unweighted=unweighted, omitted="ignored")
    except ValueError as error:
        assert str(error).startswith(name)
        return str(error)
    return list(tournament.labels), [part.tolist() for part in tournament.arcs()]


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text_is_refused_or_read(name):
    rng = random.Random(name)
    assert not isinstance(outcome(TEXTS[name].encode(), name), str)
    outcomes = [outcome(damage(TEXTS[name].encode(), rng), name, rng.random() < 0.2) for _ in range(60)]
    assert any(isinstance(result, str) for result in outcomes)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_needless_quotes_change_nothing(separator, monkeypatch):
    monkeypatch.setattr("fasrank.io.rows._BLOCK", 500)
    rng = random.Random(separator)
    arcs = [(f"v{rng.randrange(30)}", f"é{rng.randrange(30)}", str(rng.random())) for _ in range(300)]
    expected = Tournament.from_edges((u, v, float(w)) for u, v, w in arcs)
    for share in (0, 0.01, 1):
        lines = [separator.join(f'"{cell}"' if rng.random() < share else cell for cell in arc) for arc in arcs]
        assert outcome("\n".join(lines).encode(), "g") == (expected.labels, [a.tolist() for a in expected.arcs()])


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
    assert isinstance(outcome(data, "found", unweighted=True), str) == refused


@pytest.mark.parametrize("ending", ["npy", "npz", "mtx", "graphml", "gml", "wmd", "edges.gz"])
def test_damaged_files_of_other_formats_are_refused_or_read(ending, tmp_path):
    write_instance(Tournament.from_edges([("a", "b", 2), ("b", "c", 1.5)]), path := tmp_path / f"g.{ending}")
    rng = random.Random(ending)
    outcomes = [outcome(damage(path.read_bytes(), rng), path.name) for _ in range(60)]
    assert any(isinstance(result, str) for result in outcomes)
