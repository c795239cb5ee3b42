import numpy as np
import pandas as pd
import pytest

from fasrank.simulate import LogNormal


@pytest.fixture
def cohort():
    """Three named columns with their own units, and a censored outcome."""
    X, y = LogNormal(n_features=3).sample(300, seed=3)
    return pd.DataFrame(X * [10, 1, 0.01] + [60, 0, 1], columns=["age", "marker", "dose"]), y


@pytest.fixture
def finite_differences():
    """Differentiate a function of a vector, by central differences."""

    def differentiate(function, point, step=1e-5):
        shifts = step * np.eye(len(point))
        return np.array([(function(point + shift) - function(point - shift)) / (2 * step) for shift in shifts])

    return differentiate
