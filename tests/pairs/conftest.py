import numpy as np
import pytest

from fasrank.pairs.training import Training
from fasrank.pairs.weights import follow_up


@pytest.fixture
def training_of():
    """Build a Training from a matrix and an outcome."""

    def build(X, y, tau=np.inf, censoring="marginal"):
        order = np.lexsort((~y["event"], y["time"]))
        X, time, event = X[order], y["time"][order], y["event"][order]
        followed = follow_up(X, time, event, tau, censoring)
        return Training(X, np.arange(X.shape[1]), time, event, tau, followed, groups=np.arange(len(X)))

    return build


@pytest.fixture
def learned():
    """Return a model once it has learnt from a Training."""

    def learn(model, training):
        model.learn(training)
        return model

    return learn
