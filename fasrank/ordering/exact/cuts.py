"""Zero-half cuts, among them the Möbius ladders.

Add some rows and, for each column whose coefficient comes out odd, its nearer bound. If the right side is odd, half
of the sum can be rounded up, and the point violates the result when the slacks add up to less than 1. Such sets are
found as odd cycles (Caprara and Fischetti): a row links two of its fractional columns, and pays to round the others.
"""

import numpy as np

from fasrank.ordering.exact.paths import odd_walks
from fasrank.ordering.exact.relaxation import ENTRY, Relaxation, Rows
from fasrank.ordering.problem.graph import group

_FRACTIONAL = 0.02
_MOST_SLACK = 0.9
_MOST_CUTS = 300
_MOST_TERMS = 200  # long cuts and large coefficients slow the sweeps by more than they help the bound
_LARGEST_COEF = 4


def odd_cycle_cuts(lp: Relaxation) -> Rows:
    """Return valid rows that the present point violates."""
    x, rows = lp.columns["x"].copy(), lp.rows
    off = np.minimum(x, 1 - x)
    column, coef = lp.entries["column"].astype(np.int32), lp.entries["coef"]
    owner, odd = np.arange(lp.n_rows, dtype=np.int32).repeat(rows["size"]), coef & 1
    slack = np.maximum(np.bincount(owner, coef * x[column], lp.n_rows) - rows["rhs"], 0)
    price = slack + np.bincount(owner, odd * off[column], lp.n_rows)
    parity = (np.bincount(owner, odd * (x[column] > 0.5), lp.n_rows).astype(np.int64) + rows["rhs"]) & 1
    links = (odd * off[column] > _FRACTIONAL) & (price[owner] - off[column] < _MOST_SLACK + 0.5)
    ends = column[links], owner[links]
    by_column = group(lp.n_columns, *ends, off[ends[0]])[:2]
    by_row = group(lp.n_rows, *ends[::-1], off[ends[0]])[:2]
    walk, row, work = odd_walks(by_column, by_row, price, parity, off, _MOST_SLACK, _MOST_CUTS)
    lp.work += 20 * work + 50 * lp.n_entries
    return _halved_sums(lp, x, walk, row)


def _halved_sums(lp: Relaxation, x: np.ndarray, cut: np.ndarray, row: np.ndarray) -> Rows:
    """Add each ``row`` to its ``cut``, then halve and round; keep the cuts that are violated and small."""
    n_cuts, size = int(cut.max(initial=-1)) + 1, lp.rows["size"][row]
    entries = lp.entries[(lp.rows["start"][row] - size.cumsum() + size).repeat(size) + np.arange(size.sum())]
    terms, term_of = np.unique(cut.repeat(size) * lp.n_columns + entries["column"], return_inverse=True)
    total = np.bincount(term_of, entries["coef"], len(terms)).astype(np.int64)
    owner, column = np.divmod(terms, lp.n_columns)
    # An odd coefficient goes down with -x >= -1 where x is high, and up with x >= 0 where it is low.
    lowered = (total & 1) * (x[column] > 0.5)
    coef = (total + 1) // 2 - lowered
    side = np.bincount(cut, lp.rows["rhs"][row], n_cuts) - np.bincount(owner, lowered, n_cuts)
    rhs = (side.astype(np.int64) + 1) // 2
    length = np.bincount(owner[coef != 0], minlength=n_cuts)
    good = (length <= _MOST_TERMS) & (np.bincount(owner, coef * x[column], n_cuts) < rhs - (1 - _MOST_SLACK) / 2)
    good[owner[abs(coef) > _LARGEST_COEF]] = False
    kept = good[owner] & (coef != 0)
    result = np.empty(np.count_nonzero(kept), ENTRY)
    result["column"], result["coef"] = column[kept], coef[kept]
    return Rows(np.append(0, length[good].cumsum()), rhs[good], result)
