"""From a table as the user has it to a standardised matrix."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import NUMBER, ColumnType, Values, as_floats, learn_types, read_columns
from fasrank.survival.columns import as_names, as_table, names_of, require_columns
from fasrank.survival.errors import Cause, Problem, TableError, locate, warn
from fasrank.survival.mismatch import empty_rows, shifted_columns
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
    ranges_ : dict
        The lowest and highest training value of each used column of numbers.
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
        values = self._learn_types(table)

        raw, source, _ = self._encode(table, self._chosen, values)
        low, high = np.fmin.reduce(raw, axis=1), np.fmax.reduce(raw, axis=1)
        varies = low < high
        self.ranges_ = {
            self._chosen[index]: (lowest, highest)
            for index, lowest, highest in zip(source.tolist(), low.tolist(), high.tolist(), strict=True)
            if lowest < highest and self.types_[self._chosen[index]].kind == "number"
        }
        holed = np.isnan(raw.sum(axis=1))
        sample = np.sort(raw[:, :: 1 + raw.shape[1] // _MEDIAN_SAMPLE], axis=1)
        fill, known = _middle(sample), np.full(len(raw), raw.shape[1])
        for feature in np.flatnonzero(holed & varies):
            present = np.sort(raw[feature, ~np.isnan(raw[feature])])
            known[feature] = len(present)
            fill[feature] = _middle(present)
        for feature in np.flatnonzero(varies) if self._indicated else ():
            if self._chosen[source[feature]] in self._indicated:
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
        table, notes = self._aligned(X), list[str]()
        raw, _, _ = self._encode(table, self._used, self._read(table, notes))
        warn(notes)
        np.copyto(raw, self._fill[:, None], where=np.isnan(raw))
        raw -= self.mean_[:, None]
        return np.divide(raw.T, self.scale_, order="C")

    def report(self, X: Any) -> CovariateReport:
        """Say what `transform` imputes in a table, and which of its categories are new. Warn of a mismatch."""
        table = self._aligned(X)
        raw, source, unseen = self._encode(table, self._used, self._read(table, []))
        warn(shifted_columns(self.ranges_, {self._used[index]: row for index, row in zip(source, raw, strict=True)}))
        warn(empty_rows(table, np.isnan(raw).all(axis=0)))
        unknown = {self._used[index]: int(count) for index, count in zip(source, np.isnan(raw).sum(1), strict=True)}
        empty = {name: count - sum(unseen.get(name, {}).values()) for name, count in unknown.items()}
        return self._report({name: count for name, count in empty.items() if count}, unseen)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of the matrix: ``age``, ``grade=II``; an array's are ``x0``, ``x1`` and so on."""
        names = []
        for name in self._used:
            stem = str(name) if self._named else f"x{name}"
            plain = name not in self._indicated or name in self._booleans
            names += [stem] if plain else [f"{stem}={level}" for level in self._indicated[name]]
        return np.array(names, dtype=object)

    def _report(self, imputed: dict[Hashable, int], unseen: dict[Hashable, dict[str, int]]) -> CovariateReport:
        used = set(self._used)
        return CovariateReport(list(self._used), [name for name in self._chosen if name not in used], imputed, unseen)

    def _learn_types(self, table: pd.DataFrame | np.ndarray) -> dict[Hashable, Values] | None:
        """Set `types_` and the levels that get an indicator. Return the typed columns, unless all are plain numbers."""
        coded = set(self._listed(self.categorical, "categorical"))
        self.types_: dict[Hashable, ColumnType] = dict.fromkeys(self._chosen, NUMBER)
        self._indicated: dict[Hashable, list[str]] = {}
        self._booleans: set[Hashable] = set()
        if not coded and _all_plain(table):
            return None
        untyped = RawTable(pd.DataFrame(table))
        self.types_, values = learn_types(untyped, self._chosen, coded)
        warn(untyped.notes)
        for name, column in values.items():
            if isinstance(column, pd.Categorical):
                self._indicated[name] = _indicated_levels(column, self.redundant)
                if name not in coded and untyped.frame[name].dtype.kind == "b":
                    self._booleans.add(name)
        return values

    def _read(self, table: pd.DataFrame | np.ndarray, notes: list[str]) -> dict[Hashable, Values] | None:
        """Return a cohort's typed columns, unless all are plain numbers, and add to `notes` what was decided."""
        types = {name: self.types_[name] for name in self._used}
        if all(trained.kind == "number" for trained in types.values()) and _all_plain(table):
            return None
        untyped = RawTable(pd.DataFrame(table))
        values = read_columns(untyped, types)
        notes += untyped.notes
        return values

    def _listed(self, names: Iterable[Hashable] | None, parameter: str) -> list[Hashable]:
        """Return the columns that an option gives by name or position, in the table's order."""
        if names is None:
            return []
        known = dict[Hashable, Hashable](enumerate(self.columns_)) | {name: name for name in self.columns_}
        listed = dict.fromkeys(known.get(name, name) for name in as_names(names))
        require_columns(listed, self.columns_, f"which is listed in {option(parameter)}")
        return [name for name in self.columns_ if name in listed]

    def _aligned(self, X: Any) -> pd.DataFrame | np.ndarray:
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

    def _encode(
        self, table: pd.DataFrame | np.ndarray, names: list[Hashable], values: dict[Hashable, Values] | None
    ) -> tuple[np.ndarray, np.ndarray, dict[Hashable, dict[str, int]]]:
        """Return a new features x subjects array (NaN if unknown), each feature's index in names, and new labels."""
        unseen: dict[Hashable, dict[str, int]] = {}
        widths = [len(self._indicated[name]) if name in self._indicated else 1 for name in names]
        source = np.repeat(np.arange(len(names)), widths)
        if values is not None:
            raw = np.empty((len(source), len(table)))
            for name, stop, width in zip(names, np.cumsum(widths), widths, strict=True):
                if name not in self._indicated:
                    raw[stop - 1] = as_floats(values[name])
                elif new := self._indicate(name, values[name], raw[stop - width : stop]):
                    unseen[name] = new
        elif isinstance(table, np.ndarray):
            raw = table.T[np.array(names, dtype=np.intp)].astype(np.float64, order="C")
        else:
            chosen = table if names_of(table) == names else table[names]
            raw = np.array(chosen.to_numpy().T, dtype=np.float64, order="C")
        if np.isfinite(raw).all():
            return raw, source, unseen
        if np.isinf(raw).any():
            feature, position = np.argwhere(np.isinf(raw))[0].tolist()
            name, (row, place) = names[source[feature]], locate(table, position)
            finding = f"Column {name!r} is infinite in {place}."
            raise TableError(Problem(Cause.INFINITE, name, finding, "Correct or empty it.", row))
        raw[np.isnan(raw)] = np.nan  # R writes NA as a signalling NaN, on which arithmetic warns
        return raw, source, unseen

    def _indicate(self, name: Hashable, column: pd.Categorical, out: np.ndarray) -> dict[str, int]:
        """Write a column's indicators into out, and count the rows of each label that training lacked."""
        codes, labels = column.codes.astype(np.intp), column.categories.tolist()
        place = {label: index for index, label in enumerate(labels)}
        np.equal(np.array([place.get(level, -2) for level in self._indicated[name]])[:, None], codes, out=out)
        seen = set(self.types_[name].levels)
        out[:, np.array([*(label not in seen for label in labels), True])[codes]] = np.nan
        counts = np.bincount(codes + 1)[1:]
        return {label: int(counts[index]) for label, index in place.items() if label not in seen}


def _indicated_levels(column: pd.Categorical, redundant: bool) -> list[str]:
    levels = column.categories.tolist()
    if len(levels) > MAX_LEVELS:
        commonest = np.argsort(-np.bincount(column.codes[column.codes >= 0]), kind="stable")[:MAX_LEVELS]
        return [levels[index] for index in np.sort(commonest)]
    return levels if redundant and len(levels) > 2 else levels[1:]


def _all_plain(table: pd.DataFrame | np.ndarray) -> bool:
    if isinstance(table, np.ndarray):
        return True
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in table.dtypes.tolist())


def _middle(ordered: np.ndarray) -> np.ndarray:
    """Return the median of values that are sorted along the last axis."""
    return (ordered[..., (ordered.shape[-1] - 1) // 2] + ordered[..., ordered.shape[-1] // 2]) / 2
