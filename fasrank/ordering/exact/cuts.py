"""Zero-half cuts, among them the Möbius ladders.

Add some rows and, for each column whose coefficient comes out odd, its nearer bound. If the right side is odd, half
of the sum can be rounded up, and the point violates the result when the slacks add up to less than 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fasrank.ordering.exact.odd_walks import odd_walks
from fasrank.ordering.exact.rows import ENTRY, Rows, entries_of

_SLACKS = (0.3, 0.6, 0.9)  # the most violated cuts are also the quickest to find, so they are sought first
_STEPS, _ROW_STEPS = 400_000, 40  # that a search may take, and more for each row; its later steps find little
_STEP_WORK, _ROW_WORK, _CALL_WORK = 10, 100, 300_000
_MOST_CUTS = 1000
_MOST_TERMS = 36  # long cuts and large coefficients slow the sweeps by more than they help the bound
LARGEST_COEF = 4


class Origins(NamedTuple):
    """Cut k is half the sum of the next ``n_rows[k]`` rows, and of ``-x >= -1`` for ``n_lowered[k]`` columns."""

    n_rows: np.ndarray
    rows: np.ndarray
    n_lowered: np.ndarray
    lowered: np.ndarray


class Cuts(NamedTuple):
    """New rows, a call that says where they come from, and the work of finding them."""

    rows: Rows
    origins: Callable[[], Origins]
    work: int


def odd_cycle_cuts(x: np.ndarray, rows: np.ndarray, entries: np.ndarray) -> Cuts:
    """Return rows that follow from ``rows`` and that ``x`` violates."""
    walk, row, steps = odd_walks(x, rows, entries, _SLACKS, _MOST_CUTS, _STEPS + _ROW_STEPS * len(rows))
    return Cuts(*_halved_sums(x, rows[row], entries, walk), _STEP_WORK * steps + _ROW_WORK * len(rows) + _CALL_WORK)


def _halved_sums(
    x: np.ndarray, rows: np.ndarray, entries: np.ndarray, cut: np.ndarray
) -> tuple[Rows, Callable[[], Origins]]:
    """Add each of ``rows`` to its ``cut``, then halve and round; keep the cuts that are violated and small."""
    n_cuts, size = int(cut.max(initial=-1)) + 1, rows["size"]
    entries = entries_of(entries, rows["start"], size)
    terms, term_of = np.unique(cut.repeat(size) * len(x) + entries["column"], return_inverse=True)
    total = np.bincount(term_of, entries["coef"], len(terms)).astype(np.int64)
    owner, column = np.divmod(terms, len(x))
    # An odd coefficient goes down with -x >= -1 where x is high, and up with x >= 0 where it is low.
    lowered = (total & 1) * (x[column] > 0.5)
    coef = (total + 1) // 2 - lowered
    side = np.bincount(cut, rows["rhs"], n_cuts) - np.bincount(owner, lowered, n_cuts)
    rhs = (side.astype(np.int64) + 1) // 2
    length = np.bincount(owner[coef != 0], minlength=n_cuts)
    good = (length <= _MOST_TERMS) & (np.bincount(owner, coef * x[column], n_cuts) < rhs - (1 - _SLACKS[-1]) / 2)
    good[owner[abs(coef) > LARGEST_COEF]] = False
    kept = good[owner] & (coef != 0)
    result = np.empty(np.count_nonzero(kept), ENTRY)
    result["column"], result["coef"] = column[kept], coef[kept]

    def origins() -> Origins:
        parents, bounds = np.flatnonzero(good[cut]), good[owner] & (lowered == 1)
        n_rows, n_lowered = (np.bincount(of, minlength=n_cuts)[good] for of in (cut, owner[bounds]))
        return Origins(n_rows, rows.take(parents[cut[parents].argsort(kind="stable")]), n_lowered, column[bounds])

    return Rows(np.append(0, length[good].cumsum()), rhs[good], result), origins
