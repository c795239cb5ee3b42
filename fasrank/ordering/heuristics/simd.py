"""The inner loops of annealing and of shortest paths in explicit SIMD, a cache hint, and random numbers for kernels.

Numba's own vectoriser leaves such a loop up to ten times slower. The vectors here are LLVM's portable ones, so any
processor runs them. Each function's Python body is its specification, and what runs without the compiler; kernels get
the generated code. Numba's cache does not notice edits here: clear it after one.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

VECTOR_LENGTH = 16  # arrays are contiguous, and padded to a multiple of this
SOURCES = 16  # whose distances to one node fill a cache line

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def update_and_choose(
    change: np.ndarray, stamp: np.ndarray, since: int, row: np.ndarray, sign: int, noise: np.ndarray
) -> int:
    """Add ``sign * row`` to ``change`` wherever ``stamp > since``; return an argmin of ``change + noise``.

    The arrays are all int16 or all int32. ``noise`` may be longer than the rest, and the sum with it saturates.
    """
    change += sign * row * (stamp > since)
    limits = np.iinfo(change.dtype)
    return int(np.clip(change.astype(np.int64) + noise[: len(change)], limits.min, limits.max).argmin())


def choose_gap(keys: np.ndarray, margins: np.ndarray, size: int, candidates: int, noise: np.ndarray) -> int:
    """Return a k below ``candidates`` that minimises ``noise[k]`` plus the margins whose keys are at most ``keys[k]``.

    The arrays are int32, and only the first ``size`` keys and margins count.
    """
    return int(((keys[:size] <= keys[:candidates, None]) @ margins[:size] + noise[:candidates]).argmin())


def shorten(distance: np.ndarray, tail: int, head: int | np.integer, length: int) -> bool:
    """Lower row ``head`` of ``distance`` to row ``tail`` plus ``length`` where that is less; say whether it changed.

    ``distance`` is int32, with ``SOURCES`` columns.
    """
    further = distance[tail] + length
    changed = bool((further < distance[head]).any())
    distance[head] = np.minimum(distance[head], further)
    return changed


@njit(cache=True, nogil=True)
def draw(state: int, size: int) -> tuple[int, int]:
    """Advance a linear congruential generator; return its new state, and a number below ``size`` (at most 2**31)."""
    state = (state * 6364136223846793005 + 1442695040888963407) & 0x7FFFFFFFFFFFFFFF
    return state, (state >> 32) * size >> 31


def prefetch(array: np.ndarray, index: int) -> None:
    """Start to load ``array.flat[index]`` into the cache. It has no other effect, even if the index is out of range."""


class _Vectors:
    """Writes LLVM code on 256-bit vectors of one integer type, and keeps a running argmin."""

    def __init__(self, builder: ir.IRBuilder, bits: int) -> None:
        self.builder, self.bits, self.length = builder, bits, 256 // bits
        self.type = ir.VectorType(ir.IntType(bits), self.length)
        self.highest = self.type(2 ** (bits - 1) - 1)
        self.lowest, self.chosen = self.variable(self.highest), self.variable(self.type(0))
        self.indices = self.variable(self.type(list(range(self.length))))

    def variable(self, value: ir.Value) -> ir.Value:
        return cgutils.alloca_once_value(self.builder, value)

    def blocks(self, size: ir.Value) -> Any:
        return cgutils.for_range_slice(self.builder, _I64(0), size, _I64(self.length))

    def load(self, array: Any, first: ir.Value) -> ir.Value:
        return self.builder.load(self._address(array, first), align=self.bits // 8)

    def store(self, value: ir.Value, array: Any, first: ir.Value) -> None:
        self.builder.store(value, self._address(array, first), align=self.bits // 8)

    def broadcast(self, scalar: ir.Value) -> ir.Value:
        single = self.builder.insert_element(self.type(0), self.builder.trunc(scalar, self.type.element), _I32(0))
        return self.builder.shuffle_vector(single, single, ir.VectorType(_I32, self.length)(0))

    def call(self, name: str, returned: ir.Type, *vectors: ir.Value) -> ir.Value:
        kind = vectors[0].type
        signature = ir.FunctionType(returned, [kind] * len(vectors))
        name = f"llvm.{name}.v{kind.count}{kind.element}"
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, name), vectors)

    def compare(self, values: ir.Value) -> None:
        """Enter the next block of values in the argmin."""
        builder, indices = self.builder, self.builder.load(self.indices)
        lower = builder.icmp_signed("<", values, builder.load(self.lowest))
        builder.store(builder.select(lower, values, builder.load(self.lowest)), self.lowest)
        builder.store(builder.select(lower, indices, builder.load(self.chosen)), self.chosen)
        builder.store(builder.add(indices, self.type(self.length)), self.indices)

    def argmin(self) -> ir.Value:
        """With each element's value above its index in one integer, a single minimum gives the index."""
        builder, wide = self.builder, ir.VectorType(ir.IntType(2 * self.bits), self.length)
        values = builder.shl(builder.sext(builder.load(self.lowest), wide), wide(self.bits))
        packed = builder.or_(values, builder.zext(builder.load(self.chosen), wide))
        least = self.call("vector.reduce.smin", wide.element, packed)
        return builder.zext(builder.trunc(least, self.type.element), _I64)

    def _address(self, array: Any, first: ir.Value) -> ir.Value:
        return self.builder.bitcast(self.builder.gep(array.data, [first]), self.type.as_pointer())


