import json
import os
import shutil
import signal
from types import SimpleNamespace

import psutil
import pytest

from fasrank import read_instance, solve_many
from fasrank.batch import solving
from fasrank.batch.files import instance_files
from fasrank.io.results import ResultsFile


@pytest.fixture
def solved(monkeypatch):
    """Solve in this process, and list the names of the files that were solved."""
    names = []

    def here(tasks, n_jobs, scheduler):
        names.extend(os.path.basename(task.file) for task in tasks.values())
        return solving._solve_here(tasks, 1, False, None)

    monkeypatch.setattr(solving, "_solve_on_workers", here)
    return names


def test_a_run_killed_twice_loses_and_doubles_nothing(batch):
    batch.add_easy(300)
    for reached in (1, 100):
        run = batch.start("--backend", "dp", "--jobs", "1")
        batch.wait_until(
            lambda reached=reached: batch.output.exists() and batch.output.read_bytes().count(b"\n") >= reached
        )
        workers = psutil.Process(run.pid).children()
        run.kill()
        run.communicate(timeout=30)  # the workers hold the same pipes, so this waits for them too
        assert workers
    before = batch.rows()
    solve_many(batch.folder, "dp", n_jobs=1, output=batch.output)
    assert batch.costs() == batch.optima and batch.rows()[: len(before)] == before


def test_ctrl_c_writes_the_best_order_so_far(batch):
    batch.add_easy(1)
    batch.add_hard("hard.npy")
    batch.add_hard("never.npy")
    run = batch.start("--backend", "metaheuristic", "--time-limit", "600", "--jobs", "1")
    batch.wait_until(batch.rows)
    worker = psutil.Process(run.pid).children()[0]  # its guard comes second
    busy = worker.cpu_times().user + 0.5
    batch.wait_until(lambda: worker.cpu_times().user > busy)
    run.send_signal(signal.SIGINT)
    table, messages = run.communicate(timeout=60)
    easy, hard = batch.rows()
    assert run.returncode == 130 and "Traceback" not in messages and "(interrupted)" in table
    assert hard["interrupted"] and not easy["interrupted"]
    assert read_instance(hard["file"]).cost(hard["ranking"]) == hard["cost"]


def test_a_bad_file_and_a_crash_are_one_error_row_each(batch):
    batch.add_easy(2)
    batch.add_hard("000-crashes.npy")
    (batch.folder / "bad.txt").write_text("3\n1 2")

    def order_or_crash(tournament, *, time_limit, seed):
        return os._exit(9) if tournament.n > 100 else range(tournament.n)

    seen = []
    backend = SimpleNamespace(name="mine", solve=order_or_crash)
    rows = solve_many([batch.folder, "absent"], backend, n_jobs=1, output=batch.output, callback=seen.append)
    assert [row["status"] == "error" for row in rows] == [True, False, False, True, True]
    assert "exit status 9" in rows[0]["error"] and "bad.txt: line 2" in rows[3]["error"]
    assert seen == rows and sorted(map(json.dumps, batch.rows())) == sorted(map(json.dumps, rows))


def test_only_changed_failed_and_interrupted_files_are_solved_again(batch, solved):
    batch.add_easy(4)
    (bad := batch.folder / "bad.txt").write_text("3\n1 2")
    solve_many(batch.folder, "dp", output=batch.output)
    batch.output.write_text(batch.output.read_text().replace('"interrupted": false', '"interrupted": true', 1))
    shutil.copy(batch.folder / "003.lolib", batch.folder / "001.lolib")
    os.utime(batch.folder / "002.lolib")
    solved.clear()
    solve_many(f"{batch.folder}/.", "dp", output=batch.output)
    assert solved == ["000.lolib", "001.lolib", bad.name]
    rows = {os.path.basename(row["file"]): row for row in batch.rows()}
    assert len(batch.rows()) == 5 and rows["001.lolib"]["cost"] == rows["003.lolib"]["cost"]


@pytest.mark.parametrize("change", [{"seed": 1}, {"time_limit": 9}, {"unweighted": True}, {"backend": "borda"}])
def test_other_settings_are_solved_again_and_keep_the_earlier_rows(batch, solved, change):
    batch.add_easy(2)
    for settings in ({}, change, {}, change):
        solve_many(batch.folder, **{"backend": "dp"} | settings, output=batch.output)
    assert len(solved) == len(batch.rows()) == 4


