"""``fasrank solve``, ``convert`` and ``generate``, and the frame around every command."""

import json
import logging
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

import fasrank


@pytest.fixture
def run(cli, tmp_path):
    """Run a command in a scratch folder that holds a triangle, and return its status, output and messages."""
    (tmp_path / "g.txt").write_text("007 7 3\n7 NA 2\nNA 007 4\n7 x 1\n")
    return lambda line: cli(*line.split())


def test_solve_prints_the_figures_and_the_ranking(run):
    status, out, _ = run("solve g.txt")
    assert status == 0 and "cost:        2\n" in out and "optimal" in out and "  7 -> NA  (2)\n" in out
    assert out.endswith("  1  NA\n  2  007\n  3  7\n  4  x\n")


def test_json_is_the_row_of_the_results_file(run, tmp_path):
    status, out, _ = run("solve g.txt --json --unweighted --backend dp --seed 3 --time-limit 5 -o r.jsonl")
    row = json.loads(out)
    assert (status, row["file"], row["cost"], row["lower_bound"], row["status"]) == (0, "g.txt", 1, 1, "optimal")
    assert (tmp_path / "r.jsonl").read_text() == out


def test_a_batch_ends_with_a_table_and_fails_if_a_file_does(run):
    status, out, err = run("solve g.txt absent --jobs 1 --backend dp")
    assert status == 1 and "Error: absent: No such file" in err and "1 optimal, 1 error" in err
    header, good, bad = map(str.split, out.splitlines())
    assert (header[0], good[:4], bad) == ("file", ["g.txt", "4", "2", "2"], ["absent", "error"])


def test_a_certificate_verifies(run):
    for _ in range(2):  # an earlier certificate is replaced
        assert run("solve g.txt --certificate proof.json")[0] == 0
    assert run("verify g.txt proof.json")[0] == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve absent", "absent: No such file"),
        ("solve g.txt --backend best", "no backend named 'best'"),
        ("solve g.txt --option fast", "KEY=VALUE"),
        ("solve g.txt --option fast=1", "no option 'fast'"),
        ("solve g.txt -o g.txt", "would overwrite the input"),
        ("solve g.txt --certificate g.txt", "would overwrite the input"),
        ("solve --certificate g.txt other.txt", "g.txt exists and is not a certificate"),
        ("solve g.txt -o same --certificate same", "cannot both go"),
        ("solve g.txt --format dimacs", "g.txt: line 1: a DIMACS file starts"),
        ("convert g.txt ./g.txt", "would overwrite the input"),
        ("convert g.txt g.net", "Give --to"),
        ("generate random -n 100000000 -o w.npy", "would need about"),
        ("generate random -n 3 --arcs 7 -o w.npy", "from 0 to 6 arcs"),
        ("generate cohort --model cox -o w.npy", "no model 'cox'"),
        ("generate cohort --arcs 9 -o w.npy", "Leave out --arcs"),
    ],
)
def test_an_error_is_one_message_and_changes_nothing(run, line, message, tmp_path):
    status, out, err = run(line)
    assert (status, out) == (1, "") and err.startswith("Error: ") and message in err and err.count("\n") == 1
    assert os.listdir(tmp_path) == ["g.txt"] and (tmp_path / "g.txt").read_text().startswith("007")


def test_a_planted_optimum_survives_conversion(run):
    optimum = int(run("generate planted -n 12 --arcs 60 --seed 4 -o p.d")[1].split()[-1])
    assert run("convert p.d p.mtx.gz")[0] == run("convert p.mtx.gz plain --to lolib")[0] == 0
    assert json.loads(run("solve plain --json --backend dp")[1])["cost"] == optimum > 0


def test_generate_follows_its_seed(run):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run(f"generate cohort -n 9 --seed {seed} -o {name}.npy")
    a, b, c = (np.load(f"{name}.npy") for name in "abc")
    assert np.array_equal(a, b) and not np.array_equal(a, c)


