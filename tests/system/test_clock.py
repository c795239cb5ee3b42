import subprocess
import sys

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from fasrank.system import clock


def test_the_clock_stands_still_while_the_compiler_is_held():
    with global_compiler_lock:
        first = clock.now()
        with global_compiler_lock:
            sum(range(10_000))
        assert clock.now() == first
    sum(range(10_000))
    assert clock.now() > first


def test_a_pause_that_never_ended_does_not_stop_the_next_call():
    event.start_event("numba:compiler_lock")
    began = clock.start(timed=False)
    sum(range(10_000))
    assert clock.now() > began


def test_a_timed_first_call_says_that_it_is_compiling(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = "import fasrank; fasrank.solve([[0, 1], [0, 0]], 'borda', time_limit=1)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stderr.count("Compiling") == 1
