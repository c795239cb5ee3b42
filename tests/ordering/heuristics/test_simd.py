import numpy as np
import pytest
from numba import njit

from fasrank.ordering.heuristics.simd import SOURCES, choose_gap, draw, shorten, update_and_choose


@njit
def compiled_update(change, stamp, since, row, sign, noise):
    return update_and_choose(change, stamp, since, row, sign, noise)


@njit
def compiled_gap(keys, margins, size, candidates, noise):
    return choose_gap(keys, margins, size, candidates, noise)


@njit
def compiled_shorten(distance, tail, head, length):
    return shorten(distance, tail, head, length)


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
def test_the_generated_update_matches_its_specification(dtype):
    rng, top = np.random.default_rng(0), np.iinfo(dtype).max
    for trial in range(200):
        width, sign = 16 * (1 + trial % 5), (-1) ** trial
        change, row, noise = rng.integers(-top // 4, top // 4, (3, width)).astype(dtype)
        stamp = rng.permutation(width).astype(dtype)
        change[-1], row[-1] = top, 0  # padding, which must not wrap round
        expected = change.copy()
        wanted = update_and_choose(expected, stamp, width // 3, row, sign, noise)
        chosen = compiled_update(change, stamp, width // 3, row, sign, noise)
        assert np.array_equal(change, expected)
        assert int(change[chosen]) + int(noise[chosen]) == int(change[wanted]) + int(noise[wanted])


def test_the_generated_choice_of_gap_matches_its_specification():
    rng = np.random.default_rng(1)
    for size in range(1, 60):
        keys = rng.integers(-20, 20, 80).astype(np.int32)
        margins, noise = rng.integers(-(2**23), 2**23, (2, 80)).astype(np.int32)
        for candidates in (size, (size + 1) // 2):
            arguments = keys, margins, size, candidates, noise
            assert compiled_gap(*arguments) == choose_gap(*arguments)


def test_the_generated_shortening_matches_its_specification():
    rng = np.random.default_rng(2)
    for length in range(0, 100, 2):
        distance = rng.integers(100, size=(3, SOURCES)).astype(np.int32)
        expected = distance.copy()
        assert compiled_shorten(distance, 2, 1, length) == shorten(expected, 2, 1, length)
        assert np.array_equal(distance, expected)


def test_draws_are_uniform():
    state, counts = 1, np.zeros(7)
    for _ in range(7000):
        state, value = draw(state, 7)
        counts[value] += 1
    assert np.abs(counts - 1000).max() < 120
