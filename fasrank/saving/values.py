"""A fitted object as JSON and a run of array bytes, and back."""

import math
from collections.abc import KeysView
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from fasrank.saving.checks import check_fields
from fasrank.saving.kinds import KINDS, LAWS

_KIND_AT = {home: kind for kind, home in KINDS.items()}
_DTYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in ("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64")
}


class CannotSave(TypeError):
    """A model holds something that only code could restore."""


class Encoder:
    """Turns values into JSON, and gathers the bytes of their arrays in `chunks`."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def encode(self, value: Any) -> Any:
        """Return the JSON form of a value, or raise `CannotSave`."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, np.random.RandomState):  # the fit has drawn its seed from it, and keeps that
            return None
        if isinstance(value, list | range | KeysView | pd.Index):
            return [self.encode(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encode(list(value))}
        if type(value) is set:
            return {"set": self.encode(sorted(value, key=repr))}
        if isinstance(value, dict):
            return {"dict": [self.encode([key, item]) for key, item in value.items()]}
        if isinstance(value, pd.Series):
            return {"series": self.encode([value.index, value.to_numpy()])}
        if isinstance(value, np.ndarray):
            return self._array(value)
        return self._object(value)

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        if array.dtype.name not in _DTYPES:
            return {"labels": self.encode(array.tolist())}
        # The layout decides the order of sums, and so the last bit of a prediction.
        order: Any = "F" if np.isfortran(array.copy(order="K")) else "C"
        self.chunks.append(array.astype(_DTYPES[array.dtype.name]).tobytes(order))
        return {"array": array.dtype.name, "shape": list(array.shape), "order": order}

    def _object(self, value: Any) -> dict[str, Any]:
        kind = _KIND_AT.get(f"{type(value).__module__}:{type(value).__qualname__}")
        if kind is None:
            return {"law": _name_of_law(value)}
        fields = value._asdict() if hasattr(value, "_fields") else vars(value)
        return {"kind": kind, "fields": {name: self.encode(item) for name, item in fields.items()}}


def _name_of_law(value: Any) -> str:
    for name, home in LAWS.items():
        law = resolve_name(home)
        if type(value) is type(law) and value == law:
            return name
    raise CannotSave(
        f"This model cannot be saved, since it holds a {type(value).__name__}. A model file holds no code, so it "
        "takes only fasrank's own models and named settings: no other library's model, and no class or function of "
        "your own. Fit one of fasrank's models, or use pickle for a file that only you will open."
    )


class Decoder:
    """Rebuilds values. Each array takes the next bytes of `data`, so together they are no larger than it is."""

    def __init__(self, data: bytes) -> None:
        self._size, self.unread = len(data), memoryview(data)

    def decode(self, entry: Any) -> Any:
        """Return the value of a JSON form. A malformed one may raise anything."""
        match entry:
            case list():
                return [self.decode(item) for item in entry]
            case {"float": "inf" | "-inf" | "nan" as text}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"set": list(items)}:
                return set(self.decode(items))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"series": [list(index), dict(values)]}:
                return pd.Series(index=self.decode(index), data=self.decode(values))
            case {"labels": list(labels)}:
                return np.fromiter(self.decode(labels), dtype=object)
            case {"array": str(dtype), "shape": list(shape), "order": "C" | "F" as order} if dtype in _DTYPES:
                return self._array(_DTYPES[dtype], shape, order)
            case {"law": str(name)} if name in LAWS:
                return resolve_name(LAWS[name])
            case {"kind": str(kind), "fields": dict(fields)} if kind in KINDS:
                return self._object(kind, fields)
            case dict():
                raise ValueError(f"the entry {str(entry)[:60]} is of no known kind")
        return entry

    def _array(self, dtype: np.dtype, shape: list[Any], order: Any) -> np.ndarray:
        # An empty array takes no bytes, whatever its other lengths are.
        if not all(type(length) is int and 0 <= length <= self._size for length in shape):
            raise ValueError(f"an array cannot have the shape {shape}")
        array = np.frombuffer(self.unread, dtype, math.prod(shape)).reshape(shape, order=order)
        self.unread = self.unread[array.nbytes :]
        return array.astype(dtype.newbyteorder("="))

    def _object(self, kind: str, entries: dict[str, Any]) -> Any:
        home, fields = resolve_name(KINDS[kind]), {name: self.decode(entry) for name, entry in entries.items()}
        if hasattr(home, "_fields"):  # a named tuple
            return home(**fields)
        for name in fields:
            if name.startswith("__") or callable(getattr(home, name, None)):
                raise ValueError(f"{name!r} is no field of the kind {kind!r}")
        restored = object.__new__(home)
        vars(restored).update(fields)
        check_fields(kind, restored)
        return restored
