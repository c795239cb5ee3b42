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
    net = np.empty_like(tail), np.empty_like(head), np.empty_like(weight)
    shared = np.zeros(n, dtype=weight.dtype)
    sums = np.zeros((n, 2), dtype=weight.dtype)
    count = _cancel(*group(n, tail, head, weight), *group(n, head, tail, weight), sums, *net, shared)
    return net[0][:count], net[1][:count], net[2][:count], shared.sum().item()


@njit(cache=True, nogil=True)
def _cancel(
    out_start: np.ndarray,
    out_head: np.ndarray,
    out_weight: np.ndarray,
    in_start: np.ndarray,
    in_tail: np.ndarray,
    in_weight: np.ndarray,
    sums: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
    weight: np.ndarray,
    shared: np.ndarray,
) -> int:
    """Fill the last four arguments, and return the number of net arcs. ``sums`` is zeroed scratch space."""
    count = 0
    for u in range(len(shared)):
        for arc in range(out_start[u], out_start[u + 1]):
            sums[out_head[arc], 0] += out_weight[arc]
        for arc in range(in_start[u], in_start[u + 1]):
            sums[in_tail[arc], 1] += in_weight[arc]
        for arc in range(out_start[u], out_start[u + 1]):
            v = out_head[arc]
            there, back = sums[v, 0], sums[v, 1]
            sums[v, 0] = 0
            if u <= v:
                shared[u] += there if there < back else back
            if there > back:
                tail[count] = u
                head[count] = v
                weight[count] = there - back
                count += 1
        for arc in range(in_start[u], in_start[u + 1]):
            sums[in_tail[arc], 1] = 0
    return count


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
    count = _tarjan(start, head, mark, np.empty((4, n), dtype=np.int64))
    return mark - np.int32(2 * n + 1 - count), count


@njit(cache=True, nogil=True)
def _tarjan(start: np.ndarray, head: np.ndarray, mark: np.ndarray, work: np.ndarray) -> int:
    """Count the strong components without recursion; the k-th to be finished gets ``mark`` 2n - k.

    While a node is open its mark is its visit number, at most n, so finished nodes never lower a link.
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
    return count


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
