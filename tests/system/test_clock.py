"""Time here passes only when a test says so, and compiling is the lock and the event that Numba's compiler uses."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from contextvars import Context
from types import SimpleNamespace

import numba
import pytest
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from fasrank.system import clock
from fasrank.system.threads import map_in_threads

OURS, THEIRS = "fasrank.kernels", "their.kernels"


@pytest.fixture
def wall(monkeypatch):
    wall = SimpleNamespace(time=0)
    monkeypatch.setattr(clock, "perf_counter", lambda: wall.time)
    monkeypatch.setattr(clock, "_OTHER_CODE", clock._Stopwatch())
    monkeypatch.setattr(clock._COMPILES, "_notice_given", True)
    return wall


@contextmanager
def compiling(module):
    dispatcher = SimpleNamespace(py_func=SimpleNamespace(__module__=module))
    with global_compiler_lock, event.trigger_event("numba:compile", data={"dispatcher": dispatcher}):
        yield


def counted(call):
    """Return the seconds that a call's clock shows for it."""

    def timed():
        began = clock.start(timed=False)
        call()
        return clock.now() - began

    return Context().run(timed)


def compile_for(wall, seconds, module):
    with compiling(module), compiling("numba.np.arraymath"):
        wall.time += seconds


def test_only_our_own_kernels_stop_the_clock(wall):
    def call():
        wall.time += 1
        compile_for(wall, 10, OURS)
        with global_compiler_lock:  # as when a kernel is loaded from the cache
            wall.time += 100
        compile_for(wall, 1000, THEIRS)

    assert counted(call) == 1001


@pytest.mark.parametrize("module", [OURS, THEIRS])
def test_an_unrelated_thread_does_not_stop_the_clock(wall, module):
    def call():
        thread = threading.Thread(target=Context().run, args=[counted, lambda: compile_for(wall, 10, module)])
        thread.start()
        thread.join()

    assert counted(call) == 10


def test_the_threads_of_a_call_share_its_clock(wall):
    def call():
        compile_for(wall, 1, OURS)
        assert set(map_in_threads(lambda _: compile_for(wall, 10, OURS) or clock.now(), [1, 2], 2)) == {0}

    assert counted(call) == 0


@pytest.mark.parametrize(("module", "seconds"), [(OURS, 0), (THEIRS, 10)])
def test_waiting_for_the_compiler_counts_unless_it_has_one_of_our_kernels(wall, module, seconds):
    held, wanted = threading.Event(), threading.Event()

    def hold():
        with compiling(module):
            held.set()
            wanted.wait()
            wall.time += 10

    def call():
        threading.Thread(target=Context().run, args=[hold]).start()
        held.wait()
        event.start_event("numba:compiler_lock")  # what the lock says before it waits
        wanted.set()
        compile_for(wall, 100, OURS)
        event.end_event("numba:compiler_lock")

    assert counted(call) == seconds


@pytest.mark.parametrize(("module", "stops"), [(OURS, True), (THEIRS, False)])
def test_numba_tells_whose_kernel_it_compiles(wall, module, stops):
    def slow_to_type():
        """Stands for any function that a kernel calls."""

    @numba.extending.overload(slow_to_type)
    def implement():
        wall.time += 1
        return lambda: None

    def kernel():
        slow_to_type()

    kernel.__module__ = module
    assert counted(numba.njit(kernel)) == (0 if stops else wall.time) and wall.time > 0


def test_a_pause_that_never_ended_does_not_stop_the_next_call(wall):
    def call():
        event.start_event("numba:compiler_lock")
        wall.time += 10
        clock.start(timed=False)
        wall.time += 1

    assert counted(call) == 1


def test_a_timed_first_call_says_that_it_is_compiling(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = "import fasrank; fasrank.solve([[0, 1], [0, 0]], 'borda', time_limit=1)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stderr.count("Compiling") == 1
