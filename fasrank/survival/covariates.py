"""From a table as the user has it to a standardised matrix."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from fasrank.survival.columns import (
    Kind,
    as_names,
    as_table,
    categories,
    kind_of,
    names_of,
    numbers,
    require_columns,
    row_name,
)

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

    Numbers, booleans and dates (in days) give one column each, and a missing one becomes the training median.
    Categories give one indicator for each level but the first; a missing or unseen category gets the training shares
    of the levels. Constant columns are left out. A DataFrame's columns are found by name, in any order.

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
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and return the training matrix."""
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
        self._chosen = self.columns_ if self.columns is None else self._listed(self.columns, "covariates")
        self._learn_kinds(table)

        raw, source, _ = self._encode(table, self._chosen)
        varies = np.fmin.reduce(raw, axis=1) < np.fmax.reduce(raw, axis=1)
        holed = np.isnan(raw.sum(axis=1))
        sample = np.sort(raw[:, :: 1 + raw.shape[1] // _MEDIAN_SAMPLE], axis=1)
        fill, known = _middle(sample), np.full(len(raw), raw.shape[1])
        for feature in np.flatnonzero(holed & varies):
            present = np.sort(raw[feature, ~np.isnan(raw[feature])])
            known[feature] = len(present)
            fill[feature] = _middle(present)
        for feature in np.flatnonzero(varies) if self._levels else ():
            if self._chosen[source[feature]] in self._levels:
                fill[feature] = np.nansum(raw[feature]) / known[feature]
        if not varies.all():
            raw, source, fill, known = raw[varies], source[varies], fill[varies], known[varies]
        self._fill = fill
        self._used = [self._chosen[index] for index in dict.fromkeys(source.tolist())]
        self.sources_ = np.unique(source, return_inverse=True)[1]
        imputed = {self._chosen[source[f]]: int(raw.shape[1] - known[f]) for f in np.flatnonzero(known < raw.shape[1])}
        self.report_ = self._report(imputed, {})

        if imputed:
            np.copyto(raw, fill[:, None], where=np.isnan(raw))
        self.mean_ = raw.mean(axis=1)
        raw -= self.mean_[:, None]
        self.scale_ = np.sqrt(np.einsum("ij,ij->i", raw, raw) / raw.shape[1])
        for feature in np.flatnonzero((self.scale_ == 0) | np.isinf(self.scale_)):  # its squares are out of range
            self.scale_[feature] = np.abs(raw[feature]).max()
        return np.divide(raw.T, self.scale_, order="C")

    def transform(self, X: Any) -> np.ndarray:
        """Return the matrix of a table that has the training columns."""
        raw, _, _ = self._encode(self._aligned(X), self._used)
        np.copyto(raw, self._fill[:, None], where=np.isnan(raw))
        raw -= self.mean_[:, None]
        return np.divide(raw.T, self.scale_, order="C")

    def report(self, X: Any) -> CovariateReport:
        """Say what `transform` imputes in a table, and which of its categories are new."""
        raw, source, unseen = self._encode(self._aligned(X), self._used)
        unknown = {self._used[index]: int(count) for index, count in zip(source, np.isnan(raw).sum(1), strict=True)}
        empty = {name: count - sum(unseen.get(name, {}).values()) for name, count in unknown.items()}
        return self._report({name: count for name, count in empty.items() if count}, unseen)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of the matrix: ``age``, ``grade=II``; an array's are ``x0``, ``x1`` and so on."""
        names = []
        for name in self._used:
            stem = str(name) if self._named else f"x{name}"
            names += [f"{stem}={level}" for level in self._indicated[name]] if name in self._levels else [stem]
        return np.array(names, dtype=object)

    def _report(self, imputed: dict[Hashable, int], unseen: dict[Hashable, dict[str, int]]) -> CovariateReport:
        used = set(self._used)
        return CovariateReport(list(self._used), [name for name in self._chosen if name not in used], imputed, unseen)

    def _learn_kinds(self, table: pd.DataFrame | np.ndarray) -> None:
        coded = self._listed(self.categorical, "categorical")
        self._kinds: dict[Hashable, Kind] = {}  # of the columns that are not plain numbers
        self._levels: dict[Hashable, list[str]] = {}
        self._indicated: dict[Hashable, list[str]] = {}
        if isinstance(table, np.ndarray) and not coded:
            return
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
        dtypes = dict(zip(self.columns_, frame.dtypes.tolist(), strict=True))
        for name in self._chosen:
            if name in coded or dtypes[name].kind not in "biuf":
                self._kinds[name] = "category" if name in coded else kind_of(frame[name])
            if self._kinds.get(name) == "category":
                codes, levels = categories(frame[name])
                self._levels[name] = levels
                if len(levels) > MAX_LEVELS:
                    commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_LEVELS]
                    self._indicated[name] = [levels[index] for index in np.sort(commonest)]
                else:
                    self._indicated[name] = levels if self.redundant and len(levels) > 2 else levels[1:]

    def _listed(self, names: Iterable[Hashable] | None, option: str) -> list[Hashable]:
        """Return the columns that an option gives by name or position, in the table's order."""
        if names is None:
            return []
        known = dict[Hashable, Hashable](enumerate(self.columns_)) | {name: name for name in self.columns_}
        listed = dict.fromkeys(known.get(name, name) for name in as_names(names))
        require_columns(listed, self.columns_, f"which is listed in {option}=")
        return [name for name in self.columns_ if name in listed]

    def _aligned(self, X: Any) -> pd.DataFrame | np.ndarray:
        """Return a table in which the training names find the right columns."""
        if not hasattr(self, "scale_"):
            raise NotFittedError("The covariates are not fitted yet. Call fit first.")
        table = as_table(X)
        if self._named and isinstance(table, pd.DataFrame):
            require_columns(self._used, names_of(table), "which the model was trained on")
            return table
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but Covariates is expecting {self.n_features_in_} features as "
                "input. Give the training columns in the training order, or use DataFrames."
            )
        if isinstance(table, np.ndarray):
            return pd.DataFrame(table, columns=self.columns_) if self._named else table
        return table if set(names_of(table)) == set(self.columns_) else table.set_axis(self.columns_, axis=1)

    def _encode(
        self, table: pd.DataFrame | np.ndarray, names: list[Hashable]
    ) -> tuple[np.ndarray, np.ndarray, dict[Hashable, dict[str, int]]]:
        """Return a new features x subjects array (NaN if unknown), each feature's index in names, and new labels."""
        unseen: dict[Hashable, dict[str, int]] = {}
        if not self._kinds and isinstance(table, np.ndarray):
            raw, source = table.T[np.array(names, dtype=np.intp)].astype(np.float64, order="C"), np.arange(len(names))
        elif not self._kinds and isinstance(table, pd.DataFrame) and names_of(table) == names and _all_plain(table):
            raw, source = np.array(table.to_numpy().T, dtype=np.float64, order="C"), np.arange(len(names))
        else:
            frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
            widths = [len(self._indicated[name]) if name in self._levels else 1 for name in names]
            raw, source = np.empty((sum(widths), len(frame))), np.repeat(np.arange(len(names)), widths)
            for name, stop, width in zip(names, np.cumsum(widths), widths, strict=True):
                if name not in self._levels:
                    raw[stop - 1] = numbers(frame[name], self._kinds.get(name, "number"))
                elif new := self._indicate(frame[name], raw[stop - width : stop]):
                    unseen[name] = new
        if np.isfinite(raw).all():
            return raw, source, unseen
        if np.isinf(raw).any():
            feature, row = np.argwhere(np.isinf(raw))[0]
            raise ValueError(
                f"Column {names[source[feature]]!r} is infinite in {row_name(table, row)}. Correct or empty it."
            )
        raw[np.isnan(raw)] = np.nan  # R writes NA as a signalling NaN, on which arithmetic warns
        return raw, source, unseen

    def _indicate(self, column: pd.Series, out: np.ndarray) -> dict[str, int]:
        """Write a column's indicators into out, and count the rows of each label that training lacked."""
        codes, labels = categories(column)
        place = {label: index for index, label in enumerate(labels)}
        np.equal(np.array([place.get(level, -2) for level in self._indicated[column.name]])[:, None], codes, out=out)
        seen = set(self._levels[column.name])
        out[:, np.array([*(label not in seen for label in labels), True])[codes]] = np.nan
        counts = np.bincount(codes + 1)[1:]
        return {label: int(counts[index]) for label, index in place.items() if label not in seen}


def _all_plain(table: pd.DataFrame) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in table.dtypes.tolist())


def _middle(ordered: np.ndarray) -> np.ndarray:
    """Return the median of values that are sorted along the last axis."""
    return (ordered[..., (ordered.shape[-1] - 1) // 2] + ordered[..., ordered.shape[-1] // 2]) / 2