def test_a_results_file_cut_at_any_byte_resumes(batch, solved):
    batch.add_easy(2)
    solve_many(batch.folder, "dp", output=batch.output)
    whole = batch.output.read_bytes()
    first = whole.index(b"\n")
    for size in [*range(12), first - 1, first, first + 1, first + 2, len(whole) - 2, len(whole) - 1]:
        batch.output.write_bytes(whole[:size])
        solved.clear()
        solve_many(batch.folder, "dp", output=batch.output)
        assert batch.costs() == batch.optima
        assert len(solved) == (size < first) + (size < len(whole) - 1)


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n"])
def test_other_line_ends_lose_no_row(batch, solved, line_end):
    batch.add_easy(2)
    rows = solve_many(batch.folder, "dp", output=batch.output)
    batch.output.write_bytes(batch.output.read_bytes().replace(b"\n", line_end))
    assert solve_many(batch.folder, "dp", output=batch.output) == rows and len(solved) == 2


def test_a_folder_moved_with_its_results_resumes(batch, solved, tmp_path, monkeypatch):
    batch.add_easy(2)
    monkeypatch.chdir(batch.folder)
    solve_many(".", "dp", output="out")
    monkeypatch.chdir(batch.folder.rename(tmp_path / "moved"))
    assert len(solve_many(".", "dp", output="out")) == len(solved) == 2


def test_rows_of_version_1_are_read(tmp_path):
    (tmp_path / "g").write_text("a b")
    settings = {"backend": "auto", "time_limit": None, "seed": 0, "options": {}, "format": None, "unweighted": False}
    row = {
        "file": str(tmp_path / "g"),
        "status": "optimal",
        "ranking": ["as", "stored"],
        "sha256": "c8687a08aa5d6ed2044328fa6a697ab8e96dc34291e8c2034ae8c38e6fcc6d65",
        "path": "elsewhere",
        "settings": settings,
        "fasrank": "0.1.0",
        "version": 1,
    }
    (tmp_path / "out").write_text(json.dumps(row) + "\n")
    assert solve_many(tmp_path / "g", output=tmp_path / "out") == [row]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my notes", "not a results file"),
        ('{"file": "x", "status": "ok"}', "not a results file"),
        ('{"other": 1}\n{"oth', "not a results file"),
        ('{\n  "file": "x"\n}', "not a results file"),
        ('{"fasrank": "9.0", "version": 2}\n', "a later fasrank"),
    ],
)
def test_another_kind_of_file_is_left_alone(batch, content, message):
    batch.add_easy(1)
    batch.output.write_text(content)
    with pytest.raises(ValueError, match=message):
        solve_many(batch.folder, output=batch.output)
    assert batch.output.read_text() == content


def test_two_runs_cannot_share_a_results_file(batch):
    batch.add_easy(1)
    first = ResultsFile(batch.output)
    with pytest.raises(ValueError, match="Another run is writing"):
        solve_many(batch.folder, output=batch.output)
    first.close()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"backend": "best"}, "no backend named"),
        ({"time_limit": -1}, "time limit"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"format": "pajek"}, "no format named"),
        ({"certificate": "proof.json"}, "for one file"),
    ],
)
def test_bad_settings_are_refused_before_any_work(batch, settings, message):
    batch.add_easy(2)
    with pytest.raises(ValueError, match=message):
        solve_many(batch.folder, output=batch.output, **settings)
    assert not batch.output.exists()


def test_a_folder_search_lists_each_instance_once(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b", "sub/a.01", "README.txt", ".hidden", "old.jsonl", "out"):
        (tmp_path / name).touch()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    files = instance_files([tmp_path, tmp_path / "sub/../b"], output=tmp_path / "out")
    assert list(files.values()) == [str(tmp_path / "b"), str(tmp_path / "sub/a.01")]


class Straight:
    def __init__(self, step):
        self.step = step

    def solve(self, tournament, *, time_limit, seed):
        return list(range(tournament.n))[:: self.step]


def test_resuming_compares_a_users_backend(batch, solved):
    batch.add_easy(2)
    for step, total in ((1, 2), (1, 2), (-1, 4)):
        solve_many(batch.folder, Straight(step), output=batch.output)
        assert len(solved) == total


def test_resuming_compares_the_options_for_reading(batch, solved):
    for name in "ab":
        (batch.folder / name).write_text("home,away\nx,y\n")
    for items, first, total in (("home,away", "x", 2), (["home", "away"], "x", 2), ("away,home", "y", 4)):
        rows = solve_many(batch.folder, output=batch.output, items=items)
        assert (rows[0]["ranking"][0], len(solved)) == (first, total)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_in_a_folder_gets_an_error_row(batch):
    batch.add_easy(1)
    os.mkfifo(batch.folder / "pipe")
    solved, pipe = solve_many(batch.folder, n_jobs=1)
    assert solved["status"] == "optimal" and "is a pipe" in pipe["error"]
