"""Turn a table with one row for each arc into numbered arcs, whether it came from a file or from the user."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.ordering.problem.labels import respelt_pairs
from fasrank.ordering.problem.readings import advice
from fasrank.ordering.problem.roles import Roles, UnclearColumns, column_roles, lists_results
from fasrank.ordering.problem.row_arcs import row_arcs
from fasrank.ordering.problem.weight_cells import BadArc
from fasrank.system.arrays import first_true
from fasrank.system.cores import cores
from fasrank.system.numerals import flags, text_array
from fasrank.system.threads import map_in_threads

_MANY_ARCS = 500_000  # from here on, a table of all labels may outgrow the processor's cache,
_SAMPLE = 10_000  # unless half of this many arcs repeat a tail


def table_arcs(
    frame: pd.DataFrame, given: Roles, unweighted: bool = False, in_file: bool = False
) -> tuple[list[Hashable], tuple[Any, Any, Any]]:
    """Return the items' labels as they first appear, and the tails, heads and weights (or None) of the arcs.

    Raises UnclearColumns with the options that would read the table, which differ a little if it is `in_file`.
    """
    frame = with_distinct_names(frame)
    try:
        roles = column_roles(frame, given, unweighted)
    except UnclearColumns as error:
        raise UnclearColumns(f"{error} {advice(frame, in_file)}") from None
    labels, first, second = _numbered(frame[roles.items[0]], frame[roles.items[1]])
    rows, turned, weights, unplayed = row_arcs(frame, roles)
    if unplayed:
        warnings.warn(f"{unplayed:,} of the {len(frame):,} matches have no result, and give no arc.", stacklevel=3)
    if not in_file and lists_results(frame, given) and (pairs := respelt_pairs(labels)):
        warnings.warn("Labels are read as typed, so {!r} and {!r} are different items.".format(*pairs[0]), stacklevel=3)
    tail, head = first[rows], second[rows]
    if turned is not None:
        tail, head = np.where(turned, head, tail), np.where(turned, tail, head)
    return labels, (tail, head, weights)


def with_distinct_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table with a second column "PTS" named "PTS (2)", and so on, so that an option can name it."""
    if frame.columns.is_unique:
        return frame
    names = list(frame.columns)
    repeats = [names[: k + 1].count(name) for k, name in enumerate(names)]
    return frame.set_axis([f"{name} ({k})" if k > 1 else name for name, k in zip(names, repeats, strict=True)], axis=1)


def _numbered(tail: pd.Series, head: pd.Series) -> tuple[list[Hashable], np.ndarray, np.ndarray]:
    """Return the labels in the order in which the arcs name them, and the numbers of the tails and of the heads."""
    if tail.dtype == head.dtype == "string":
        codes, labels = _factorize_texts([text_array(tail), text_array(head)])
    else:
        columns = [tail, head] if tail.dtype == head.dtype else [tail.astype(object), head.astype(object)]
        _require_ends([(end.isna() | (end == "")).to_numpy(dtype=bool) for end in columns])
        codes, labels = pd.concat(columns, ignore_index=True).factorize()
    codes = codes.reshape(2, -1)
    first_seen = np.full(len(labels), codes.size)
    for side in (0, 1):
        np.minimum.at(first_seen, codes[side], np.arange(side, codes.size, 2))
    order = first_seen.argsort()
    numbers = order.argsort().astype(np.int32)
    return labels.take(order).tolist(), numbers[codes[0]], numbers[codes[1]]


def _require_ends(absent: list[np.ndarray]) -> None:
    if (lacking := first_true(absent[0] | absent[1])) is not None:
        raise BadArc(lacking, "the arc lacks an end. Name both ends, or remove the arc.")


def _factorize_texts(columns: list[pa.Array]) -> tuple[np.ndarray, pa.Array]:
    """Do as ``factorize``. Many texts are split by their last byte: smaller tables are quicker, and share cores."""
    _require_ends([flags(pc.equal(column, "")) for column in columns])
    n = len(columns[0])
    if n < _MANY_ARCS or 2 * len(columns[0][:: n // _SAMPLE + 1].unique()) < min(n, _SAMPLE):
        whole = pa.concat_arrays(columns).dictionary_encode()
        return whole.indices.to_numpy(), whole.dictionary
    last = np.concatenate([_last_bytes(column) for column in columns])
    groups = np.split(last.argsort(kind="stable"), np.bincount(last).cumsum()[:-1])

    def encode(group: np.ndarray) -> pa.Array:
        tails, heads = np.split(group, [group.searchsorted(len(columns[0]))])
        return pa.concat_arrays([columns[0].take(tails), columns[1].take(heads - len(columns[0]))]).dictionary_encode()

    codes = np.empty(len(last), np.int32)
    labels: list[pa.Array] = []
    for group, part in zip(groups, map_in_threads(encode, groups, cores(None)), strict=True):
        codes[group] = part.indices.to_numpy() + sum(len(earlier) for earlier in labels)
        labels.append(part.dictionary)
    return codes, pa.concat_arrays(labels)


def _last_bytes(texts: pa.Array) -> np.ndarray:
    _, offsets, characters = texts.buffers()
    ends = np.frombuffer(offsets, np.int64)[texts.offset + 1 :][: len(texts)]
    return np.frombuffer(characters, np.uint8)[ends - 1]
