"""A solver that is a program of its own: arcs go to its standard input, and its order is read from its output."""

import os
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from fasrank.ordering.rivals.answers import Answer
from fasrank.system.digest import file_sha256

if TYPE_CHECKING:
    from fasrank.ordering.problem.tournament import Tournament

_GRACE_SECONDS = 0.3  # between SIGTERM and SIGKILL, for a program to print its best order
_SHOWN = 200  # characters of a program's output, in a message


class Executable:
    """A backend that runs a program, once for each problem.

    The program reads ``n m`` and then m lines ``from to weight``, with items numbered from 0. It prints
    ``order 2 0 1 ...`` and, if it has them, ``bound NUMBER`` and ``optimal``. The environment gives it
    ``FASRANK_SEED`` and, if there is a limit, ``FASRANK_TIME_LIMIT``; at the limit it gets SIGTERM.

    Parameters
    ----------
    command : str, path-like or sequence of str
        The program and its arguments. Text is split into words as a shell would, but no shell is run.
    """

    def __init__(self, command: str | os.PathLike[str] | Sequence[str]) -> None:
        if isinstance(command, os.PathLike) or (isinstance(command, str) and os.path.isfile(command)):
            command = [os.path.join(os.curdir, command)]
        words = shlex.split(command) if isinstance(command, str) else list(map(os.fspath, command))
        if not words or (program := shutil.which(words[0])) is None:
            raise ValueError(
                f"There is no program to run in {shlex.join(words)!r}. Check the path, and make the file executable "
                "or put its interpreter in front, as in 'python mine.py'."
            )
        self.name = shlex.join([os.path.basename(words[0]), *words[1:]])
        self.command = [os.path.abspath(program), *words[1:]]
        self._digests = list(map(file_sha256, self.command))  # so that a resumed run notices a new build

    def solve(self, tournament: "Tournament", *, time_limit: float | None, seed: int) -> Answer:
        """Run the program.

        Parameters
        ----------
        tournament : Tournament
        time_limit : float or None
        seed : int

        Returns
        -------
        Answer
            The last order and the last bound that it printed.
        """
        environment = {name: value for name, value in os.environ.items() if name != "FASRANK_TIME_LIMIT"}
        environment["FASRANK_SEED"] = str(seed)
        if time_limit is not None:
            environment["FASRANK_TIME_LIMIT"] = f"{time_limit:.3f}"
        tail, head, weight = (column.tolist() for column in tournament.arcs())
        # Files, unlike pipes, let the program read and write in any order, and outlast its children.
        with _scratch() as given, _scratch() as output, _scratch() as errors:
            given.write(f"{tournament.n} {len(tail)}\n")
            given.writelines(map("{} {} {}\n".format, tail, head, weight))
            given.seek(0)
            process = subprocess.Popen(self.command, stdin=given, stdout=output, stderr=errors, env=environment)
            stopped = _wait(process, time_limit)
            if process.returncode and not stopped:
                errors.seek(0)
                last = " ".join(errors.read().split())[-_SHOWN:]
                raise ValueError(f"The solver {self.name} ended with exit status {process.returncode}. {last}".strip())
            output.seek(0)
            return self._answer(output, stopped, cut_short=bool(process.returncode))

    def _answer(self, output: IO[str], stopped: bool, cut_short: bool) -> Answer:
        answer = Answer(None)
        for line in output:
            if cut_short and not line.endswith("\n"):
                break
            try:
                match line.lower().split():
                    case ["order", *items]:
                        answer = answer._replace(order=list(map(int, items)))
                    case ["bound", number]:
                        answer = answer._replace(lower_bound=int(number) if number.isdecimal() else float(number))
                    case ["optimal"]:
                        answer = answer._replace(optimal=True)
            except ValueError:
                raise ValueError(f"The solver {self.name} printed {line[:_SHOWN]!r}, where numbers are due.") from None
        if answer.order is None and not stopped:
            raise ValueError(f"The solver {self.name} printed no order. It must print a line such as 'order 2 0 1'.")
        return answer


def _scratch() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


def _wait(process: subprocess.Popen, time_limit: float | None) -> bool:
    """Wait for a program, and say whether it had to be stopped. What it has started is stopped with it.

    It stays in this process's group, so that whatever kills a worker kills it too.
    """
    waiter = threading.Thread(target=process.wait, daemon=True)  # `wait(timeout)` polls, which would blur its time
    waiter.start()
    try:
        waiter.join(None if time_limit is None else min(time_limit, threading.TIMEOUT_MAX))
        return process.returncode is None
    finally:
        if process.returncode is None:
            _stop(process, waiter)
        process.wait()


def _stop(process: subprocess.Popen, waiter: threading.Thread) -> None:
    """Send SIGTERM to a program and to the busiest process below it, a little later to the others, and then SIGKILL.

    In a wrapper such as ``solver | sed ...``, the others must live to pass on what the solver prints as it stops.
    """
    import psutil

    def busy_seconds(member: psutil.Process) -> float:
        with suppress(psutil.Error):
            return member.cpu_times().user
        return 0.0

    def send(members: list[psutil.Process], action: Callable[[psutil.Process], None]) -> None:
        for member in members:
            with suppress(psutil.NoSuchProcess):
                action(member)

    try:
        root = psutil.Process(process.pid)
        below = sorted(root.children(recursive=True), key=busy_seconds, reverse=True)
    except psutil.NoSuchProcess:
        return
    until = time.monotonic() + _GRACE_SECONDS
    for members in ([root, *below[:1]], below[1:]):
        send(members, psutil.Process.terminate)
        psutil.wait_procs(below, _GRACE_SECONDS / 2)
    waiter.join(until - time.monotonic())
    send([root, *below], psutil.Process.kill)
