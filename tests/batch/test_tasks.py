import logging
import os
import signal
import time

import psutil
import pytest

from fasrank.batch.tasks import map_tasks
from fasrank.system.cores import cores
from fasrank.system.worker import WorkerError


def run(jobs, **options):
    return [result for _, result in sorted(map_tasks(lambda job: job(), jobs, **options), key=lambda pair: pair[0])]


def test_each_kind_of_failure_hits_only_its_own_task():
    def exhaust_memory():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, -1))
        return bytearray(1 << 31)

    jobs = [
        lambda: time.sleep(0.3) or "slow",
        lambda: 1 / 0,
        lambda: os._exit(3),
        lambda: os.kill(os.getpid(), signal.SIGKILL),
        lambda: os.kill(os.getpid(), signal.SIGSEGV),
        exhaust_memory,
        lambda: print("noise") or "last",
    ]
    slow, *failures, last = run(jobs, n_jobs=2)
    assert (slow, last) == ("slow", "last") and all(isinstance(failure, WorkerError) for failure in failures)
    causes = ["ZeroDivisionError", "exit status 3", "perhaps because memory", "Segmentation fault", "Out of memory"]
    assert all(cause in failure.message for cause, failure in zip(causes, failures, strict=True)), failures


def test_workers_start_once_have_one_core_and_end_with_the_batch():
    processes = set(run([os.getpid] * 200, n_jobs=2))
    assert 1 <= len(processes) <= 2
    assert run([lambda: cores(None)]) == [1]
    for process in processes:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_log_messages_come_back(caplog):
    with caplog.at_level(logging.INFO, "fasrank"):
        run([lambda: logging.getLogger("fasrank").info("100% hello")] * 3, n_jobs=1)
    assert caplog.messages == ["100% hello"]


def test_ctrl_c_reaches_the_running_task_and_keeps_its_result():
    def job(_):
        try:
            os.kill(os.getppid(), signal.SIGINT)
            time.sleep(60)
        except KeyboardInterrupt:
            return "so far"

    results = []
    with pytest.raises(KeyboardInterrupt):
        results.extend(map_tasks(job, range(10), n_jobs=1))
    assert results == [(0, "so far")] and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_leaving_early_ends_the_running_tasks():
    results = map_tasks(time.sleep, [0, 600, 600], n_jobs=2)
    before = set(psutil.Process().children())
    assert next(results) == (0, None)
    results.close()
    assert set(psutil.Process().children()) <= before
