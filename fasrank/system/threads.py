"""Independent tasks on threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_in_threads(function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int) -> Iterator[Result]:
    """Yield the results in the order of the tasks. On an error or Ctrl-C, tasks that have not begun are dropped."""
    if n_jobs == 1 or len(tasks) < 2:
        yield from map(function, tasks)
        return
    with ThreadPoolExecutor(n_jobs) as pool:
        yield from pool.map(function, tasks)
