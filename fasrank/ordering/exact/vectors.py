"""A vector of floats as a value inside kernels, which Numba's own vectoriser cannot make of so short a loop.

The vectors are LLVM's portable ones, so any processor runs them. They have ``+``, ``-`` and ``*``. Each function's
Python body is its specification, and what runs without the compiler. Numba's cache does not notice edits here.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16  # float32 values: one line of the cache

_FLOATS, _INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)


def zero_vectors(count: int) -> np.ndarray:
    """Return an array of shape ``(count, LANES)`` in which no row straddles two lines of the cache."""
    flat = np.zeros((count + 1) * LANES, np.float32)
    first = -flat.ctypes.data // flat.itemsize % LANES
    return flat[first : first + count * LANES].reshape(count, LANES)


def load(array: np.ndarray, index: Any) -> np.ndarray:
    """Return a row of a C-ordered float32 array with ``LANES`` columns. ``index`` is not negative."""
    return array[index].copy()


def store(array: np.ndarray, index: Any, vector: np.ndarray) -> None:
    array[index] = vector


def spread(value: Any) -> np.ndarray:
    return np.full(LANES, value, np.float32)


def larger(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.maximum(first, second)


def smaller(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(first, second)


def any_above(first: np.ndarray, second: np.ndarray) -> bool:
    return bool((first > second).any())


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS)


def _compile(function: Callable, result: types.Type, kinds: tuple[type, ...], generate: Callable) -> None:
    """Let kernels call ``function`` on arguments of these kinds; ``generate`` writes its code."""

    def result_for(*given: Any) -> types.Type | None:
        return result if all(map(isinstance, given, kinds)) else None

    typers: dict[int, Callable] = {  # Numba reads the number of arguments from the signature
        1: lambda a: result_for(a),
        2: lambda a, b: result_for(a, b),
        3: lambda a, b, c: result_for(a, b, c),
    }
    type_callable(function)(lambda context: typers[len(kinds)])
    lower_builtin(function, *kinds)(generate)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [index])


def _load(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    return builder.load(_address(context, builder, signature, arguments), align=4)


def _store(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


def _spread(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    value = context.cast(builder, arguments[0], signature.args[0], types.float32)
    single = builder.insert_element(_FLOATS(0), value, _INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INDEX, LANES)(0))


def _any_above(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    mask = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _extreme(name: str) -> Callable:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, pair: Any) -> ir.Value:
        kind = ir.FunctionType(_FLOATS, [_FLOATS, _FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, pair, fastmath=("nnan", "nsz"))  # with no NaN to mind, it is one instruction

    return generate


def _arithmetic(instruction: str) -> Callable:
    return lambda context, builder, signature, pair: getattr(builder, instruction)(*pair, flags=("contract",))


_VECTOR, _PAIR = _Vector(), (_Vector, _Vector)
_compile(load, _VECTOR, (types.Array, types.Integer), _load)
_compile(store, types.none, (types.Array, types.Integer, _Vector), _store)
_compile(spread, _VECTOR, (types.Number,), _spread)
_compile(larger, _VECTOR, _PAIR, _extreme("maxnum"))
_compile(smaller, _VECTOR, _PAIR, _extreme("minnum"))
_compile(any_above, types.boolean, _PAIR, _any_above)
_compile(operator.add, _VECTOR, _PAIR, _arithmetic("fadd"))
_compile(operator.sub, _VECTOR, _PAIR, _arithmetic("fsub"))
_compile(operator.mul, _VECTOR, _PAIR, _arithmetic("fmul"))
