"""The margins of a Cox model in which each stratum has its own baseline."""

import numpy as np

from fasrank.losses import CoxRanker
from fasrank.pairs.curves import FromCurves
from fasrank.pairs.training import Training
from fasrank.survival.covariates import MAX_LEVELS, Covariates
from fasrank.survival.design import Design
from fasrank.survival.mismatch import unjudged


class StratifiedCox(FromCurves):
    """Cox's model, with the table's last column as the strata. It must hold categories, and gets no coefficient.

    Subjects of different strata are compared by their own curves. One whose stratum is missing or new gets the mean
    of the strata's curves, by their training shares.
    """

    designs = (*FromCurves.designs, Design.STRATA)
    model_: CoxRanker

    def __init__(self) -> None:
        pass

    def _check_columns(self, covariates: Covariates) -> None:
        name, column = list(covariates.types_.items())[-1]
        if not 2 <= len(column.levels) <= MAX_LEVELS:
            raise ValueError(
                f"A ranker takes 2 to {MAX_LEVELS} strata as categories, and column {name!r} has "
                f"{len(column.levels):,}. CoxRanker().fit(X, y, strata=...) takes any number."
            )

    def _learn_hazard(self, training: Training) -> None:
        self._n_covariates = int(np.searchsorted(training.sources, training.sources[-1]))
        Z, indicators = np.hsplit(training.X, [self._n_covariates])
        self._absent, self._step = indicators.min(axis=0), np.ptp(indicators, axis=0)
        y = training.observed._replace(time=np.maximum(training.time, 0)).to_outcome()
        self.model_ = CoxRanker().fit(Z, y, training.weight, strata=self._shares(indicators).argmax(axis=1))

    def _fitted_curves(self, X: np.ndarray) -> np.ndarray:
        return self._net_survival(X, self.grid_)

    def _net_survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        covariates, indicators = np.hsplit(Z, [self._n_covariates])
        shares, curves = self._shares(indicators), np.zeros((len(Z), len(times)))
        with unjudged():  # the table has been judged
            for stratum in self.model_.strata_:
                if len(rows := np.flatnonzero(shares[:, stratum])):
                    own = self.model_.predict_survival(covariates[rows], times, strata=stratum)
                    curves[rows] += shares[rows, stratum, None] * own
        return curves / shares[:, self.model_.strata_].sum(axis=1, keepdims=True)

    def _shares(self, indicators: np.ndarray) -> np.ndarray:
        """Turn standardised indicators back into each row's share in each stratum. The first has no indicator."""
        shares = np.divide(indicators - self._absent, self._step, out=np.zeros(indicators.shape), where=self._step > 0)
        return np.column_stack([1 - shares.sum(axis=1), shares]).round(9)
