"""The program that clears up after a worker process whose caller has died.

It waits for its standard input to close, which happens however the caller ends. It is a process of its own because a
thread in the worker cannot run while a solver holds Python's lock. It imports nothing of the package, to start at once.
"""

import os
import signal
import sys
import time
from contextlib import suppress

_REMOVAL_TRIES, _REMOVAL_PAUSE = 100, 0.01  # a process that is being killed may still add a file


def kill_group(pid: int) -> None:
    """Kill a worker process, and the processes that it started."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def remove_folder(folder: str) -> None:
    """Remove a worker's temporary folder, if it is there."""
    import shutil

    for _ in range(_REMOVAL_TRIES):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return
        time.sleep(_REMOVAL_PAUSE)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a job scheduler sends it to every process at once
    sys.stdin.buffer.read()
    kill_group(int(sys.argv[1]))
    remove_folder(sys.argv[2])
