import numpy as np
import pytest

from fasrank.pairs.training import Training
from fasrank.pairs.weights import follow_up
from fasrank.survival.outcome import read_outcome


@pytest.fixture
def training_of():
    """Build a Training from a matrix and an outcome."""

    def build(X, y, tau=np.inf, censoring="marginal"):
        order = np.lexsort((~y["event"], y["time"]))
        X, observed = X[order], read_outcome(y[order])
        followed = follow_up(X, observed, tau, censoring)
        return Training(X, np.arange(X.shape[1]), observed, tau, followed, groups=np.arange(len(X)))

    return build


@pytest.fixture
def learned():
    """Return a model once it has learnt from a Training."""

    def learn(model, training):
        model.learn(training)
        return model

    return learn