def test_ctrl_c_prints_the_result_so_far(run, monkeypatch):
    def interrupted(*arguments, solve=fasrank.solve, **options):
        logging.getLogger("fasrank").info("A notice.")
        warnings.warn("Take care.", stacklevel=1)
        raise fasrank.Interrupted(solve(*arguments, **options))

    monkeypatch.setattr(fasrank, "solve", interrupted)
    status, out, err = run("solve g.txt --json")
    assert status == 130 and json.loads(out)["interrupted"] and json.loads(out)["cost"] == 2
    assert "A notice.\nWarning: Take care.\n" in err


def loaded_by(*arguments):
    report = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from fasrank.cli.main import main; main()"
    )
    end = subprocess.run([sys.executable, "-c", report, *arguments], capture_output=True, text=True, check=True)
    return set(end.stdout.splitlines()[-1].split())


def test_start_up_loads_only_what_it_needs(run):
    heavy = {"rich", "joblib", "sklearn", "matplotlib", "networkx", "scipy.sparse"}
    assert "typer" in (modules := loaded_by("--help")) and not modules & {"numpy", "numba", "pandas", "pyarrow", *heavy}
    assert "numba" in (modules := loaded_by("solve", "g.txt")) and not modules & heavy


def test_having_nowhere_to_store_kernels_says_what_to_do(tmp_path):
    (tmp_path / "g.txt").write_text("a b\nb a\n")
    no_folders = "from numba.core.caching import CacheImpl; CacheImpl._locator_classes = []"
    command = [sys.executable, "-c", f"{no_folders}; from fasrank.cli.main import main; main()", "solve", "g.txt"]
    end = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert end.returncode == 1 and "Set NUMBA_CACHE_DIR" in end.stderr and "Traceback" not in end.stderr


def test_a_closed_pipe_is_quiet():
    read, write = os.pipe()
    os.close(read)
    end = subprocess.run([sys.executable, "-m", "fasrank", "--version"], stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (end.returncode, end.stderr) == (1, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_job_above_a_memory_cap_is_refused_with_its_size(tmp_path):
    (path := tmp_path / "big.lolib").write_text("14000\n0 1 2\n")
    capped = "import resource as r; r.setrlimit(r.RLIMIT_AS, (3 << 30,) * 2); from fasrank.cli.main import main; main()"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    end = subprocess.run([sys.executable, "-c", capped, "solve", path], capture_output=True, text=True, env=environment)
    assert end.returncode == 1 and "line 1: a matrix of 14,000 items would need about 4.7 GB" in end.stderr


def test_matches_are_solved_verified_and_converted_with_the_same_options(cli, tmp_path):
    (tmp_path / "games.csv").write_text("home,away,hg,ag\nx,y,0,1\ny,z,0,2\nz,x,1,3\nx,y,1,2\nz,y,1,0\n")
    options = ["--items", "home,away", "--scores", "hg,ag"]
    status, _, messages = cli("solve", "games.csv")
    assert status == 1 and " ".join(options) in messages
    assert cli("solve", "games.csv", *options, "--certificate", "proof.json")[1].split()[-5::2] == ["z", "y", "x"]
    assert "verified optimal" in cli("verify", "games.csv", "proof.json", *options)[1]
    assert cli("convert", "games.csv", "games.dot", *options)[0] == 0
    assert cli("solve", "games.dot")[1].split()[-5::2] == ["z", "y", "x"]


@pytest.mark.parametrize("text", ["notes on the fasrank-certificate", '{"about": "fasrank-certificate"}'])
def test_a_file_that_only_mentions_certificates_is_not_replaced(cli, tmp_path, text):
    (tmp_path / "g.edges").write_text("a b\nb a\n")
    (tmp_path / "notes").write_text(text)
    assert cli("solve", "g.edges", "--certificate", "notes")[0] == 1
    assert (tmp_path / "notes").read_text() == text
