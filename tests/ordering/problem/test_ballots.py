from itertools import combinations, permutations

import numpy as np
import pytest

import fasrank
from fasrank.ordering.problem.ballots import ballot_weights


def random_ballots(rng, n_items, n_ballots, longest):
    for _ in range(n_ballots):
        items = rng.permutation(n_items)[: rng.integers(0, longest + 1)]
        ties = np.split(items, np.flatnonzero(rng.random(len(items)) < 0.7))
        yield [int(tie[0]) if len(tie) == 1 else rng.choice([set, list, tuple])(tie.tolist()) for tie in ties]


@pytest.mark.parametrize(("n_items", "longest", "sparse"), [(6, 6, False), (400, 5, True)])
@pytest.mark.parametrize("unit", [1, 0.25])
def test_counts_each_strict_preference(n_items, longest, sparse, unit):
    rng = np.random.default_rng(0)
    ballots, counts = list(random_ballots(rng, n_items, 80, longest)), rng.integers(0, 5, 80) * unit
    weights, labels = ballot_weights(ballots, counts)
    expected = np.zeros((n_items, n_items))
    for ballot, count in zip(ballots, counts, strict=True):
        for better, worse in combinations([[tie] if isinstance(tie, int) else list(tie) for tie in ballot], 2):
            expected[np.ix_(better, worse)] += count
    assert hasattr(weights, "toarray") == sparse
    np.testing.assert_array_equal(weights.toarray() if sparse else weights, expected[np.ix_(labels, labels)])
    assert weights.sum() == expected.sum()


def test_the_optimum_is_the_least_kendall_distance():
    ballots = np.random.default_rng(1).random((9, 5)).argsort(axis=1)
    ranks = ballots.argsort(axis=1)
    least = min(sum((ranks[:, a] > ranks[:, b]).sum() for a, b in combinations(p, 2)) for p in permutations(range(5)))
    assert fasrank.solve(fasrank.Tournament.from_rankings(ballots), backend="dp").cost == least


def test_labels_that_cannot_be_sorted_keep_their_first_places():
    assert ballot_weights([["z", 7], [{"b", "a"}, "z"]])[1] == ["z", 7, "a", "b"]


@pytest.mark.parametrize("ballots", [[], [[]], [["a"]], [[{"a", "b"}]]])
def test_ballots_that_compare_nothing(ballots):
    assert fasrank.Tournament.from_rankings(ballots).total_weight == 0


@pytest.mark.parametrize(
    ("ballots", "counts", "error", "message"),
    [
        ([["a"], [], ["a", {"b", "a"}]], None, ValueError, "Ballot 2 lists 'a' more than once"),
        (["ann", "bob"], None, TypeError, "Ballot 0 is 'ann'"),
        ([["a"], {"a", "b"}], None, TypeError, "Ballot 1"),
        ([["a", ["b", ["c"]]]], None, TypeError, "no ties inside ties"),
        ([[1.0, np.nan]], None, ValueError, "None or NaN"),
        ([["a", "b"]], [1, 2], ValueError, "1 ballots but 2 counts"),
        ([["a", "b"]], [-1], ValueError, "ballot 0"),
        ([["a", "b"]] * 4, [2**62] * 4, ValueError, r"2\*\*62"),
    ],
)
def test_bad_ballots_are_named(ballots, counts, error, message):
    with pytest.raises(error, match=message):
        ballot_weights(ballots, counts)
