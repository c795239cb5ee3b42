"""Solve many instance files, and go on after a kill from where the last run stopped."""

import logging
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any

from fasrank.batch.certificates import certificate_paths, is_certified, receive, remove_half_written
from fasrank.batch.files import instance_files
from fasrank.batch.fingerprint import fingerprint
from fasrank.batch.rows import Settings, Task, error_row, rechecked, solve_file
from fasrank.io.reading import Reading
from fasrank.io.results import ResultsFile
from fasrank.io.row_files import Row
from fasrank.ordering.backends import checked_name
from fasrank.ordering.problem.checks import check_settings
from fasrank.ordering.rivals.naming import backend_named
from fasrank.system.atomic import PathLike, check_output
from fasrank.system.cores import cores
from fasrank.system.errors import describe
from fasrank.system.progress import progress_bar

logger = logging.getLogger("fasrank")


class BatchInterrupted(KeyboardInterrupt):
    """Raised on Ctrl-C. ``results`` holds the rows so far, with the best orders of the files that were running."""

    def __init__(self, results: list[Row]) -> None:
        super().__init__()
        self.results = results


def solve_many(
    paths: PathLike | Iterable[PathLike],
    backend: Any = "auto",
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    output: PathLike | None = None,
    scheduler: str | None = None,
    format: str | None = None,
    unweighted: bool = False,
    items: Any = None,
    weight: Any = None,
    winner: Any = None,
    scores: Any = None,
    draw: Any = None,
    omitted: str | None = None,
    options: Mapping[str, Any] | None = None,
    progress: bool = False,
    certificate: PathLike | None = None,
    callback: Callable[[Row], None] | None = None,
    before: Iterable[tuple[Any, Any]] | None = None,
    initial_order: Iterable[Any] | None = None,
    on_solution: Callable[[Any], None] | None = None,
    resume: bool = True,
) -> list[Row]:
    """Solve instance files side by side, and return one row for each, in the order given.

    A bad file or a crashed worker gives a row with the status "error", and the rest finish.

    Parameters
    ----------
    paths : path-like or iterable of path-like
        Files, and folders to search.
    backend, time_limit, seed, options
        As for `fasrank.solve`, for each file. As text, a backend may also be ``module:name``, ``file.py:name`` or
        the command of an `Executable`.
    n_jobs : int, optional
        Worker processes, each on one core; by default, one for each core. A lone file is solved in this process,
        with this many threads.
    output : path-like, optional
        A JSON Lines file that gains each row as it finishes. Rows that it already holds for the same content and
        settings are returned without solving again.
    scheduler : str, optional
        The address of a Dask scheduler. Its workers are sent the files' bytes.
    format, unweighted, items, weight, winner, scores, draw, omitted
        As for `fasrank.read_instance`.
    progress : bool
        Show progress on standard error.
    certificate : path-like, optional
        A folder that gets a certificate for each file, or the name for a lone file's. If one cannot be written, its
        row is kept, with a warning and the key ``certificate_error``.
    callback : callable, optional
        Called with each row, in the order given, as soon as it and those before it are known.
    before, initial_order
        As for `fasrank.solve`, for each file, but always by label, and matched as text.
    on_solution : callable, optional
        Called with the `Solution` of a lone file that is solved on this machine.
    resume : bool
        If False, files are solved again though ``output`` has their rows.

    Returns
    -------
    list of dict
        With the keys ``file``, ``status``, ``cost``, ``lower_bound``, ``ranking`` and the others of a results file.

    Raises
    ------
    BatchInterrupted
        On Ctrl-C; it is a ``KeyboardInterrupt`` with the rows so far in ``.results``.
    """
    named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    files = instance_files(named, output)
    options = dict(options or {}) | ({"certificate": True} if certificate else {})
    backend = backend_named(backend) if isinstance(backend, str) else backend
    checked_name(backend, options)
    check_settings(time_limit, seed)
    n_jobs = cores(n_jobs)
    limit = None if time_limit in (None, float("inf")) else float(time_limit)
    columns = {"items": items, "weight": weight, "winner": winner, "scores": scores, "draw": draw}
    reading = Reading.checked(format, unweighted, omitted, **columns)
    own = None if isinstance(backend, str) else fingerprint(backend)
    pairs = tuple((str(first), str(second)) for first, second in (() if before is None else before))
    initial = None if initial_order is None else tuple(map(str, initial_order))
    settings = Settings(backend, limit, int(seed), options, reading, own, pairs, initial)
    by_name = set(named)
    tasks = [Task(file, path, settings, file in by_name, remote=scheduler is not None) for path, file in files.items()]
    alone = len(tasks) == 1 and scheduler is None
    if output:
        check_output(output, files.values())
    if certificate:
        places = certificate_paths(certificate, named, files, output)
        tasks = [task._replace(certificate=place) for task, place in zip(tasks, places, strict=True)]

    rows = _InOrder(callback)
    try:
        with ExitStack() as stack:
            results = stack.enter_context(closing(ResultsFile(output))) if output else None
            if certificate:  # only now that no other run has these results
                remove_half_written(places)
            if results and resume and not (certificate and alone):
                _resume(tasks, results, rows)
            waiting = {k: task for k, task in enumerate(tasks) if k not in rows.known}
            show = stack.enter_context(progress_bar(progress and not alone))
            show("Solving", len(rows.known), len(tasks))
            solved = (
                _solve_here(waiting, n_jobs, progress, on_solution)
                if alone or not waiting
                else _solve_on_workers(waiting, n_jobs, scheduler)
            )
            for k, row in stack.enter_context(closing(solved)):
                if results:
                    results.append(row)
                rows.add(k, row)
                show("Solving", len(rows.known), len(tasks))
                if "certificate_error" in row:
                    warnings.warn(row["certificate_error"], stacklevel=2)
    except KeyboardInterrupt:
        raise BatchInterrupted(rows.finish()) from None
    return rows.finish()


