from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

import fasrank
from fasrank.ordering.problem.ballots import Ballots, ballot_weights


def random_ballots(rng, n_items, n_ballots, longest):
    for _ in range(n_ballots):
        items = rng.permutation(n_items)[: rng.integers(0, longest + 1)]
        ties = np.split(items, np.flatnonzero(rng.random(len(items)) < 0.7))
        yield [int(tie[0]) if len(tie) == 1 else rng.choice([set, list, tuple])(tie.tolist()) for tie in ties]


@pytest.mark.parametrize(("n_items", "longest", "sparse"), [(6, 6, False), (400, 5, True)])
@pytest.mark.parametrize("unit", [1, 0.25])
@pytest.mark.parametrize("omitted", ["ignored", "last"])
def test_counts_each_strict_preference(n_items, longest, sparse, unit, omitted):
    rng = np.random.default_rng(0)
    ballots, counts = list(random_ballots(rng, n_items, 80, longest)), rng.integers(0, 5, 80) * unit
    weights, labels = ballot_weights(ballots, counts, omitted)
    expected = np.zeros((n_items, n_items))
    for ballot, count in zip(ballots, counts, strict=True):
        ties = [[tie] if isinstance(tie, int) else list(tie) for tie in ballot]
        ties += [list(set(labels).difference(*ties))] if omitted == "last" else []
        for better, worse in combinations(ties, 2):
            expected[np.ix_(better, worse)] += count
    sparse = sparse and omitted == "ignored"
    assert hasattr(weights, "toarray") == sparse
    np.testing.assert_array_equal(weights.toarray() if sparse else weights, expected[np.ix_(labels, labels)])
    assert weights.sum() == expected.sum()


def test_few_listed_among_many_stay_sparse_when_the_rest_come_last():
    weights = Ballots(*map(np.array, ([5, 7, 7], [1, 2, 3], [2, 3], [2, 1]))).pair_votes(5000, "last")
    assert (weights.nnz, weights[5, 7], weights[7, 5], weights[7, 0], weights[0, 7]) == (2 * 4999, 2, 1, 3, 0)


def test_a_series_of_items_is_a_ballot():
    votes = pd.DataFrame({"voter": [1, 1, 2, 2], "item": [30, 20, 30, 20]})
    for kind in (int, str):
        ballots = [items.astype(kind) for _, items in votes.groupby("voter")["item"]]
        assert fasrank.Tournament.from_rankings(ballots).to_dense().tolist() == [[0, 0], [2, 0]]


@pytest.mark.parametrize(("n", "missing"), [(8, 0.2), (400, 0.99)])
def test_scores_count_the_judges_who_score_one_item_higher(n, missing):
    rng = np.random.default_rng(0)
    scores = np.where(rng.random((n, 6)) < missing, np.nan, rng.integers(-2, 3, (n, 6)))
    tournament = fasrank.Tournament.from_scores(pd.DataFrame(scores, [f"v{k}" for k in range(n)]))
    assert np.array_equal(tournament.to_dense(), (scores[:, None] > scores).sum(axis=2))
    assert tournament.labels[1] == "v1" and tournament.is_sparse == (n > 100)


def test_a_column_of_names_is_no_judge():
    with pytest.raises(ValueError, match=r"set_index\('model'\)"):
        fasrank.Tournament.from_scores(pd.DataFrame({"model": ["a", "b"], "accuracy": [1, 2]}))


def test_the_optimum_is_the_least_kendall_distance():
    ballots = np.random.default_rng(1).random((9, 5)).argsort(axis=1)
    ranks = ballots.argsort(axis=1)
    least = min(sum((ranks[:, a] > ranks[:, b]).sum() for a, b in combinations(p, 2)) for p in permutations(range(5)))
    assert fasrank.solve(fasrank.Tournament.from_rankings(ballots), backend="dp").cost == least


def test_labels_that_cannot_be_sorted_keep_their_first_places():
    assert ballot_weights([["z", 7], [{"b", "a"}, "z"]], omitted="last")[1] == ["z", 7, "a", "b"]


@pytest.mark.parametrize("ballots", [[], [[]], [["a"]], [[{"a", "b"}]]])
def test_ballots_that_compare_nothing(ballots):
    assert fasrank.Tournament.from_rankings(ballots).total_weight == 0


@pytest.mark.parametrize(
    ("ballots", "counts", "error", "message"),
    [
        ([["a"], [], ["a", {"b", "a"}]], None, ValueError, "Ballot 2 lists 'a' more than once"),
        (["ann", "bob"], None, TypeError, "Ballot 0 is 'ann'"),
        ([["a", "b"], ["a"]], None, ValueError, "(?s)1 of the 2 ballots omit.*omitted='last'.*omitted='ignored'"),
        ([pd.Series({"a": 2, "b": 1})], None, TypeError, "Series of numbers"),
        ([pd.Series([2, 1], [17, 12])], None, TypeError, "Series of numbers"),
        (pd.DataFrame({0: [1, 2], 1: [2, 1]}), None, TypeError, "from_scores"),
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
