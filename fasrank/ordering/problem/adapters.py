"""Read other libraries' objects without importing those libraries."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

EXACT_FLOATS = 2**53  # from here on, a float cannot hold every whole number
ROUNDED = "has more digits than a float holds, and others are not whole. Scale the weights to whole numbers."


def is_from(value: Any, module: str, *classes: str) -> bool:
    """Say whether ``value`` is one of a module's classes. If the module is not loaded, it cannot be."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in classes))


def exact_array(values: Any) -> np.ndarray:
    """Do as ``np.asarray``, but do not round a long whole number because a 1.0 stands beside it."""
    array = np.asarray(values)
    if array.dtype.kind != "f" or hasattr(values, "dtype") or not EXACT_FLOATS <= array.max(initial=0) < 2**63:
        return array
    given = np.array(values, dtype=object)
    if array.min() >= 0 and not (array % 1).any():
        return given.astype(np.int64)
    if rounded := [value for value in given[array >= EXACT_FLOATS] if int(value) != int(float(value))]:
        raise ValueError(f"the weight {rounded[0]} {ROUNDED}")
    return array


def as_frame(table: Any) -> Any:
    """Return any library's table, or rows, as a DataFrame."""
    import pandas as pd

    if isinstance(table, pd.DataFrame):
        return table
    return table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)


def is_table(value: Any) -> bool:
    """Say whether a value has named columns, as a frame of pandas, Polars or Arrow and a structured array do."""
    structured = isinstance(value, np.ndarray) and value.dtype.names is not None
    return structured or is_from(value, "pandas", "DataFrame") or hasattr(value, "to_pandas")


def frame_matrix(table: Any, labels: Iterable[Hashable] | None) -> tuple[Any, Iterable[Hashable] | None]:
    """Return a DataFrame's values, with columns in the order of the rows, and its labels. Pass anything else on."""
    if not is_from(table, "pandas", "DataFrame"):
        return table, labels
    rows, columns = table.index, table.columns
    if len(rows) == len(columns) and not rows.equals(columns):
        if rows.is_unique and columns.is_unique and rows.isin(columns).all():
            table = table[rows]
        elif list(map(str, rows)) != list(map(str, columns)):
            raise ValueError(
                f"The rows and the columns must name the same items, once each; the rows start {list(rows[:3])} and "
                f"the columns {list(columns[:3])}. Set the index, add absent items with .reindex(..., fill_value=0), "
                "or pass .to_numpy() to match them by position. For a table of arcs use Tournament.from_edges."
            )
    values = table.to_numpy()
    if values.dtype.kind == "f" and values.max(initial=0) >= EXACT_FLOATS:  # columns of integers may have lost digits
        values = table.astype(object).to_numpy()
    return values, rows if labels is None else labels


def graph_arcs(graph: Any, weight: Hashable) -> tuple[list[Hashable], tuple[np.ndarray, np.ndarray, list]]:
    """Return a NetworkX digraph's nodes and arcs."""
    if not graph.is_directed():
        raise TypeError("The graph is undirected, so its edges prefer no order. Pass a DiGraph or a MultiDiGraph.")
    if weight not in ("weight", None) and graph.size() and not any(weight in arc[2] for arc in graph.edges(data=True)):
        present = sorted({str(name) for arc in graph.edges(data=True) for name in arc[2]})
        raise ValueError(f"No arc has the attribute {weight!r}, named in weight=. The arcs have {present}.")
    return indexed_arcs(graph.edges() if weight is None else graph.edges(data=weight, default=1), graph.nodes)


def refuse_keys(tail: np.ndarray, head: np.ndarray, weights: list) -> None:
    """Refuse third values that count each pair's arcs from 0, as those of ``list(MultiDiGraph.edges)`` do."""
    seen: Counter[tuple[int, int]] = Counter()
    for u, v, weight in zip(tail, head, weights, strict=True):
        if type(weight) is not int or weight != seen[u, v]:
            return
        seen[u, v] += 1
    if len(seen) < len(weights):
        raise ValueError(
            "The arcs' third values look like a MultiDiGraph's keys, which are not weights. Pass the graph itself or, "
            "if they are weights, give them as floats."
        )


def indexed_arcs(
    arcs: Iterable[Sequence[Any]], nodes: Iterable[Hashable] = ()
) -> tuple[list[Hashable], tuple[np.ndarray, np.ndarray, list]]:
    """Number ``nodes`` and then the other ends of ``arcs`` as they appear; return the names and the numbered arcs."""
    index = {node: k for k, node in enumerate(nodes)}
    ends, weights = [], []
    for number, arc in enumerate(_rows(arcs)):
        if not _is_row(arc):
            raise ValueError(f"Arc {number} is {arc!r}. Give each arc as (from, to) or (from, to, weight).")
        if any(end is None or end != end for end in arc[:2]):
            raise ValueError(f"Arc {number}, {arc!r}, lacks an end. Name both ends, or remove the arc.")
        ends.append(index.setdefault(arc[0], len(index)))
        ends.append(index.setdefault(arc[1], len(index)))
        weights.append(arc[2] if len(arc) == 3 else 1)
    labels, pairs = list(index), np.array(ends, dtype=np.int32)
    if not all(map(_is_number, set(map(type, weights)))):
        weights = [_weight(value, labels[ends[2 * k]], labels[ends[2 * k + 1]]) for k, value in enumerate(weights)]
    return labels, (pairs[0::2], pairs[1::2], weights)


def _rows(arcs: Any) -> Iterable[Any]:
    if is_from(arcs, "networkx.classes.reportviews", "OutMultiEdgeView"):
        return arcs()  # without the keys, which would pass for weights
    if is_from(arcs, "networkx.classes.reportviews", "OutMultiEdgeDataView") and arcs.keys:
        return (arc[:2] + arc[3:] for arc in arcs)
    if isinstance(arcs, dict) or (is_from(arcs, "pandas", "Series") and arcs.index.nlevels == 2):
        return ((*pair, value) if isinstance(pair, tuple) else {pair: value} for pair, value in arcs.items())
    return arcs.tolist() if isinstance(arcs, np.ndarray) else arcs


def _is_row(arc: Any) -> bool:
    listed = type(arc) is tuple or (hasattr(arc, "__len__") and not isinstance(arc, str | bytes | Set | Mapping))
    return listed and len(arc) in (2, 3)


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__")


def _weight(value: Any, tail: Hashable, head: Hashable) -> Any:
    """Return an arc's third value, or the weight in it if it holds NetworkX's attributes."""
    weight = value.get("weight", 1) if isinstance(value, dict) else value
    if not _is_number(weight):
        raise ValueError(f"The weight of the arc {tail!r} -> {head!r} is {weight!r}. Give a real number, at least 0.")
    return weight
