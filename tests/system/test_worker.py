import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from fasrank.system.options import option, spelt_for
from fasrank.system.worker import CallInterrupted, Worker, WorkerError, WorkerPool
from fasrank.system.worker_main import report

# Two workers, one inside the other. The inner one starts a program, writes a file and then holds Python's lock.
CALLER = """
import ctypes, os, subprocess, sys, tempfile, time
from fasrank.system.worker import Worker
from fasrank.system.worker_main import report

def inner():
    subprocess.Popen(["sleep", "60"])
    tempfile.mkstemp()
    report(None)
    ctypes.PyDLL(None).sleep(60)

def outer():
    for value in Worker().stream(inner):
        report(value)

for _ in Worker().stream(outer):
    fork = os.fork()
    if not fork:
        time.sleep(60)
        os._exit(0)
    print(fork, flush=True)
"""


@pytest.fixture(scope="module")
def pool():
    with closing(WorkerPool()) as pool:
        yield pool


def alive(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                yield process


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def test_reports_come_before_the_result(pool):
    with pool.borrowed() as worker:
        assert list(worker.stream(lambda: report(1) or report(None) or "result")) == [1, None, "result"]


@pytest.mark.parametrize(("call", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (sys.exit, "SystemExit")])
def test_an_error_spares_the_process(pool, call, cause):
    before = pool.run(os.getpid)
    with pytest.raises(WorkerError, match=cause):
        pool.run(call)
    assert pool.run(os.getpid) == before


def test_a_crash_is_seen_even_while_a_fork_holds_the_pipe(pool):
    with pytest.raises(WorkerError, match="exit status 4"):
        pool.run(lambda: os._exit(4) if os.fork() else time.sleep(600))


def test_options_are_spelt_as_the_caller_spells_them(pool):
    with spelt_for(shell=True):
        assert pool.run(partial(option, "time_limit", 1)) == "--time-limit 1"
    assert pool.run(partial(option, "time_limit", 1)) == "time_limit=1"


def test_stopping_a_call_kills_its_programs_and_removes_its_files(pool):
    def call():
        report((subprocess.Popen(["sleep", "60"]).pid, tempfile.mkstemp()[1]))
        time.sleep(60)

    programs = []
    with pool.borrowed() as worker, pytest.raises(CallInterrupted):
        for pid, file in worker.stream(call, stop=lambda: bool(programs)):
            programs.append(psutil.Process(pid))
            assert (folder := Path(file).parent).exists()
    assert not folder.exists() and soon(lambda: not any(alive(programs)))


def test_a_process_that_is_still_starting_is_not_killed_by_a_stop():
    with closing(Worker()) as worker:
        with pytest.raises(CallInterrupted):
            next(worker.stream(os.getpid, stop=lambda: True))
        assert list(worker.stream(lambda: 7)) == [7]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_neither_uses_nor_ends_the_workers_of_its_parent(pool):
    before = pool.run(os.getpid)
    if not (fork := os.fork()):
        try:
            os._exit(pool.run(os.getpid) == before)
        finally:
            os._exit(2)
    assert os.waitpid(fork, 0)[1] == 0 and pool.run(os.getpid) == before


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda ending: ending.name)
def test_nothing_outlives_the_caller(tmp_path, ending):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", CALLER], stdout=subprocess.PIPE, env=environment) as caller:
        fork = psutil.Process(int(caller.stdout.readline()))
        try:
            started = set(psutil.Process(caller.pid).children(recursive=True)) - {fork}
            assert len(started) == 5 and any(tmp_path.iterdir())  # two workers, their guards and the program
            caller.send_signal(ending)
            assert soon(lambda: not any(alive(started))) and not any(tmp_path.iterdir())
        finally:
            caller.kill()
            fork.kill()
