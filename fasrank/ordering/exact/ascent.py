"""Coordinate ascent on the relaxation's dual, under a proximal term that follows the primal point.

With a centre x0 and a step eta, the point is ``x = clip(x0 - eta * reduced, 0, 1)``. A sweep moves each row's dual
toward the value that would satisfy the row, and every two sweeps the centre moves to x. A round works in floats on
the *changes* of the duals and then adds them to the exact ones, so rounding error never builds up.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.rows import with_room

_VARIABLE = np.dtype([("z", "f8"), ("x", "f8"), ("x_sum", "f8"), ("column", "i8")])
_ACTIVE = np.dtype([("change", "f8"), ("floor", "f8"), ("sum", "f8"), ("step", "f4"), ("rhs", "f4"),
                    ("size", "u4"), ("row", "u4")])  # fmt: skip
_TERM = np.dtype([("slot", "u4"), ("coef", "f4")])

OVERSHOOT = 1.5
_FIRST_ETA = 1.0  # over the weight of a typical backward arc
_SETTLED = 0.5  # a column whose reduced cost holds it this far beyond 0 or 1 does not keep its rows in a round
_SLICE = 5_000_000  # terms visited between two looks at the clock
LARGEST_DUAL = 2.0**61


class Ascent:
    """Rounds of sweeps on ``relaxation``. ``typical`` is the weight of a typical backward arc."""

    def __init__(self, relaxation: Relaxation, typical: float) -> None:
        self.relaxation = relaxation
        self.eta = _FIRST_ETA / (typical * 2.0**relaxation.shift)
        self._variables, self._active, self._terms = np.zeros(0, _VARIABLE), np.zeros(0, _ACTIVE), np.zeros(0, _TERM)

    def round(self, steps: int, average: bool, expired: Callable[[], bool]) -> None:
        """Move the centre ``steps`` times.

        With ``average`` the round ends at the mean of its points, which stops them circling a fractional optimum.
        """
        lp = self.relaxation
        self._variables = with_room(self._variables, 0, lp.n_columns + 1)
        self._active = with_room(self._active, 0, lp.n_rows)
        self._terms = with_room(self._terms, 0, lp.n_entries + 2 * lp.n_rows)
        n_variables, n_active, n_terms = _select(
            lp.columns, lp.rows, lp.entries, self._variables, self._active, self._terms, self.eta
        )
        variables, active = self._variables[:n_variables], self._active[:n_active]
        done, chunk = 0, max(_SLICE // (2 * n_terms + 1), 1)
        while done < steps and not (done and expired()):
            _sweep(variables, active, self._terms, min(chunk, steps - done))
            lp.spend(2 * n_terms * min(chunk, steps - done))
            done = min(done + chunk, steps)
        primal, dual = _fold(lp.columns, lp.rows, variables, active, self.eta, done, average)
        self.eta = next_eta(self.eta, primal, dual)


def next_eta(eta: float, primal: float, dual: float) -> float:
    """Lengthen the step if the point drifts while the duals rest, and shorten it in the reverse case."""
    if primal > dual:
        return min(eta * (2.0 if primal > 3 * dual else 1.3), 1.0)
    if 100 * primal < dual:
        return max(eta / (2.0 if 10_000 * primal < dual else 1.3), 1 / LARGEST_DUAL)
    return eta


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})  # so it needs no branch; these flags reorder nothing
def _clip(z: float) -> float:
    return min(max(z, 0.0), 1.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _select(
    columns: np.ndarray,
    rows: np.ndarray,
    entries: np.ndarray,
    variables: np.ndarray,
    active: np.ndarray,
    terms: np.ndarray,
    eta: float,
) -> tuple[int, int, int]:
    """Pack the rows that can move, without their fixed columns; count the variables, the rows and the terms.

    Short rows are padded to three terms with variable 0, which stands for no column.
    """
    n_variables, n_active, n_terms = 1, 0, 0
    for e in range(len(columns)):
        columns[e].slot = 0
    for i in range(len(rows)):
        row = rows[i]
        rhs = lack = 1.0 * row.rhs
        norm = least = 0
        loose = False
        for k in range(row.start, row.start + row.size):
            column, coef = columns[entries[k].column], entries[k].coef
            if column.fixed:
                rhs -= coef * column.x
                lack -= coef * column.x
            else:
                z = column.x - eta * column.reduced
                lack -= coef * _clip(z)
                norm += coef * coef
                least += coef if coef < 0 else 0
                loose |= abs(z - 0.5) < 0.5 + _SETTLED
        if norm == 0 or (least >= rhs and not row.equal):
            row.dual = 0  # the fixed columns alone settle this row
            continue
        if not (loose or lack > 0 or (lack < 0 and (row.dual > 0 or row.equal))):
            continue
        first = n_terms
        for k in range(row.start, row.start + row.size):
            column = columns[entries[k].column]
            if column.fixed:
                continue
            if column.slot == 0:
                column.slot = n_variables
                variable = variables[n_variables]
                variable.x, variable.z = column.x, column.x - eta * column.reduced
                variable.x_sum, variable.column = 0.0, entries[k].column
                n_variables += 1
            terms[n_terms].slot, terms[n_terms].coef = column.slot, entries[k].coef
            n_terms += 1
        while n_terms < first + 3:
            terms[n_terms].slot, terms[n_terms].coef = 0, 0.0
            n_terms += 1
        packed = active[n_active]
        packed.change, packed.sum, packed.step = 0.0, 0.0, OVERSHOOT / norm
        packed.floor = -np.inf if row.equal else -eta * row.dual
        packed.rhs, packed.size, packed.row = rhs, n_terms - first, i
        n_active += 1
    return n_variables, n_active, n_terms


@njit(cache=True, nogil=True)
def _sweep(variables: np.ndarray, active: np.ndarray, terms: np.ndarray, steps: int) -> None:
    """Sweep twice for each move of the centre. Changes of duals are held multiplied by eta."""
    one, two = np.uint64(1), np.uint64(2)  # unsigned indices spare Numba its test for negative ones
    for sweep in range(2 * steps):
        at = np.uint64(0)
        for i in range(len(active)):
            row = active[i]
            end = at + row.size
            if row.size == 3:
                a, b, c = variables[terms[at].slot], variables[terms[at + one].slot], variables[terms[at + two].slot]
                sa, sb, sc = terms[at].coef, terms[at + one].coef, terms[at + two].coef
                za, zb, zc = a.z, b.z, c.z
                change = row.change + row.step * (row.rhs - sa * _clip(za) - sb * _clip(zb) - sc * _clip(zc))
                change = change if change > row.floor else row.floor
                move = change - row.change
                a.z, b.z, c.z = za + move * sa, zb + move * sb, zc + move * sc
            else:
                lack = np.float64(row.rhs)
                for k in range(at, end):
                    lack -= terms[k].coef * _clip(variables[terms[k].slot].z)
                change = row.change + row.step * lack
                change = change if change > row.floor else row.floor
                move = change - row.change
                if move != 0:
                    for k in range(at, end):
                        variables[terms[k].slot].z += move * terms[k].coef
            row.change = change
            row.sum += change
            at = end
        for k in range(len(variables) if sweep & 1 else 0):
            variable = variables[k]
            x = _clip(variable.z)
            variable.z += x - variable.x
            variable.x = x
            variable.x_sum += x


@njit(cache=True, nogil=True, error_model="numpy")
def _fold(
    columns: np.ndarray,
    rows: np.ndarray,
    variables: np.ndarray,
    active: np.ndarray,
    eta: float,
    steps: int,
    average: bool,
) -> tuple[float, float]:
    """Write a round's result back; return how far the point and the duals moved, squared, on one scale."""
    primal = dual = 0.0
    for e in range(len(columns)):
        column = columns[e]
        if column.fixed:
            continue
        if column.slot == 0:
            x = _clip(column.x - steps * eta * column.reduced)
        else:
            x = variables[column.slot].x_sum / steps if average else variables[column.slot].x
        primal += (x - column.x) * (x - column.x)
        column.x = x
    for i in range(len(active)):
        packed = active[i]
        row = rows[packed.row]
        change = packed.sum / (2 * steps) if average else packed.change
        dual += change * change / packed.step
        if packed.change <= packed.floor and change <= 0.9 * packed.floor:
            row.dual = 0
        elif abs(row.dual + change / eta) < LARGEST_DUAL:
            moved = row.dual + np.int64(np.rint(change / eta))
            row.dual = moved if moved > 0 or row.equal else 0
    return primal, dual
