"""Turn the rows of a table whose roles are known into arcs between its two columns of items."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.ordering.problem import matches
from fasrank.ordering.problem.adapters import exact_array
from fasrank.ordering.problem.roles import Roles
from fasrank.ordering.problem.weight_cells import BadArc, parse_weights


class RowArcs(NamedTuple):
    """Arc k comes from row ``rows[k]``, and runs from the second item to the first where it is `turned`."""

    rows: np.ndarray | slice
    turned: np.ndarray | None
    weights: Any  # None, for 1 each
    unplayed: int = 0  # rows that have no result


def row_arcs(frame: pd.DataFrame, roles: Roles) -> RowArcs:
    """Return the arcs, of which a draw has none, or raise BadArc."""
    if not (roles.winner or roles.scores or roles.draw or len(roles.weight) == 2):
        return RowArcs(slice(None), None, _weights(frame, roles.weight[0]) if roles.weight else None)
    leads = _leads(frame, roles)
    if roles.draw:
        leads = np.where(matches.draws(frame[roles.draw[0]]), 0, leads)
    rows = np.flatnonzero(np.abs(leads) == 1)
    try:
        weights = [_weights(frame.iloc[rows], name) for name in roles.weight]
    except BadArc as error:
        raise BadArc(int(rows[error.position]), error.problem) from None
    if len(weights) < 2:
        return RowArcs(rows, leads[rows] < 0, weights[0] if weights else None, int(np.isnan(leads).sum()))
    both = exact_array(np.concatenate([np.asarray(side, dtype=object) for side in weights]).tolist())
    kept = both != 0
    return RowArcs(np.tile(rows, 2)[kept], np.repeat([False, True], len(rows))[kept], both[kept])


def _leads(frame: pd.DataFrame, roles: Roles) -> np.ndarray:
    if roles.winner:
        return matches.winner_leads(frame[roles.items[0]], frame[roles.items[1]], frame[roles.winner[0]])
    if len(roles.scores) == 2:
        return matches.score_leads(frame[roles.scores[0]], frame[roles.scores[1]], frame.attrs.get("decimal"))
    return matches.result_leads(frame[roles.scores[0]], roles.items[0]) if roles.scores else np.ones(len(frame))


def _weights(frame: pd.DataFrame, name: Any) -> Any:
    column = frame[name]
    if pd.api.types.infer_dtype(column) == "string":
        return parse_weights(column, frame.attrs.get("decimal"))
    if column.dtype == object:  # as NetworkX's attributes may be
        return [value.get("weight", 1) if isinstance(value, dict) else value for value in column]
    return column
