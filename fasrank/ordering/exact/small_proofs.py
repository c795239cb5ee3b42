"""Settle the easy small components of a split, as `small` does, and keep a proof of each for a certificate.

The kernel's tree is not recorded. Most components are proved by the packing at its root, and many such packings go into
one part, since a part takes far longer to write and to check than a component takes to solve.
"""

import numpy as np

from fasrank.ordering.exact import dp
from fasrank.ordering.exact.small import MAX_ITEMS, TUNING, solve_and_pack
from fasrank.ordering.problem.component import Dense, Sparse
from fasrank.ordering.problem.proof import Part, Proof, Witness, proof_by_table
from fasrank.ordering.problem.scaling import FLOAT_TOLERANCE, whole_values
from fasrank.ordering.problem.split import Split
from fasrank.system.clock import now

_AT_ONCE = 1000  # components in one call: at most 30 MB of matrices, and a tenth of a second


def settle_with_proofs(split: Split, deadline: float | None) -> None:
    """Put each small component that can be proved at once in an optimal order, and add to ``split.witnesses``."""
    small = split.cyclic[split.sizes[split.cyclic] <= (MAX_ITEMS if dp.HAND_OVER.at_once else 0)]
    orders: dict[int, np.ndarray] = {}
    witnesses: list[Witness] = []
    optima: int | float = 0
    for first in range(0, len(small), _AT_ONCE):
        if deadline is not None and now() >= deadline:
            break
        group = _Group(split, small[first : first + _AT_ONCE])
        orders |= group.orders()
        witnesses += group.witnesses()
        optima += group.bound()
    split.settle(orders, optima, witnesses)


class _Group:
    """Some components, solved and packed in one unit of weight. Their items, and their matrices, lie end to end."""

    def __init__(self, split: Split, components: np.ndarray) -> None:
        self._components, self._sizes = components, split.sizes[components]
        sizes, count = self._sizes, len(components)
        self._first_item, self._first_entry = (np.append(0, each.cumsum()) for each in (sizes, sizes**2))
        self._items = np.concatenate([split.items[split.span(k)] for k in components.tolist()])
        margins = np.concatenate([split.margins(k) for k in components.tolist()], axis=None)
        self._margins, self._scale = whole_values(margins, copies=2, seek_step=False)

        self._order, self._log = np.empty(len(self._items), np.int64), _empty_log(count, sizes.max())
        self._cost, packed, self._n_cycles = figures = np.zeros((3, count), np.int64)
        solve_and_pack(self._margins, sizes, TUNING.most_cycles, TUNING.work, self._order, figures, self._log)
        # Scaling moved each float by less than 1, which a component that is light beside the others cannot spare.
        is_solved = self._cost >= (0 if self._scale.exact else sizes**2 / FLOAT_TOLERANCE)
        self._is_packed = is_solved & (packed == self._cost)
        self._is_settled = self._is_packed | (is_solved & (sizes <= dp.HAND_OVER.at_once))

    def orders(self) -> dict[int, np.ndarray]:
        first, numbers = self._first_item.tolist(), self._components.tolist()
        return {numbers[k]: self._order[first[k] : first[k + 1]] for k in np.flatnonzero(self._is_settled).tolist()}

    def bound(self) -> int | float:
        """Return the least that the settled components cost, in real weights."""
        raised = min(self._scale.raised, int((self._sizes[self._is_settled] ** 2).sum()) // 2)
        return self._scale.real(int(self._cost[self._is_settled].sum()) - raised)

    def witnesses(self) -> list[Witness]:
        """Return one proof for all the packed components, and a table for each of the other settled ones."""
        unit, witnesses = self._scale.unit, []
        if self._is_packed.any():
            witnesses.append(Witness(self._joint_proof(), self._items[self._is_packed.repeat(self._sizes)], unit))
        for k in np.flatnonzero(self._is_settled & ~self._is_packed).tolist():
            margins = self._margins[slice(*self._first_entry[k : k + 2])].reshape(self._sizes[k], -1)
            proof = proof_by_table(Dense(margins), int(self._cost[k]))
            witnesses.append(Witness(proof, self._items[slice(*self._first_item[k : k + 2])], unit))
        return witnesses

    def _joint_proof(self) -> Proof:
        from fasrank.ordering.exact.greedy_packing import Packing
        from fasrank.ordering.exact.record import PackingRecord

        sizes = self._sizes * self._is_packed
        n, first_node = int(sizes.sum()), sizes.cumsum() - sizes

        entries = np.flatnonzero((self._margins > 0) & self._is_packed.repeat(self._sizes**2))
        owner = self._first_entry.searchsorted(entries, side="right") - 1
        ends = np.divmod(entries - self._first_entry[owner], sizes[owner])
        tail, head = ((first_node[owner] + end).astype(np.int32) for end in ends)
        graph = Sparse(n, tail, head, self._margins[entries])

        owner = np.arange(len(sizes)).repeat(self._n_cycles)
        kept = np.flatnonzero(self._is_packed[owner])
        values, length, nodes = self._log[kept, 0], self._log[kept, 1], self._log[kept, 2:]
        nodes = nodes[np.arange(nodes.shape[1]) < length[:, None]] + first_node[owner[kept]].repeat(length)
        packing = Packing(np.append(0, length.cumsum()), nodes, values)
        return Proof(int(values.sum()), [Part.on(PackingRecord(graph, packing), np.arange(n))])


def _empty_log(n_components: int, most_items: int) -> np.ndarray:
    """Return room for each cycle's amount, length and items."""
    return np.empty((n_components * TUNING.most_cycles, 2 + most_items), np.int64)
