"""Solve one file into one row of results."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import fasrank
from fasrank.io.results import VERSION, Row
from fasrank.io.source import load
from fasrank.ordering.backends import checked_name
from fasrank.system.errors import describe

if TYPE_CHECKING:
    from fasrank.ordering.solution import Solution


@dataclass(frozen=True)
class Settings:
    """Everything besides the file that decides a result."""

    backend: Any
    time_limit: float | None
    seed: int
    options: dict[str, Any]
    format: str | None
    unweighted: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the settings as a results file holds them."""
        options = {key: _plain(value) for key, value in self.options.items()}
        return vars(self) | {"backend": checked_name(self.backend, {}), "options": options}


class Task(NamedTuple):
    """A file to solve. `data` holds its bytes if the worker may not be able to open it."""

    file: str
    path: str
    settings: Settings
    data: bytes | None = None


def solve_file(
    task: Task, n_jobs: int | None = 1, progress: bool = False, on_solution: Callable[["Solution"], None] | None = None
) -> Row:
    """Return the row for one file: a result, the result so far after Ctrl-C, or an error."""
    from fasrank.io.instances import parse_instance

    settings, interrupted = task.settings, False
    try:
        data = load(task.file) if task.data is None else task.data
        digest = hashlib.sha256(data).hexdigest()
        tournament = parse_instance(data, task.file, settings.format, settings.unweighted)
        del data
        solution = fasrank.solve(
            tournament,
            settings.backend,
            settings.time_limit,
            settings.seed,
            n_jobs=n_jobs,
            progress=progress,
            options=settings.options,
        )
    except fasrank.Interrupted as interruption:
        solution, interrupted = interruption.solution, True
    except Exception as error:
        if os.environ.get("FASRANK_DEBUG"):
            raise
        return error_row(task, describe(error))
    if on_solution:
        on_solution(solution)
    figures = solution.to_dict()
    ranking = figures.pop("ranking")
    return _row(task, {"n": tournament.n, **figures, "interrupted": interrupted, "sha256": digest, "ranking": ranking})


def error_row(task: Task, message: str) -> Row:
    """Return the row for a file that could not be solved."""
    named = message if message.startswith(task.file) else f"{task.file}: {message}"
    return _row(task, {"status": "error", "error": named})


def _row(task: Task, fields: dict[str, Any]) -> Row:
    origin = {"path": task.path, "settings": task.settings.to_dict(), "fasrank": fasrank.__version__}
    return {"file": task.file, **fields, **origin, "version": VERSION}


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, str | int | float) else repr(value)