class _InOrder:
    """Collects rows as they finish, and hands them to the callback in the order of their files."""

    def __init__(self, callback: Callable[[Row], None] | None) -> None:
        self.known: dict[int, Row] = {}
        self._callback = callback or (lambda row: None)
        self._next = 0

    def add(self, index: int, row: Row) -> None:
        self.known[index] = row
        while self._next in self.known:
            self._next += 1
            self._callback(self.known[self._next - 1])

    def finish(self) -> list[Row]:
        rows = [row for _, row in sorted(self.known.items())]
        for row in rows[self._next :]:
            self._callback(row)
        return rows


def _resume(tasks: list[Task], results: ResultsFile, rows: _InOrder) -> None:
    for k, task in enumerate(tasks):
        row = results.finished(task.file, task.path, task.settings.to_dict())
        done = row and (task.certificate is None or is_certified(row, task.certificate))
        if row and done and (row := rechecked(task, row)):
            rows.add(k, row | {"file": task.file})
    if held := sum(row["status"] != "error" for row in rows.known.values()):
        logger.info("%s already holds the results of %d of the %d files.", results.path, held, len(tasks))


def _solve_here(
    tasks: dict[int, Task], n_jobs: int, progress: bool, on_solution: Callable[[Any], None] | None
) -> Generator[tuple[int, Row], None, None]:
    for k, task in tasks.items():
        row = solve_file(task, n_jobs, progress, on_solution)
        yield k, row
        if row.get("interrupted"):
            raise KeyboardInterrupt


def _solve_on_workers(
    tasks: dict[int, Task], n_jobs: int, scheduler: str | None
) -> Generator[tuple[int, Row], None, None]:
    from fasrank.batch.tasks import map_tasks
    from fasrank.system.worker import WorkerError

    sent: list[int] = []
    unreadable: list[tuple[int, Row]] = []

    def to_send() -> Iterator[Task]:
        for k, task in tasks.items():
            try:
                travels = scheduler is not None or not os.path.isfile(task.path)  # a pipe is open only here
                task = task._replace(data=task.load()) if travels else task
            except (OSError, ValueError, MemoryError) as error:
                unreadable.append((k, error_row(task, describe(error))))
            else:
                sent.append(k)
                yield task

    with closing(map_tasks(solve_file, to_send(), n_jobs, scheduler)) as results:
        for index, result in results:
            k = sent[index]
            yield k, error_row(tasks[k], result.message) if isinstance(result, WorkerError) else receive(result)
            while unreadable:
                yield unreadable.pop()
    yield from unreadable
