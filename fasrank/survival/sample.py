"""The one way from a user's table, outcome and weights to the arrays that every model is fitted on."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fasrank.survival.alignment import aligned, require_outcome_for_each
from fasrank.survival.association import mid_ranks
from fasrank.survival.columns import as_names
from fasrank.survival.covariates import Covariates
from fasrank.survival.design import Design, Observed, UnsupportedDesign, subset_each
from fasrank.survival.errors import TableError
from fasrank.survival.groups import fold_groups, read_groups, read_strata
from fasrank.survival.outcome import read_outcome
from fasrank.survival.screening import screen_lightly, screen_typed, with_suspects
from fasrank.system.arrays import row_dots


class Sample(NamedTuple):
    """Checked training data: a standardised matrix, the fields of `Observed` with positive weights, and labels.

    `strata` and `groups` are whole numbers, or None if the user gave none.
    """

    Z: np.ndarray
    time: np.ndarray
    event: np.ndarray
    weight: np.ndarray
    entry: np.ndarray | None = None
    competing: np.ndarray | None = None
    strata: np.ndarray | None = None
    groups: np.ndarray | None = None

    @property
    def observed(self) -> Observed:
        """The outcome, with its design and weights."""
        return Observed(self.time, self.event, self.weight, self.entry, self.competing)

    def subset(self, rows: np.ndarray) -> "Sample":
        """Return the subjects that a mask or indices select."""
        return Sample(*subset_each(self, rows))

    def for_folds(self) -> tuple["Sample", np.ndarray]:
        """Return the subjects by time with events first, and the groups of them that a fold must keep whole.

        Ties follow a mix of the covariates, so the result does not depend on the order of rows and columns.
        """
        mix = np.einsum("i,ij->j", self.event + mid_ranks(self.time), self.Z)
        design = [values for values in (self.weight, self.entry, self.competing) if values is not None]
        order = np.lexsort((*design, row_dots(self.Z, mix), ~self.event, self.time))
        ordered = self.subset(order)
        # Equal rows, and in practice no others, have the same product with a random vector.
        pattern = row_dots(ordered.Z, np.random.default_rng(0).random((self.Z.shape[1],)))
        return ordered, fold_groups(pattern, ordered.time, ordered.event, ordered.groups)


def read_sample(
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    *,
    columns: Iterable[Hashable] | None = None,
    categorical: Iterable[Hashable] | None = None,
    every_level: bool = False,
    screened: bool = False,
    groups: Any = None,
    strata: Any = None,
    method: str = "This model",
    honoured: Collection[Design] = (Design.WEIGHTS,),
) -> tuple[Sample, Covariates]:
    """Type, check, encode and standardise a training table.

    Parameters
    ----------
    X, y, sample_weight
        As given to an estimator's ``fit``. Rows of weight 0 are left out.
    columns : list of column names, optional
        Use only these, and question none of them.
    categorical : list of column names, optional
        Columns whose numbers are codes.
    every_level : bool
        Give a category's first level an indicator too.
    screened : bool
        Refuse any id or leaked outcome. Otherwise only text ids and an undeclared entry are refused.
    groups, strata : array of shape (n,), optional
        Labels. Strata are numbered as by `read_strata`.
    method, honoured
        Who is fitting, and the designs that it honours. Any other raises `UnsupportedDesign`.

    Returns
    -------
    sample : Sample
    covariates : Covariates
        Fitted, to read later tables in the same way.
    """
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None. Use fasrank.outcome(time, event).")
    covariates = Covariates(categorical, every_level, columns)
    try:
        typed = covariates.learn_types(X)
    except TableError as error:
        if columns is None and screened:
            seen = read_outcome(aligned(X, y, "X and y"))
            raise with_suspects(error, X, seen, as_names(categorical)) from None
        raise
    observed = read_outcome(aligned(X, y, "X and y"), aligned(X, sample_weight, "X and sample_weight"))
    observed.require(method, honoured)
    if strata is not None and Design.STRATA not in honoured:
        raise UnsupportedDesign(method, [Design.STRATA])
    rows = typed.values.shape[1]
    require_outcome_for_each(rows, len(observed.time))
    if rows == 1:
        raise ValueError("Got 1 sample, and a risk needs at least two subjects to compare.")
    if columns is None and screened:
        screen_typed(typed, observed)
    elif columns is None:
        screen_lightly(typed, observed, categorical)
    sample = Sample(
        covariates.learn_matrix(typed),
        *observed,
        strata=None if strata is None else read_strata(aligned(X, strata, "X and strata"), rows)[0],
        groups=None if groups is None else read_groups(aligned(X, groups, "X and groups"), rows),
    )
    if Design.WEIGHTS in observed.designs:
        sample = _standardised_by_weight(sample.subset(sample.weight > 0), covariates)
    return sample, covariates


def _standardised_by_weight(sample: Sample, covariates: Covariates) -> Sample:
    """Rescale the matrix, and `covariates` with it, so that a penalty treats a weight of 2 as a repeated row."""
    Z, weight = sample.Z, sample.weight
    mean = np.where(np.ptp(Z, axis=0) > 0, np.average(Z, axis=0, weights=weight), Z[0])
    spread = np.sqrt(np.average((Z - mean) ** 2, axis=0, weights=weight))
    spread[spread == 0] = 1
    covariates.mean_ += mean * covariates.scale_
    covariates.scale_ *= spread
    return sample._replace(Z=(Z - mean) / spread)
