import json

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


def test_a_proof_by_dp_is_reported_as_not_checked(run):
    run("solve ring.edges --backend dp --certificate proof.json")
    status, text = run("verify ring.edges proof.json")
    assert status == 0
    assert "not checked: the solver's proof" in text
    assert "optimal" not in text


def test_the_solvers_own_word_verifies_nothing(run, tmp_path):
    run("solve ring.edges --backend greedy --certificate proof.json")
    certificate = json.loads((tmp_path / "proof.json").read_text())
    certificate["solver"].update(status="optimal", lower_bound=2)
    (tmp_path / "proof.json").write_text(json.dumps(certificate))
    assert "verified optimal" not in run("verify ring.edges proof.json")[1]


@pytest.mark.parametrize(("name", "message"), [("ring.edges", "is not a certificate"), ("none.json", "none.json")])
def test_a_file_that_is_no_certificate_is_named(run, name, message):
    status, text = run(f"verify ring.edges {name}")
    assert status == 1
    assert message in text
