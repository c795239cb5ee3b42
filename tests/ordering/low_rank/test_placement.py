import pickle

import numpy as np
import pytest

from fasrank.ordering.low_rank.placement import MAX_BLOCKS, Placement, block_starts, place_by_margins
from fasrank.ordering.low_rank.sums import block_sums


def placement_of(B, order, counts=None, max_blocks=MAX_BLOCKS):
    weights = np.ones(len(order)) if counts is None else np.asarray(counts, dtype=float)[order]
    starts = block_starts(B, order, weights, max_blocks)
    return Placement.from_blocks(block_sums(B, order, weights, starts), np.add.reduceat(weights, starts))


def skew_factors(n, seed=0):
    B = np.random.default_rng(seed).normal(size=(n, 20))
    return np.hstack([B[:, 10:], -B[:, :10]]), B


def line_factors(x):
    """Factors of the margins x[i] - x[j]."""
    return np.column_stack([x, np.ones(len(x))]), np.column_stack([np.ones(len(x)), -x])


def test_each_row_goes_in_the_gap_that_gains_most():
    (_, B), (A, _) = skew_factors(30), skew_factors(200, seed=1)
    order = np.random.default_rng(0).permutation(30)
    margins = A @ B[order].T
    best = np.argmax([margins[:, gap:].sum(axis=1) - margins[:, :gap].sum(axis=1) for gap in range(31)], axis=0)
    places = placement_of(B, order).place(A)
    np.testing.assert_array_equal(np.searchsorted((np.arange(30) + 0.5) / 30, places), best)
    np.testing.assert_allclose(place_by_margins(margins), places)


def test_a_place_does_not_depend_on_the_other_rows_to_the_last_bit():
    A, B = skew_factors(400)
    order = np.arange(400)
    order[1::2] = order[::2]  # rounding alone decides on which side of its own copies a row falls
    placement = pickle.loads(pickle.dumps(placement_of(B, order)))
    np.testing.assert_array_equal(placement.place(np.asfortranarray(A)), [placement.place(a[None])[0] for a in A])
    margins = A @ B.T
    np.testing.assert_array_equal(place_by_margins(margins), [place_by_margins(row[None])[0] for row in margins])


@pytest.mark.parametrize("n_reference", [1, 7, 5000])
def test_rows_in_one_gap_or_beyond_the_ends_are_still_ordered(n_reference):
    reference, new = np.linspace(1, -1, n_reference), np.linspace(3, -3, 9000)
    placement = placement_of(line_factors(reference)[1], np.arange(n_reference))
    places = placement.place(line_factors(new)[0])
    assert (np.diff(places, prepend=0, append=1) > 0).all()
    assert len(placement.prefix) <= 1025


def test_a_copy_of_reference_rows_takes_their_mid_rank():
    values, counts = np.array([3.0, 2.0, 1.0]), np.array([2, 5, 1])
    reference, expected = values.repeat(counts), np.array([1, 4.5, 7.5]) / 8
    A, B = line_factors(values)
    for places in (
        placement_of(B, np.arange(3), counts).place(A),
        placement_of(line_factors(reference)[1], np.arange(8)).place(A),
        placement_of(line_factors(reference)[1], np.arange(8), max_blocks=7).place(A),
        place_by_margins(A @ B.T, counts),
        place_by_margins(np.subtract.outer(values, reference)),
    ):
        np.testing.assert_allclose(places, expected)


@pytest.mark.parametrize("n_reference", [1, 7, 130, 5000])
def test_where_each_row_has_one_dip_the_quick_places_are_the_exact_ones(n_reference):
    placement = placement_of(line_factors(np.linspace(1, -1, n_reference))[1], np.arange(n_reference))
    A = line_factors(np.random.default_rng(0).uniform(-1.5, 1.5, 3000))[0]
    np.testing.assert_allclose(placement.place_quickly(A), placement.place(A))
