"""LP and MPS files hold the whole integer program."""

import gzip
import subprocess
import sys

import numpy as np
import pytest

import fasrank
from fasrank import Tournament
from fasrank.io.writing import write_instance

pytestmark = pytest.mark.filterwarnings("ignore:.*holds no labels")

# In a process of its own, since OR-Tools may have loaded another build of HiGHS into this one.
OPTIMA = """
import sys, highspy
for path in sys.argv[1:]:
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False), highs.setOptionValue("mip_rel_gap", 0)
    assert highs.readModel(path) == highs.run() == highspy.HighsStatus.kOk, path
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal, path
    print(highs.getObjectiveValue())
"""


def instances():
    rng = np.random.default_rng(0)
    yield from (Tournament(rng.integers(0, top, (9, 9))) for top in (2, 1000))
    yield Tournament(rng.random((8, 8)))
    for n in (5, 12, 25, 40):  # with loops, parallel arcs and several components
        yield Tournament.from_arcs(n, *rng.integers(0, n, (2, 2 * n + 8)), rng.integers(1, 9, 2 * n + 8))
    yield Tournament.from_arcs(2000, range(2000), np.roll(range(2000), 1), rng.integers(5, 99, 2000))
    yield Tournament.from_crossings(7, *rng.integers(0, 7, (2, 20)))
    yield from (Tournament(weights) for weights in ([[0, 1], [5, 0]], np.zeros((3, 3))))


@pytest.mark.parametrize("format", ["lp", "mps"])
def test_another_solver_finds_the_least_cost(tmp_path, format):
    paths = []
    for k, tournament in enumerate(instances()):
        paths.append(tmp_path / f"{k}.{format}")
        write_instance(tournament, paths[-1])
    optima = subprocess.run([sys.executable, "-c", OPTIMA, *paths], capture_output=True, text=True, check=True).stdout
    assert list(map(float, optima.split())) == pytest.approx([fasrank.solve(each).cost for each in instances()])


def test_a_variable_is_named_for_the_arc_that_it_reverses(tmp_path):
    write_instance(Tournament([[0, 5, 1], [2, 0, 7], [9, 0, 0]]), tmp_path / "ring.txt.gz", "LP")
    assert b"3 constant + 3 x_0_1 + 7 x_1_2 + 8 x_2_0" in gzip.decompress((tmp_path / "ring.txt.gz").read_bytes())


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.random.default_rng(0).random((160, 160)), "1,200,000 rows"),
        (np.random.default_rng(0).random((700, 700)), "200,000 arcs"),
        (np.roll(np.eye(3, dtype=int), 1, axis=0) * (10**13 + 1), "12 digits"),
    ],
)
def test_what_cannot_be_written_whole_is_refused(tmp_path, weights, message):
    with pytest.raises(ValueError, match=message):
        write_instance(Tournament(weights), tmp_path / "program.mps")
    assert not list(tmp_path.iterdir())
