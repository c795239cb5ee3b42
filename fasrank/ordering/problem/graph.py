"""Graph kernels that every solve needs. Nodes are int32, offsets int64."""

import numpy as np
from numba import njit


def positions(order: np.ndarray) -> np.ndarray:
    """Return the place of each item in ``order``."""
    position = np.empty(len(order), dtype=np.int64)
    position[order] = np.arange(len(order))
    return position


def offsets(key: np.ndarray, n: int) -> np.ndarray:
    """Return where each of the keys 0..n-1 starts, and the last ends, once ``key`` is sorted."""
    start = np.zeros(n + 1, dtype=np.int64)
    _count(key, start)
    return start


@njit(cache=True, nogil=True)
def _count(key: np.ndarray, start: np.ndarray) -> None:
    for arc in range(len(key)):
        start[key[arc] + 1] += 1
    for k in range(1, len(start)):
        start[k] += start[k - 1]


def keys_of(start: np.ndarray) -> np.ndarray:
    """Return the sorted keys that have these offsets."""
    return np.arange(len(start) - 1, dtype=np.int32).repeat(start[1:] - start[:-1])


def adjacency(present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets and the heads of the arcs of a boolean matrix."""
    start, head = np.zeros(len(present) + 1, np.int64), np.empty(np.count_nonzero(present) + 1, np.int32)
    _list_arcs(present, start, head)
    return start, head[:-1]


@njit(cache=True, nogil=True)
def _list_arcs(present: np.ndarray, start: np.ndarray, head: np.ndarray) -> None:
    count = 0
    for i in range(len(present)):
        for j in range(len(present)):
            head[count] = j
            count += present[i, j]
        start[i + 1] = count


def group(n: int, key: np.ndarray, node: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort ``node`` and ``value`` (of 8 bytes each) stably by ``key``; return the keys' offsets with them."""
    start = offsets(key, n)
    sorted_node, sorted_value = np.empty_like(node), np.empty_like(value)
    _scatter(start.copy(), key, node, value.view(np.int64), sorted_node, sorted_value.view(np.int64))
    return start, sorted_node, sorted_value


@njit(cache=True, nogil=True)
def _scatter(
    cursor: np.ndarray, key: np.ndarray, node: np.ndarray, value: np.ndarray, to_node: np.ndarray, to_value: np.ndarray
) -> None:
    for arc in range(len(key)):
        slot = cursor[key[arc]]
        cursor[key[arc]] = slot + 1
        to_node[slot] = node[arc]
        to_value[slot] = value[arc]


def net_arcs(
    n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int | float]:
    """Add up parallel arcs and cancel opposed ones.

    Return the remaining arcs, sorted by tail, and the weight that every order pays: loops and the lighter directions.
    """
    m = len(tail)
    net = np.empty(m, np.int32), np.empty(m, np.int32), np.empty(m, weight.dtype)
    lists = np.zeros((2, n + 2), np.int64), np.empty((2, m), np.int32), np.empty((2, m), weight.dtype)
    count, shared = _cancel(tail, head, weight, *lists, np.zeros((n, 2), weight.dtype), *net)
    return net[0][:count], net[1][:count], net[2][:count], shared


@njit(cache=True, nogil=True)
def _cancel(
    all_tail: np.ndarray,
    all_head: np.ndarray,
    all_weight: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
    weight: np.ndarray,
) -> tuple[int, float]:
    """Fill the last three arguments; return the number of net arcs and the weight that cancels.

    The four before them are scratch space, with ``starts`` and ``sums`` zeroed. The arcs are grouped here and not by
    `group`, since each call from Python counts on a tiny graph.
    """
    for side in range(2):
        key, other = (all_head, all_tail) if side else (all_tail, all_head)
        _count(key, starts[side, 1:])
        _scatter(starts[side, 1:], key, other, all_weight, ends[side], weights[side])  # leaves each start at the next
    out_start, out_head, out_weight = starts[0], ends[0], weights[0]
    in_start, in_tail, in_weight = starts[1], ends[1], weights[1]
    total = shared = weight.dtype.type(0)
    count = 0
    for u in range(len(sums)):
        for arc in range(out_start[u], out_start[u + 1]):
            sums[out_head[arc], 0] += out_weight[arc]
        for arc in range(in_start[u], in_start[u + 1]):
            sums[in_tail[arc], 1] += in_weight[arc]
        for arc in range(out_start[u], out_start[u + 1]):
            v = out_head[arc]
            there, back = sums[v, 0], sums[v, 1]
            sums[v, 0] = 0
            if u <= v:
                shared += there if there < back else back
            if there > back:
                tail[count] = u
                head[count] = v
                weight[count] = there - back
                count += 1
        for arc in range(in_start[u], in_start[u + 1]):
            sums[in_tail[arc], 1] = 0
        if u % 1024 == 0:  # sums in blocks keep the rounding error small
            total, shared = total + shared, weight.dtype.type(0)
    return count, total + shared


@njit(cache=True, nogil=True)
def net_matrix(matrix: np.ndarray, margins: np.ndarray) -> float:
    """Set ``margins`` to the matrix less its transpose, and return the weight of the lighter directions.

    The diagonal must be zero. Rows go in bands, so that the transpose is read from the cache.
    """
    n, total = len(matrix), matrix.dtype.type(0)
    for band in range(0, n, 32):
        for j in range(band, n):
            shared = matrix.dtype.type(0)
            for i in range(band, band + 32 if band + 32 <= j else j + 1):
                there, back = matrix[i, j], matrix[j, i]
                margins[i, j], margins[j, i] = there - back, back - there
                shared += there if there < back else back
            total += shared
    return total


def strong_components(start: np.ndarray, head: np.ndarray) -> tuple[np.ndarray, int]:
    """Label each node with its strong component, numbered so that no arc goes to a lower number; and count them."""
    n = len(start) - 1
    mark = np.zeros(n, dtype=np.int32)
    return mark, _tarjan(start, head, mark, np.empty((4, n), dtype=np.int64))


@njit(cache=True, nogil=True)
def _tarjan(start: np.ndarray, head: np.ndarray, mark: np.ndarray, work: np.ndarray) -> int:
    """Count the strong components without recursion, and leave their labels in the zeroed ``mark``.

    While a node is open its mark is its visit number, at most n. Those of the k-th component to be finished have
    2n - k until the end, and so never lower a link.
    """
    n = len(mark)
    path, cursor, link, waiting = work[0], work[1], work[2], work[3]
    visits = n_waiting = count = 0
    for root in range(n - 1, -1, -1):
        depth = -1
        fresh = root if mark[root] == 0 else -1
        while fresh >= 0 or depth >= 0:
            if fresh >= 0:
                depth += 1
                visits += 1
                mark[fresh] = link[depth] = visits
                path[depth] = waiting[n_waiting] = fresh
                cursor[depth] = start[fresh]
                n_waiting += 1
                fresh = -1
            u, low = path[depth], link[depth]
            for arc in range(cursor[depth], start[u + 1]):
                seen = mark[head[arc]]
                if seen == 0:
                    fresh = head[arc]
                    cursor[depth] = arc + 1
                    break
                if seen < low:
                    low = seen
            link[depth] = low
            if fresh >= 0:
                continue
            depth -= 1
            if low == mark[u]:
                while mark[u] <= n:
                    n_waiting -= 1
                    mark[waiting[n_waiting]] = 2 * n - count
                count += 1
            elif low < link[depth]:
                link[depth] = low
    for node in range(n):
        mark[node] -= 2 * n + 1 - count
    return count


def sort_components(label: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """Sort the nodes stably by component.

    Return the nodes, the place of each, the components' offsets and sizes, and those with more than one node.
    """
    nodes, place = np.empty(len(label), np.int64), np.empty(len(label), np.int64)
    start, sizes, large = np.zeros(count + 1, np.int64), np.zeros(count, np.int64), np.empty(count, np.int64)
    return nodes, place, start, sizes, large[: _place_nodes(label, start, nodes, place, sizes, large)]


@njit(cache=True, nogil=True)
def _place_nodes(
    label: np.ndarray, start: np.ndarray, nodes: np.ndarray, place: np.ndarray, sizes: np.ndarray, large: np.ndarray
) -> int:
    _count(label, start)
    for node in range(len(label)):
        place[node] = start[label[node]] + sizes[label[node]]
        nodes[place[node]] = node
        sizes[label[node]] += 1
    n_large = 0
    for k in range(len(sizes)):
        large[n_large] = k
        n_large += sizes[k] > 1
    return n_large


@njit(cache=True, nogil=True)
def fill_margins(
    start: np.ndarray,
    head: np.ndarray,
    weight: np.ndarray,
    nodes: np.ndarray,
    place: np.ndarray,
    first: int,
    margins: np.ndarray,
) -> None:
    """Write the net arcs among the nodes from ``nodes[first]`` on, as many as it has rows, into the zeroed matrix."""
    for i in range(len(margins)):
        for arc in range(start[nodes[first + i]], start[nodes[first + i] + 1]):
            j = place[head[arc]] - first
            if 0 <= j < len(margins):
                margins[i, j], margins[j, i] = weight[arc], -weight[arc]


@njit(cache=True, nogil=True)
def backward_weight(matrix: np.ndarray, position: np.ndarray) -> float:
    """Return the sum of the positive ``matrix[i, j]`` with j placed before i. The diagonal must be zero."""
    zero = matrix[0, 0]
    total = zero
    for i in range(len(position)):
        row, here, paid = matrix[i], position[i], zero
        for j in range(len(position)):
            paid += row[j] if (position[j] < here) & (row[j] > zero) else zero
        total += paid
    return total


@njit(cache=True, nogil=True)
def backward_arc_weight(tail: np.ndarray, head: np.ndarray, weight: np.ndarray, position: np.ndarray) -> float:
    """Return the weight of the arcs that do not point forward, summed in blocks to keep rounding error small."""
    total = weight.dtype.type(0)
    for first in range(0, len(tail), 1024):
        paid = weight.dtype.type(0)
        for arc in range(first, first + 1024 if first + 1024 < len(tail) else len(tail)):
            paid += weight[arc] * (position[head[arc]] <= position[tail[arc]])
        total += paid
    return total
