"""Solve one file into one row of results."""

import hashlib
import json
import logging
import math
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import fasrank
from fasrank.batch.certificates import certify
from fasrank.io.reading import Reading
from fasrank.io.results import READER, VERSION
from fasrank.io.row_files import Row
from fasrank.io.source import load
from fasrank.ordering.backends import checked_name
from fasrank.system.errors import describe, raised_by_kernel_cache, wants_traceback
from fasrank.system.progress import progress_bar

if TYPE_CHECKING:
    from fasrank.ordering.solution import Solution


@dataclass(frozen=True)
class Settings:
    """Everything besides the file that decides a result."""

    backend: Any
    time_limit: float | None
    seed: int
    options: dict[str, Any]
    reading: Reading
    backend_sha256: str | None = None  # of the code and state of a user's own backend
    before: tuple[tuple[str, str], ...] = ()  # labels, as text
    initial_order: tuple[str, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the settings as a results file holds them."""
        options = {key: _plain(value) for key, value in self.options.items()}
        solving = {"backend": checked_name(self.backend, {}), "time_limit": self.time_limit, "seed": self.seed}
        own = {"backend_sha256": self.backend_sha256} if self.backend_sha256 else {}
        guides = {"before": sorted(self.before), "initial_order": self.initial_order}
        digests = {f"{name}_sha256": _digest(labels) for name, labels in guides.items() if labels}
        return solving | {"options": options} | self.reading.to_dict() | own | digests

    def guides(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        """Return ``before`` and ``initial_order`` for `solve`, in an instance's own labels."""
        if not self.before and self.initial_order is None:
            return {}
        from fasrank.io.guidance import label_of
        from fasrank.ordering.problem.labels import Labels

        label = label_of(labels)
        initial = None if self.initial_order is None else Labels(map(label, self.initial_order))
        if initial and (old := set(initial)) != (now := set(labels)):
            note = "Since the earlier ranking, %d items are new and %d are gone."
            logging.getLogger("fasrank").info(note, len(now - old), len(old - now))
        return {"before": [(label(first), label(second)) for first, second in self.before], "initial_order": initial}


class Task(NamedTuple):
    """A file to solve. `data` holds its bytes if the worker may not be able to open it."""

    file: str
    path: str
    settings: Settings
    named: bool = True  # by the user, and not found in a folder
    data: bytes | None = None
    certificate: str | None = None  # the path to write one to
    remote: bool = False  # solved on a cluster, where that path means nothing

    def load(self) -> bytes:
        """Return the file's bytes. A pipe that was only found in a folder may never be written to, so is refused."""
        if self.data is not None:
            return self.data
        if not self.named and os.path.exists(self.file) and not os.path.isfile(self.file):
            raise ValueError(f"{self.file} is a pipe or a device, not a regular file. To read it, name it on its own.")
        return load(self.file)


def solve_file(
    task: Task, n_jobs: int | None = 1, progress: bool = False, on_solution: Callable[["Solution"], None] | None = None
) -> Row:
    """Return the row for one file: a result, the result so far after Ctrl-C, or an error."""
    from fasrank.io.instances import parse_instance

    settings, interrupted = task.settings, False
    try:
        data = task.load()
        digest = hashlib.sha256(data).hexdigest()
        with progress_bar(progress) as show:
            show("Reading", 0, None)
            tournament = parse_instance(data, task.file, **vars(settings.reading))
        del data
        solution = fasrank.solve(
            tournament,
            settings.backend,
            settings.time_limit,
            settings.seed,
            n_jobs=n_jobs,
            progress=progress,
            options=settings.options,
            **settings.guides(tournament.labels),
        )
    except fasrank.Interrupted as interruption:
        solution, interrupted = interruption.solution, True
    except Exception as error:
        if wants_traceback():
            raise
        return error_row(task, describe(error), blame_file=not raised_by_kernel_cache(error))
    if on_solution:
        on_solution(solution)
    figures = solution.to_dict()
    ranking = figures.pop("ranking")
    row = _row(task, {"n": tournament.n, **figures, "interrupted": interrupted, "sha256": digest, "ranking": ranking})
    if task.certificate:
        certify(row, solution, task.certificate, task.remote)
    return row


def rechecked(task: Task, row: Row) -> Row | None:
    """Return a stored row if it still holds, an error if its file is now refused, and None if it must be solved again.

    Release 0.1.0 misread some files, so its rows are compared with the file as it is read now.
    """
    if row.get("reader") == READER:
        return row
    from fasrank.io.guidance import label_of
    from fasrank.io.instances import parse_instance
    from fasrank.ordering.problem.labels import Labels

    try:
        tournament = parse_instance(task.load(), task.file, **vars(task.settings.reading))
    except (OSError, ValueError, MemoryError) as error:
        return error_row(task, describe(error), blame_file=not raised_by_kernel_cache(error))
    if "cost" not in row:
        return row
    try:
        cost = tournament.cost(Labels(map(label_of(tournament.labels), row["ranking"])))
    except ValueError:  # the items are others
        return None
    return row if cost == row["cost"] or (isinstance(cost, float) and math.isclose(cost, row["cost"])) else None


def error_row(task: Task, message: str, blame_file: bool = True) -> Row:
    """Return the row for a file that could not be solved."""
    named = message if message.startswith(task.file) or not blame_file else f"{task.file}: {message}"
    return _row(task, {"status": "error", "error": named})


def _row(task: Task, fields: dict[str, Any]) -> Row:
    origin = {"path": task.path, "settings": task.settings.to_dict(), "fasrank": fasrank.__version__}
    return {"file": task.file, **fields, **origin, "reader": READER, "version": VERSION}


def _digest(labels: Any) -> str:
    return hashlib.sha256(json.dumps(labels).encode()).hexdigest()


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, str | int | float) else repr(value)
