"""A bar on standard error for work that comes in stages."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Show = Callable[[str, int, int | None], None]  # with no total, only the stage and the time are shown


@contextmanager
def progress_bar(wanted: bool | None = None) -> Iterator[Show]:
    """Yield ``show(stage, done, total)``. By default the bar is drawn only if standard error is a terminal."""
    if not (sys.stderr.isatty() if wanted is None else wanted):
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeElapsedColumn

    count = TaskProgressColumn("{task.completed}/{task.total}")
    columns = SpinnerColumn(), "{task.description}", BarColumn(), count, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
