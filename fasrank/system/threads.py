"""Independent tasks on threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_in_threads(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    n_jobs: int,
    ahead: int | None = None,
    on_abort: Callable[[], None] | None = None,
) -> Generator[Result, None, None]:
    """Yield the results in the order of the tasks. On an error or Ctrl-C, tasks that have not begun are dropped.

    Parameters
    ----------
    function : callable
    tasks : iterable
    n_jobs : int
        Threads. With 1, the tasks run in the caller's.
    ahead : int, optional
        How many tasks are drawn before the first result is yielded; then one is drawn for each result. So tasks that
        are made from earlier results come out the same for any ``n_jobs``. By default all are drawn at once.
    on_abort : callable, optional
        Called on an error or Ctrl-C, before the running tasks are waited for, so that it can tell them to end.
    """
    threaded = n_jobs > 1 and not (isinstance(tasks, Sized) and len(tasks) < 2)
    waiting: deque[Callable[[], Result]] = deque()
    with ThreadPoolExecutor(n_jobs) as pool:  # it starts no thread until a task is submitted
        try:
            for task in tasks:
                if threaded:  # in the caller's context, which holds its clock
                    waiting.append(pool.submit(copy_context().run, function, task).result)
                else:
                    waiting.append(partial(function, task))
                if len(waiting) == ahead:
                    yield waiting.popleft()()
            while waiting:
                yield waiting.popleft()()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            if on_abort is not None:
                on_abort()
            raise
