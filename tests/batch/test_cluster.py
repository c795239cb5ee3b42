"""A real scheduler and worker processes, on the loopback address only."""

import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from fasrank import check_certificate, read_instance, solve, solve_many
from fasrank.batch.tasks import map_tasks
from fasrank.io.certificates import open_certificate
from fasrank.system.worker import WorkerError

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys, distributed
async def main():
    async with distributed.Worker(
        sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False, dashboard_address="127.0.0.1:0", death_timeout=30
    ) as worker:
        await asyncio.wait_for(worker.finished(), 300)
asyncio.run(main())
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and two workers that run in another folder."""
    options = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", **options) as local:
        command = [sys.executable, "-c", WORKER, local.scheduler_address]
        elsewhere = tmp_path_factory.mktemp("workers")
        workers = [subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            local.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_crash_spares_the_workers_and_the_other_tasks(cluster):
    address, workers = cluster
    results = dict(map_tasks(lambda k: os._exit(1) if k == 2 else k * k, range(6), scheduler=address))
    assert isinstance(results.pop(2), WorkerError) and results == {k: k * k for k in (0, 1, 3, 4, 5)}
    assert all(worker.poll() is None for worker in workers)


@pytest.mark.filterwarnings("error:Sending large graph")
def test_a_large_file_travels_quietly(cluster):
    assert list(map_tasks(len, [bytes(11_000_000)], scheduler=cluster[0])) == [(0, 11_000_000)]


def test_a_task_can_have_a_worker_process_of_its_own(cluster):
    def solve_with_pulp(weights):
        return solve(weights, "pulp").cost, psutil.Process().children() != []

    weights = np.random.default_rng(0).integers(0, 100, (24, 24))
    assert list(map_tasks(solve_with_pulp, [weights], scheduler=cluster[0])) == [(0, (solve(weights).cost, True))]


def test_tasks_stop_when_their_batch_has_gone(cluster, batch, tmp_path):
    def start_and_wait(k):
        if k:
            (tmp_path / "pid.new").write_text(str(os.getpid()))
            (tmp_path / "pid.new").rename(tmp_path / "pid")
            time.sleep(200)

    results = map_tasks(start_and_wait, range(2), scheduler=cluster[0])
    next(results)
    batch.wait_until((tmp_path / "pid").exists)
    process = int((tmp_path / "pid").read_text())
    results.close()
    batch.wait_until(lambda: not psutil.pid_exists(process), seconds=30)


def test_certificates_come_back_from_the_workers(cluster, batch, monkeypatch):
    batch.add_easy(2)
    monkeypatch.chdir(batch.folder.parent)
    for row in solve_many("instances", scheduler=cluster[0], certificate="proofs"):
        with open_certificate(row["certificate"]) as certificate:
            assert check_certificate(read_instance(row["file"]), certificate) == (row["cost"], row["cost"], True)


def test_a_batch_needs_no_shared_disk_and_survives_a_killed_worker(cluster, batch, monkeypatch):
    address, workers = cluster
    batch.add_easy(40)
    monkeypatch.chdir(batch.folder)  # the workers cannot resolve these relative names

    def kill_one(row):
        if row["file"] == "./004.lolib":
            workers[0].kill()

    rows = solve_many([".", "absent"], "dp", output=batch.output, scheduler=address, callback=kill_one)
    assert workers[0].wait(10) < 0 and len(batch.costs()) == 41
    assert [row.get("cost") for row in rows] == [*batch.optima.values(), None]
