"""Arcs are kept exactly as a plain search for a path would keep them."""

import numpy as np
import pytest

from fasrank.ordering.problem import acyclic
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.paths import Paths


def kept_by_closure(n, tail, head):
    reaches, kept = np.eye(n, dtype=bool), []
    for u, v in zip(tail, head, strict=True):
        kept.append(not reaches[v, u])
        if kept[-1] and not reaches[u, v]:
            reaches[reaches[:, u]] |= reaches[v]
    return kept


@pytest.mark.parametrize(("n", "m"), [(1, 2), (6, 30), (60, 150), (700, 4000)])
@pytest.mark.parametrize("hard_pressed", [False, True])
def test_the_same_arcs_are_kept_also_when_sifted_in_bulk_and_with_little_room(n, m, hard_pressed, monkeypatch):
    class CrampedPaths(Paths):
        def __init__(self, tail, head, order):
            super().__init__(tail, head, order)
            self._gap = n + 1
            self._items[:, 0] = positions(order) * self._gap

        def add_acyclic(self, tail, head, added):
            return super().add_acyclic(tail[: m // 5 + 1], head, added)

    if hard_pressed:
        monkeypatch.setattr(acyclic, "Paths", CrampedPaths)
        monkeypatch.setattr(acyclic, "_SWEEP_SHARE", 0.0)
    rng = np.random.default_rng(n)
    tail, head = rng.integers(0, n, (2, m), np.int32)
    position = positions(acyclic.keep_acyclic(tail, head, rng.permutation(n), lambda steps: False))
    assert (position[tail] < position[head]).tolist() == kept_by_closure(n, tail, head)
