import errno
import json
import os
import warnings

import pytest


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "ring.edges").write_text("a b 3\nb c 2\nc a 4\nc d 1\n")

    def run(command):
        status, *text = cli(*command.split())
        return status or 0, "".join(text)

    return run


def test_verifies_what_solve_writes(run):
    assert run("solve ring.edges --certificate proof.json")[0] == 0
    assert run("verify ring.edges proof.json") == (0, "cost:        2\nlower bound: 2\nverified optimal\n")
    status, text = run("verify ring.edges proof.json --unweighted")
    assert status == 1
    assert "claims the cost 2" in text


def test_a_proof_by_dp_is_verified(run):
    run("solve ring.edges --backend dp --certificate proof.json")
    assert run("verify ring.edges proof.json --require-optimal")[0] == 0


def test_the_solvers_own_word_verifies_nothing(run, tmp_path):
    run("solve ring.edges --backend greedy --certificate proof.json")
    certificate = json.loads((tmp_path / "proof.json").read_text())
    certificate["solver"].update(status="optimal", lower_bound=2)
    (tmp_path / "proof.json").write_text(json.dumps(certificate))
    status, text = run("verify ring.edges proof.json")
    assert status == 0 and "not checked: the solver's proof" in text and "optimal" not in text


def test_require_optimal_fails_on_a_gap(run):
    for backend, status in (("greedy", 1), ("ilp", 0)):
        run(f"solve ring.edges --backend {backend} --certificate proof.json")
        assert run("verify ring.edges proof.json")[0] == 0
        assert run("verify ring.edges proof.json --require-optimal")[0] == status


def test_the_verdict_names_the_constraints_that_it_assumes(run, tmp_path):
    (tmp_path / "mine.edges").write_text("b c\n")
    (tmp_path / "other.edges").write_text("c d\n")
    run("solve ring.edges --before mine.edges --certificate proof.json")
    for options in ("", "--before mine.edges"):
        status, text = run(f"verify ring.edges proof.json {options}")
        assert (
            status == 0 and "lower bound: 3\nverified optimal, among" in text and "1 constraint: 'b' before 'c'" in text
        )
    status, text = run("verify ring.edges proof.json --before other.edges")
    assert status == 1 and "assumes 'b' before 'c'" in text


def test_constraints_under_the_instance_s_own_header_are_read_as_solve_reads_them(run, tmp_path):
    (tmp_path / "needs.csv").write_text("module,library\na,b\nb,c\nc,a\n")
    (tmp_path / "keep.csv").write_text("library,module\nc,b\n")
    options = "--items module,library --before keep.csv"
    assert run(f"solve needs.csv {options} --certificate proof.json")[0] == 0
    status, text = run(f"verify needs.csv proof.json {options}")
    assert status == 0 and "1 constraint: 'b' before 'c'" in text


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_certificate_is_plain_json_in_any_layout(run, tmp_path, indent, encoding):
    run("solve ring.edges --certificate proof.json")
    content = json.loads((tmp_path / "proof.json").read_text())
    (tmp_path / "copy.json").write_text(json.dumps(content, indent=indent), encoding)
    assert run("verify ring.edges copy.json --require-optimal")[0] == 0


def test_a_file_that_is_cut_short_anywhere_fails_with_one_message(run, tmp_path):
    run("solve ring.edges --certificate proof.json")
    whole = (tmp_path / "proof.json").read_bytes()
    for end in (*range(0, len(whole) - 2, 23), len(whole) - 3):
        (tmp_path / "proof.json").write_bytes(whole[:end])
        status, text = run("verify ring.edges proof.json")
        assert status == 1 and text.startswith("Error: ") and text.count("\n") == 1


def test_a_certificate_that_cannot_be_written_does_not_cost_the_order(run, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with warnings.catch_warnings(action="always"):
        status, text = run("solve ring.edges --certificate proof.json")
    assert status == 1 and "proof.json was not written: No space left" in text and "optimal" in text
    assert "cost:        2" in text and "ranking" in text
    assert not (tmp_path / "proof.json").exists()


def test_a_batch_writes_a_folder_of_certificates_and_resumes(run, tmp_path):
    names = ("ring.edges", "deep/ring.edges")
    (tmp_path / "in/deep").mkdir(parents=True)
    for name, weight in zip(names, (2, 5), strict=True):
        (tmp_path / "in" / name).write_text(f"a b 9\nb c {weight}\nc a 9\n")
    command = "solve in --certificate proofs -o results.jsonl -j 1"
    assert run(command)[0] == 0
    (tmp_path / "proofs/ring.edges.json").unlink()
    for scratch, name in ((".fasrank-killed", "ring.edges.json"), (".fasrank-other", "other.json")):
        (tmp_path / "proofs" / scratch).mkdir()
        (tmp_path / "proofs" / scratch / name).write_text("{")
    assert "results of 1 of the 2 files" in run(command)[1]
    assert [path.name for path in tmp_path.glob("proofs/.*")] == [".fasrank-other"]
    status, text = run("verify in proofs --require-optimal")
    assert status == 0 and "deep/ring.edges: cost 5, verified optimal" in text and "2 verified optimal." in text

    (tmp_path / "in/new.edges").write_text("a b 1\n")
    (tmp_path / "in/ring.edges").write_text("a b 9\nb c 1\nc a 9\n")
    status, text = run("verify in proofs")
    assert status == 1 and "2 failed, 1 verified optimal." in text
    assert "new.edges.json: No such file" in text and "ring.edges: The certificate fails" in text
    assert "Name an instance and its certificate" in run("verify in/ring.edges proofs")[1]


@pytest.mark.parametrize(("name", "message"), [("ring.edges", "is not a certificate"), ("none.json", "none.json")])
def test_a_file_that_is_no_certificate_is_named(run, name, message):
    status, text = run(f"verify ring.edges {name}")
    assert status == 1
    assert message in text
