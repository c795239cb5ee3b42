import json
import subprocess
import sys
import time

import pytest

from fasrank.io.writing import write_instance
from fasrank.simulate.instances import planted, random


class Batch:
    """A folder of instances, and real runs of the command on it."""

    def __init__(self, root):
        self.folder, self.output, self.optima, self.runs = root / "instances", root / "results.jsonl", {}, []
        self.folder.mkdir()

    def add_easy(self, count):
        for seed in range(len(self.optima), len(self.optima) + count):
            tournament, optimum = planted(8, seed=seed)
            write_instance(tournament, path := self.folder / f"{seed:03}.lolib")
            self.optima[str(path)] = optimum

    def add_hard(self, name):
        write_instance(random(150), self.folder / name)

    def start(self, *options):
        command = [sys.executable, "-m", "fasrank", "solve", self.folder, "-o", self.output, *options]
        self.runs.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return self.runs[-1]

    def rows(self):
        """Return the rows that are whole."""
        return list(map(json.loads, self.output.read_text().split("\n")[:-1])) if self.output.exists() else []

    def costs(self):
        costs = {row["file"]: row.get("cost") for row in self.rows()}
        assert len(costs) == len(self.rows()), "a row is doubled"
        return costs

    @staticmethod
    def wait_until(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "waited too long"
            time.sleep(0.005)
        return value


@pytest.fixture
def batch(tmp_path):
    yield (batch := Batch(tmp_path))
    for run in batch.runs:
        run.kill()
        run.communicate()
