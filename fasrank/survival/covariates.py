"""From a table as the user has it to a standardised matrix."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from fasrank.survival.columns import Table, as_names, as_table, names_of, require_columns
from fasrank.survival.errors import warn
from fasrank.survival.mismatch import judge, profile
from fasrank.survival.percentiles import SAMPLE, Ordered, medians, sampled
from fasrank.survival.typed import Typed, type_cohort, type_training
from fasrank.system.names import match_names
from fasrank.system.options import option

MAX_LEVELS = 200  # beyond the commonest of a column's categories, the rest share one effect


@dataclass(frozen=True)
class CovariateReport:
    """How a table was read.

    Attributes
    ----------
    used, constant : list
        The columns that the model uses, and those left out because they did not vary in training.
    imputed : dict
        For each used column with empty cells, how many.
    unseen : dict
        For each column with categories that training lacked, the number of rows of each.
    """

    used: list[Hashable]
    constant: list[Hashable]
    imputed: dict[Hashable, int]
    unseen: dict[Hashable, dict[str, int]]


class Covariates(TransformerMixin, BaseEstimator):
    """Turn a raw table into a float64 matrix whose training columns have mean 0 and variance 1.

    Numbers and dates (in days) give one column each, and a missing one becomes the training median. Categories and
    booleans give one indicator for each level but the first; a missing or unseen category gets the training
    shares of the levels. Constant columns are left out. A DataFrame's columns are found by name, in any order.

    Parameters
    ----------
    categorical : list of column names or positions, optional
        Columns whose numbers are codes.
    redundant : bool, default False
        Also give an indicator to the first of three or more levels, which suits penalised models and trees.
    columns : list of column names or positions, optional
        Use only these.

    Attributes
    ----------
    types_ : dict
        Each column's `fasrank.survival.column_types.ColumnType`, by which alone a later cohort is read.
    profile_ : ndarray
        Coarse summaries of the used columns, by which a cohort in another unit or coding is refused.
    mean_, scale_ : ndarray
        ``transform(X) * scale_ + mean_`` is in the table's own units.
    sources_ : ndarray
        For each column of the matrix, the index in ``report_.used`` of the column that it comes from.
    report_ : CovariateReport
        How the training table was read.
    """

    def __init__(
        self,
        categorical: Iterable[Hashable] | None = None,
        redundant: bool = False,
        columns: Iterable[Hashable] | None = None,
    ) -> None:
        self.categorical = categorical
        self.redundant = redundant
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's kind, levels, median and scale."""
        self.learn_matrix(self.learn_types(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and return the training matrix."""
        return self.learn_matrix(self.learn_types(X))

    def learn_types(self, X: Any) -> Typed:
        """Do the first half of a fit, and return the typed columns, which a caller may screen."""
        table = as_table(X)
        if 0 in table.shape:
            lacking = "feature(s)" if len(table) else "subject(s)"
            raise ValueError(f"Found 0 {lacking} (shape={table.shape}) while a minimum of 1 is required.")
        self.columns_ = names_of(table)
        self.n_features_in_ = len(self.columns_)
        self._named = isinstance(table, pd.DataFrame) and self.columns_ != list(range(self.n_features_in_))
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in self.columns_):
            self.feature_names_in_ = np.array(self.columns_, dtype=object)
        chosen = self.columns_ if self.columns is None else self._listed(self.columns, "covariates")
        coded = set(self._listed(self.categorical, "categorical"))
        typed = type_training(table, chosen, coded)
        warn(typed.notes)
        self.types_ = typed.types
        dtypes = table.dtypes.items() if isinstance(table, pd.DataFrame) else ()
        self._booleans = [name for name, dtype in dtypes if dtype.kind == "b" and name not in coded]
        return typed

    def learn_matrix(self, typed: Typed) -> np.ndarray:
        """Finish the fit, and return the training matrix."""
        low, high = np.fmin.reduce(typed.values, axis=1), np.fmax.reduce(typed.values, axis=1)
        varies = low < high
        values = typed.values if varies.all() else typed.values[varies]
        self._used = list(compress(self.types_, varies.tolist()))
        gaps, sample = _count_gaps(values), Ordered(sampled(values))
        self.profile_ = profile(values, sample, low[varies], high[varies], values.shape[1] - gaps)
        self.report_ = self._report(gaps, {})
        self._learn_features(values, sample.medians() if values.shape[1] <= SAMPLE else medians(values, gaps > 0))

        Z = self._features(values, gaps)
        self.mean_ = np.einsum("ij->j", Z) / len(Z)
        Z -= self.mean_
        self.scale_ = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
        for feature in np.flatnonzero((self.scale_ == 0) | np.isinf(self.scale_)):  # its squares are out of range
            self.scale_[feature] = np.abs(Z[:, feature]).max()
        Z /= self.scale_
        return Z

    def transform(self, X: Any) -> np.ndarray:
        """Return the matrix of a table that has the training columns, in the same units and codes."""
        return self.matrix(X)

    def matrix(self, X: Any) -> np.ndarray:
        """Do as `transform`, but return an array whatever scikit-learn's ``transform_output`` is set to."""
        table = self._aligned(X)
        typed = self._typed(table)
        warn(typed.notes + judge(table, typed, self.profile_))
        Z = self._features(typed.values, _count_gaps(typed.values))
        Z -= self.mean_
        Z /= self.scale_
        return Z

    def report(self, X: Any) -> CovariateReport:
        """Say what `transform` imputes in a table, and which of its categories are new."""
        typed = self._typed(self._aligned(X))
        return self._report(_count_gaps(typed.values), typed.unseen)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of the matrix: ``age``, ``grade=II``; an array's are ``x0``, ``x1`` and so on."""
        names = []
        for name in self._used:
            stem, levels = str(name) if self._named else f"x{name}", self.types_[name].levels
            plain = not levels or name in self._booleans
            names += [stem] if plain else [f"{stem}={levels[index]}" for index in self._indicated[name]]
        return np.array(names, dtype=object)

    def _typed(self, table: Table) -> Typed:
        return type_cohort(table, {name: self.types_[name] for name in self._used})

    def _learn_features(self, values: np.ndarray, middles: np.ndarray) -> None:
        """Choose the levels that get an indicator, and the value of each feature in an empty cell."""
        self._indicated: dict[Hashable, list[int]] = {}
        widths, shares = np.ones(len(values), dtype=np.intp), {}
        for source, name in enumerate(self._used):
            if levels := self.types_[name].levels:
                codes = values[source]
                counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(levels))
                chosen = self._indicated[name] = _indicated_levels(counts, self.redundant)
                widths[source], shares[source] = len(chosen), counts[chosen] / counts.sum()
        self.sources_ = np.repeat(np.arange(len(widths)), widths)
        self._fill = middles[self.sources_]
        for source, share in shares.items():
            self._fill[self._span(source)] = share

    def _features(self, values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Return a new array of subjects x features, with indicators in place of categories and with no gaps."""
        Z = values.T.take(self.sources_, axis=1) if self._indicated else np.array(values.T, order="C")
        unknown = np.isnan(Z) if gaps.any() else None
        for source, name in enumerate(self._used if self._indicated else ()):
            if name in self._indicated:
                np.equal(values[source][:, None], self._indicated[name], out=Z[:, self._span(source)])
        if unknown is not None:
            np.copyto(Z, self._fill, where=unknown)
        return Z

    def _span(self, source: int) -> slice:
        """Return the features that come from one used column."""
        return slice(*np.searchsorted(self.sources_, [source, source + 1]))

    def _report(self, gaps: np.ndarray, unseen: dict[Hashable, dict[str, int]]) -> CovariateReport:
        unknown = dict(zip(self._used, gaps.tolist(), strict=True))
        for name, labels in unseen.items():
            unknown[name] -= sum(labels.values())
        constant = [name for name in self.types_ if name not in unknown]
        return CovariateReport(list(self._used), constant, {name: n for name, n in unknown.items() if n}, unseen)

    def _listed(self, names: Iterable[Hashable] | None, parameter: str) -> list[Hashable]:
        """Return the columns that an option gives by name or position, in the table's order."""
        if names is None:
            return []
        known = dict[Hashable, Hashable](enumerate(self.columns_)) | {name: name for name in self.columns_}
        listed = dict.fromkeys(known.get(name, name) for name in as_names(names))
        require_columns(listed, self.columns_, f"which is listed in {option(parameter)}")
        return [name for name in self.columns_ if name in listed]

    def _aligned(self, X: Any) -> Table:
        """Return a table in which the training names find the right columns."""
        if not hasattr(self, "scale_"):
            raise NotFittedError("The covariates are not fitted yet. Call fit first.")
        table = as_table(X)
        if self._named and isinstance(table, pd.DataFrame):
            if not set(self._used) <= set(names_of(table)):
                words = ([name for name in names if isinstance(name, str)] for names in (self.columns_, table.columns))
                table = table.rename(columns={found: name for name, found in match_names(*words).items()})
            advice = "Add it, or fit without it."
            require_columns(self._used, names_of(table), "which the model was trained on", advice=advice)
            return table
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but Covariates is expecting {self.n_features_in_} features as "
                "input. Give the training columns in the training order, or use DataFrames."
            )
        if isinstance(table, np.ndarray):
            return pd.DataFrame(table, columns=self.columns_) if self._named else table
        return table if set(names_of(table)) == set(self.columns_) else table.set_axis(self.columns_, axis=1)


def _indicated_levels(counts: np.ndarray, redundant: bool) -> list[int]:
    """Return the indices of the levels that get an indicator, given how often each occurs."""
    if len(counts) > MAX_LEVELS:
        return sorted(np.argsort(-counts, kind="stable")[:MAX_LEVELS].tolist())
    return list(range(0 if redundant and len(counts) > 2 else 1, len(counts)))


def _count_gaps(values: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    return missing.sum(axis=1) if missing.any() else np.zeros(len(values), dtype=np.intp)
