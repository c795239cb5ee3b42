import threading
from contextvars import ContextVar

import pytest

from fasrank.system.threads import map_in_threads


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_tasks_made_from_results_do_not_depend_on_the_threads(n_jobs):
    results = []
    tasks = (len(results) for _ in range(6))
    for result in map_in_threads(str, tasks, n_jobs, ahead=3):
        results.append(result)
    assert results == ["0", "0", "0", "1", "2", "3"]


def test_tasks_see_the_context_of_their_caller():
    variable = ContextVar("variable", default="unset")
    variable.set("set")
    assert list(map_in_threads(lambda _: variable.get(), range(3), 2)) == ["set"] * 3


def test_a_caller_that_leaves_ends_the_running_tasks_and_drops_the_rest():
    aborted, ended = threading.Event(), []

    def work(task):
        ended.append(task == 0 or aborted.wait(30))

    before = threading.active_count()
    results = map_in_threads(work, range(100), 2, on_abort=aborted.set)
    next(results)
    results.close()
    assert all(ended) and len(ended) <= 3
    assert threading.active_count() == before