def _unpack(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


@intrinsic
def _update_and_choose(_: Any, change: Any, stamp: Any, since: Any, row: Any, sign: Any, noise: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        change, stamp, since, row, sign, noise = _unpack(context, builder, signature, arguments)
        simd = _Vectors(builder, signature.args[0].dtype.bitwidth)
        since, sign = simd.broadcast(since), simd.broadcast(sign)
        with simd.blocks(change.nitems) as (first, _):
            later = builder.icmp_signed(">", simd.load(stamp, first), since)
            added = builder.select(later, builder.mul(simd.load(row, first), sign), simd.type(0))
            updated = builder.add(simd.load(change, first), added)
            simd.store(updated, change, first)
            simd.compare(simd.call("sadd.sat", simd.type, updated, simd.load(noise, first)))
        return simd.argmin()

    return types.int64(change, stamp, types.int64, row, types.int64, noise), generate


@intrinsic
def _choose_gap(_: Any, keys: Any, margins: Any, size: Any, candidates: Any, noise: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        keys, margins, size, candidates, noise = _unpack(context, builder, signature, arguments)
        simd = _Vectors(builder, 32)
        with simd.blocks(candidates) as (first, _):
            block, total = simd.load(keys, first), simd.variable(simd.load(noise, first))
            with cgutils.for_range(builder, size) as loop:
                key, margin = (simd.broadcast(builder.load(builder.gep(a.data, [loop.index]))) for a in (keys, margins))
                added = builder.select(builder.icmp_signed(">", key, block), simd.type(0), margin)
                builder.store(builder.add(builder.load(total), added), total)
            wanted = builder.icmp_signed("<", builder.load(simd.indices), simd.broadcast(candidates))
            simd.compare(builder.select(wanted, builder.load(total), simd.highest))
        return simd.argmin()

    return types.int64(keys, margins, types.int64, types.int64, noise), generate


@intrinsic
def _shorten(_: Any, distance: Any, tail: Any, head: Any, length: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        distance, tail, head, length = _unpack(context, builder, signature, arguments)
        simd, changed = _Vectors(builder, 32), None
        for lane in range(0, SOURCES, simd.length):
            source, target = (builder.add(builder.mul(node, _I64(SOURCES)), _I64(lane)) for node in (tail, head))
            old, new = simd.load(distance, target), builder.add(simd.load(distance, source), simd.broadcast(length))
            less = builder.icmp_signed("<", new, old)
            simd.store(builder.select(less, new, old), distance, target)
            changed = less if changed is None else builder.or_(changed, less)
        bits = ir.IntType(simd.length)
        return builder.icmp_unsigned("!=", builder.bitcast(changed, bits), bits(0))

    return types.boolean(distance, types.int64, types.int64, types.int64), generate


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        array, index = _unpack(context, builder, signature, arguments)
        address = builder.bitcast(builder.gep(array.data, [index]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])  # to read, into every level, as data

    return types.void(array, types.int64), generate


@overload(update_and_choose, inline="always")
def _compiled_update_and_choose(change, stamp, since, row, sign, noise):  # type: ignore[no-untyped-def]
    return lambda change, stamp, since, row, sign, noise: _update_and_choose(change, stamp, since, row, sign, noise)


@overload(choose_gap, inline="always")
def _compiled_choose_gap(keys, margins, size, candidates, noise):  # type: ignore[no-untyped-def]
    return lambda keys, margins, size, candidates, noise: _choose_gap(keys, margins, size, candidates, noise)


@overload(shorten, inline="always")
def _compiled_shorten(distance, tail, head, length):  # type: ignore[no-untyped-def]
    return lambda distance, tail, head, length: _shorten(distance, tail, head, length)


@overload(prefetch, inline="always")
def _compiled_prefetch(array, index):  # type: ignore[no-untyped-def]
    return lambda array, index: _prefetch(array, index)
