import numpy as np
import pytest

from fasrank.survival.groups import fold_groups, held_out, read_groups


def test_ids_and_repeats_join_into_one_group():
    pattern, time = np.r_[0, 0, 2:40], np.r_[1.0, 1.0, 2:40]
    ids = np.r_[0, 1, 1, 3:39, 3]
    assert fold_groups(pattern, time, time > 0).tolist() == [0, *range(39)]
    assert fold_groups(pattern, time, time > 0, ids).tolist() == [0, 0, 0, *range(1, 37), 1]


def test_rows_that_are_alike_by_chance_stay_apart():
    rng = np.random.default_rng(0)
    pattern, years, event = rng.integers(4, size=2000), rng.integers(1, 6, 2000), rng.random(2000) < 0.5
    assert fold_groups(pattern, years, event).tolist() == list(range(2000))


def test_a_row_without_a_label_is_a_group_of_its_own():
    codes = read_groups(["a", None, "a", np.nan], 4)
    assert codes[0] == codes[2]
    assert len(set(codes)) == 3
    with pytest.raises(ValueError, match="one label for each of the 3 rows"):
        read_groups([1, 2], 3)


@pytest.mark.parametrize(("n_groups", "n_folds"), [(1, 0), (2, 2), (50, 3)])
def test_folds_hold_whole_groups(n_groups, n_folds):
    groups, failed = np.arange(200) % n_groups, np.arange(200) % 3 == 0
    folds = list(held_out(failed, groups, 3, enough=1000, seed=0))
    assert len(folds) == n_folds
    assert all(not set(groups[held]) & set(groups[~held]) for held in folds)
    assert (sum(folds, np.zeros(200)) == bool(n_folds)).all()
