import subprocess
import sys

from fasrank.batch.fingerprint import fingerprint

BACKEND = """
import threading
import numpy as np
STEP = 1
def helper(n):
    return list(range(n))[::STEP]
class Own:
    name, kinds = "own", {"a", "b", "c"}
    def __init__(self):
        self.bias, self.lock, self.key = np.zeros(5000), threading.Lock(), lambda item: item + 1
    def solve(self, tournament, *, time_limit, seed):
        return helper(tournament.n)
"""


def digest(source):
    exec(source, scope := {"__name__": "own"})
    return fingerprint(scope["Own"]())


def test_any_change_of_code_or_settings_shows():
    changes = [("STEP = 1", "STEP = -1"), ("list(", "sorted("), ("zeros", "ones"), ("+ 1", "- 1"), ('"c"', '"d"')]
    assert len({digest(BACKEND), *(digest(BACKEND.replace(*change)) for change in changes)}) == len(changes) + 1


def test_another_process_agrees():
    script = f"exec({BACKEND!r}, scope := dict(__name__='own'))\nprint(fingerprint(scope['Own']()))"
    command = [sys.executable, "-c", f"from fasrank.batch.fingerprint import fingerprint\n{script}"]
    assert subprocess.check_output(command, text=True).strip() == digest(BACKEND)
