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
from fasrank.survival.typed import Typed, type_cohort, type_training
from fasrank.system.names import match_names
from fasrank.system.options import option

MAX_LEVELS = 200  # beyond the commonest of a column's categories, the rest share one effect
_MEDIAN_SAMPLE = 20_000  # rows enough for the median of a column that has no gaps in training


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
        """Finish the fit, and return the training matrix. It uses up the values of `typed`."""
        low, high = np.fmin.reduce(typed.values, axis=1), np.fmax.reduce(typed.values, axis=1)
        varies = low < high
        values = typed.values if varies.all() else typed.values[varies]
        self._used = list(compress(self.types_, varies))
        self.profile_ = profile(values, low[varies], high[varies])
        self._indicated = {
            name: _indicated_levels(codes, len(self.types_[name].levels), self.redundant)
            for name, codes in zip(self._used, values, strict=True)
            if self.types_[name].levels
        }
        widths = [len(self._indicated[name]) if name in self._indicated else 1 for name in self._used]
        self.sources_ = np.repeat(np.arange(len(widths)), widths)
        self.report_ = self._report(values, {})

        raw = self._with_indicators(values)
        self._fill = _medians(raw)
        indicators = np.array([name in self._indicated for name in self._used], dtype=bool)[self.sources_]
        self._fill[indicators] = np.nanmean(raw[indicators], axis=1)
        np.copyto(raw, self._fill[:, None], where=np.isnan(raw))
        self.mean_ = raw.mean(axis=1)
        raw -= self.mean_[:, None]
        self.scale_ = np.sqrt(np.einsum("ij,ij->i", raw, raw) / raw.shape[1])
        for feature in np.flatnonzero((self.scale_ == 0) | np.isinf(self.scale_)):  # its squares are out of range
            self.scale_[feature] = np.abs(raw[feature]).max()
        return np.divide(raw.T, self.scale_, order="C")

    def transform(self, X: Any) -> np.ndarray:
        """Return the matrix of a table that has the training columns, in the same units and codes."""
        return self.matrix(X)

    def matrix(self, X: Any) -> np.ndarray:
        """Do as `transform`, but return an array whatever scikit-learn's ``transform_output`` is set to."""
        table = self._aligned(X)
        typed = self._typed(table)
        warn(typed.notes + judge(table, typed, self.profile_))
        raw = self._with_indicators(typed.values)
        np.copyto(raw, self._fill[:, None], where=np.isnan(raw))
        raw -= self.mean_[:, None]
        return np.divide(raw.T, self.scale_, order="C")

    def report(self, X: Any) -> CovariateReport:
        """Say what `transform` imputes in a table, and which of its categories are new."""
        typed = self._typed(self._aligned(X))
        return self._report(typed.values, typed.unseen)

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

    def _with_indicators(self, values: np.ndarray) -> np.ndarray:
        """Return features x subjects: the used columns, with indicators in place of categories and NaN if unknown."""
        if not self._indicated:
            return values
        raw = values[self.sources_]
        for source, name in enumerate(self._used):
            if name in self._indicated:
                codes, features = values[source], raw[slice(*np.searchsorted(self.sources_, [source, source + 1]))]
                np.equal(np.array(self._indicated[name])[:, None], codes, out=features)
                features[:, np.isnan(codes)] = np.nan
        return raw

    def _report(self, values: np.ndarray, unseen: dict[Hashable, dict[str, int]]) -> CovariateReport:
        unknown = dict(zip(self._used, np.count_nonzero(np.isnan(values), axis=1).tolist(), strict=True))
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


def _indicated_levels(codes: np.ndarray, n_levels: int, redundant: bool) -> list[int]:
    """Return the indices of the levels that get an indicator."""
    if n_levels > MAX_LEVELS:
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
        return sorted(np.argsort(-counts, kind="stable")[:MAX_LEVELS].tolist())
    return list(range(0 if redundant and n_levels > 2 else 1, n_levels))


def _medians(raw: np.ndarray) -> np.ndarray:
    # A partition at one place is several times as fast as NumPy's median, which partitions at three.
    sample = raw[:, :: 1 + raw.shape[1] // _MEDIAN_SAMPLE]
    middle = sample.shape[1] // 2
    sample = np.partition(sample, middle, axis=1)
    medians = sample[:, middle].copy()
    if sample.shape[1] % 2 == 0:
        medians = (sample[:, :middle].max(axis=1) + medians) / 2
    for feature in np.flatnonzero(np.isnan(raw).any(axis=1)):
        medians[feature] = np.nanmedian(raw[feature])
    return medians
