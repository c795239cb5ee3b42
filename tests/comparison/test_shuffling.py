import numpy as np
import pandas as pd
import pytest

from fasrank import concordance
from fasrank.comparison import importance, shuffling
from fasrank.losses import CoxRanker
from fasrank.simulate import ProportionalHazards

X, Y = ProportionalHazards(n_features=4, n_informative=1).sample(1200)


def test_the_only_informative_column_carries_all_of_the_c_index_above_chance():
    table = pd.DataFrame(X[:, ::-1], columns=list("abcd")).assign(b=np.where(X[:, 2] > 0, "yes", "no"))
    model = CoxRanker().fit(table[:600], Y[:600])
    found, whole = importance(model, table[600:], Y[600:], 1.0), concordance(Y[600:], X[600:, 0], tau=1.0)
    assert found.loc["d", "importance"] == pytest.approx(whole.estimate - 0.5, abs=0.025)
    assert found.index[0] == "d" and (found["importance"][1:].abs() < 0.01).all()


def test_a_wide_table_is_cut_to_the_columns_that_move_the_predictions(monkeypatch):
    monkeypatch.setattr(shuffling, "MOST_COLUMNS", 2)
    found = importance(CoxRanker().fit(X[:600, ::-1], Y[:600]), X[600:, ::-1], Y[600:])
    assert len(found) == 2 and found.index[0] == 3
