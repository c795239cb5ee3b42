"""Write down a proof while it is found: the rows that it uses, the splits of its tree, and the duals of each leaf."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fasrank.ordering.exact.cuts import LARGEST_COEF, Cuts
from fasrank.ordering.exact.greedy_packing import Packing
from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.rows import ENTRY, Rows, entries_of, row_keys
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.proof import ProofStep, packed, packed_lists, unsplit_statement
from fasrank.system.spool import Spool

if TYPE_CHECKING:
    from fasrank.ordering.exact.branching import Node
    from fasrank.ordering.exact.pool import Pool

_CYCLES = 100_000  # in one step, so that neither writing nor checking needs much memory


class _Duals(NamedTuple):
    """Values on rows of the pool, and the bound that they prove. With no ``rows``, they are the root's best."""

    bound: int
    rows: np.ndarray | None = None
    values: np.ndarray | None = None


class Record:
    """The `Argument` of one relaxation, in which no column is fixed but by a split. Bounds are in its finer units.

    A fault while recording, such as a full disk, does not stop the search: it is raised when the record is read.
    """

    def __init__(self, shift: int) -> None:
        self._shift, self._spool = shift, Spool()
        self._number: dict[int, int] = {}  # of each row that has been written, by its key
        self._n_rows = 0
        self._root: tuple[np.ndarray, np.ndarray] | None = None  # the rows with duals at its best bound; their entries
        self._pool: Pool | None = None
        self._of_pool = np.zeros(0, np.int64)  # the number of each of the pool's rows, or -1
        self._splits: list[tuple[int, int]] = []
        self._open = {0: _Duals(0)}  # for each open node, the best of its own duals and its ancestors'
        self._closed = 2**62  # the least that a closed leaf proves, in whole weights
        self._busy = False
        self._fault: Exception | None = None

    @property
    def bound(self) -> int:
        """What is proved, in whole weights. It is 0 if Ctrl-C has left a step half written."""
        return 0 if self._busy else min([self._closed, *(self._whole(duals.bound) for duals in self._open.values())])

    def note_root(self, lp: Relaxation) -> None:
        """Keep the duals, which have just been evaluated, if they are the best so far."""
        if lp.bound > self._open[0].bound:
            with self._writing():
                self._root, self._open[0] = None, _Duals(lp.bound)  # so that there are never two copies
                entries = np.frombuffer(lp.entries.tobytes(), ENTRY)  # far quicker than field by field
                self._root = lp.rows.take(np.flatnonzero(lp.rows["dual"])), entries

    def note_cuts(self, cuts: Cuts, entries: np.ndarray) -> None:
        if self._fault or not len(cuts.rows.rhs):
            return
        with self._writing():
            origins = cuts.origins()
            rows = packed_lists("rows", origins.n_rows, self._numbers(origins.rows, entries))
            self._spool.append({"rule": "cuts", **rows, **packed_lists("bounds", origins.n_lowered, origins.lowered)})
            for key in row_keys(cuts.rows).tolist():
                self._number.setdefault(key, self._n_rows)
                self._n_rows += 1

    def begin_tree(self, pool: "Pool") -> None:
        self._pool = pool

    def note_children(self, parent: "Node", children: list["Node"]) -> list["Node"]:
        """Return the children with their numbers. A lone one takes its parent's place."""
        self._busy = True
        best, numbers = self._open.pop(parent.number), [parent.number]
        if len(children) == 2:
            numbers = [2 * len(self._splits) + 1, 2 * len(self._splits) + 2]
            self._splits.append((parent.number, int((children[0].fixed != children[1].fixed).argmax())))
        for number, child in zip(numbers, children, strict=True):
            self._open[number] = _Duals(child.bound, child.rows, child.duals) if child.bound > best.bound else best
        self._busy = False
        return [child._replace(number=number) for number, child in zip(numbers, children, strict=True)]

    def note_leaf(self, number: int, cost: int) -> None:
        """Close a node. It need prove no more than ``cost``."""
        with self._writing():
            duals = self._open.pop(number)
            goal = min(self._whole(duals.bound), cost)
            self._closed = min(self._closed, goal)
            if not self._fault:
                self._write_leaf(number, duals, goal)

    def end(self, columns: np.ndarray) -> None:
        """Keep the relaxation's columns, of which there will be no more."""
        with self._writing():
            self._arcs = columns["tail"].copy(), columns["head"].copy(), columns["weight"] >> self._shift

    def statement(self) -> ProofStep:
        """Close the nodes that are still open, which a search need not wait for, and say what they all prove."""
        bound = self.bound
        for number in list(self._open):
            self.note_leaf(number, bound)
        self._root = self._pool = None
        if self._fault or self._busy:
            raise self._fault or OSError("Its recording was interrupted.")
        arcs = dict(zip(("tail", "head", "weight"), map(packed, self._arcs), strict=True))
        split, on = np.array(self._splits, np.int64).reshape(-1, 2).T
        return {**arcs, "bound": bound, "split": packed(split), "on": packed(on)}

    def steps(self) -> Iterator[ProofStep]:
        return iter(self._spool)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        was_busy, self._busy = self._busy, True
        try:
            yield
        except OSError as error:
            self._fault = OSError(*error.args)  # with no traceback, which would keep the search's arrays
        except MemoryError:
            self._fault = MemoryError("There was not enough memory to record the proof.")
        self._busy = was_busy

    def _whole(self, bound: int) -> int:
        return -(-bound >> self._shift)

    def _write_leaf(self, node: int, duals: _Duals, goal: int) -> None:
        if duals.rows is not None and duals.values is not None and self._pool is not None:
            numbers, values, (rows, entries, _) = self._pool_numbers(duals.rows), duals.values, self._pool.view
            terms = int(rows["size"][duals.rows].sum())
        elif self._root is not None:
            rows, entries = self._root
            numbers, values, terms = self._numbers(rows, entries), rows["dual"], int(rows["size"].sum())
        else:
            numbers = values = np.zeros(0, np.int64)
            terms = 0
        # To move a dual by 1 moves the bound by no more than its row can be slack or short: the sum of its |coef|.
        spare = duals.bound - ((goal - 1 << self._shift) + 1)
        self._spool.append(leaf_step(node, numbers, values, self._shift, spare // (LARGEST_COEF * terms + 1)))

    def _pool_numbers(self, rows: np.ndarray) -> np.ndarray:
        assert self._pool is not None
        pool = self._pool.view
        if len(self._of_pool) < len(pool.rows):
            self._of_pool = np.append(self._of_pool, np.full(len(pool.rows), -1))
        if len(new := rows[self._of_pool[rows] < 0]):
            self._of_pool[new] = self._numbers(pool.rows.take(new), pool.entries)
        return self._of_pool[rows]

    def _numbers(self, rows: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """Return the rows' numbers, and write those that are new. They are cycles, as a cut is written when found."""
        numbers = np.empty(len(rows), np.int64)
        is_last = not (self._open or self._number)  # the only leaf, with no cuts: its many rows need no table
        for first in range(0, len(rows), _CYCLES):
            some, known = rows[first : first + _CYCLES], self._n_rows
            if is_last:
                found, new = known + np.arange(len(some)), some
            else:
                start = np.append(0, some["size"].cumsum())
                terms = entries_of(entries, some["start"], some["size"])
                keys = row_keys(Rows(start, some["rhs"].astype(np.int64), terms)).tolist()
                gap = known - len(self._number)  # a cut that was found twice has a number but no key
                found = np.array([self._number.setdefault(key, gap + len(self._number)) for key in keys], np.int64)
                distinct, at = np.unique(found, return_index=True)
                new = some.take(at[distinct >= known])
            if len(new):
                self._spool.append(cycles_step(new["size"], entries_of(entries, new["start"], new["size"])))
            numbers[first : first + _CYCLES], self._n_rows = found, known + len(new)
        return numbers


class PackingRecord(NamedTuple):
    """The `Argument` of a greedy packing."""

    graph: Sparse
    packing: Packing

    def statement(self) -> ProofStep:
        return unsplit_statement(self.graph, int(self.packing.values.sum()))

    def steps(self) -> Iterator[ProofStep]:
        yield cycles_step(np.diff(self.packing.start), self.packing.entries(self.graph))
        yield leaf_step(0, np.arange(len(self.packing.values)), self.packing.values, shift=0, play=0)


def cycles_step(size: np.ndarray, entries: np.ndarray) -> ProofStep:
    """Return the step for rows that are cycles, with their entries in order."""
    return {
        "rule": "cycles",
        **packed_lists("walks", size, 2 * entries["column"].astype(np.int64) + (entries["coef"] < 0)),
    }


def leaf_step(node: int, rows: np.ndarray, values: np.ndarray, shift: int, play: int) -> ProofStep:
    """Return the step for multipliers of ``values / 2**shift``. To be shorter, each value may move by ``play``."""
    dropped = min(max(play, 0).bit_length(), 62)
    dense = np.zeros(rows.max(initial=-1) + 1, np.int64)
    dense[rows] = (values >> dropped - 1) + 1 >> 1 if dropped else values
    used = np.flatnonzero(dense)
    skip = packed(np.diff(used, prepend=-1) - 1)
    return {"rule": "leaf", "node": node, "exponent": dropped - shift, "skip": skip, "value": packed(dense[used])}
