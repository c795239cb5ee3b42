"""A digest of a user's backend that is the same in every process, and changes with its code or settings.

A pickle will not do: it holds an importable class only by name, and any other under a random id.
"""

import hashlib
import site
import sys
import sysconfig
import uuid
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

_PLAIN = (str, bytes, int, float, complex, bool, type(None), type(Ellipsis))
_BOOKKEEPING = {"__dict__", "__weakref__", "__doc__", "__module__", "__slotnames__", "__firstlineno__", "_abc_impl"}


def fingerprint(backend: Any) -> str:
    """Return the SHA-256 of an object's state, its classes' code, and all of the user's that this code names."""
    try:
        description = _describe(backend, {})
    except RecursionError:
        description = uuid.uuid4().hex  # too deep to compare, so it equals nothing
    return hashlib.sha256(description.encode(errors="backslashreplace")).hexdigest()


def _describe(value: Any, seen: dict[int, Any]) -> str:
    """Return text that tells a value from any that behaves otherwise. `seen` holds the values around it."""
    if type(value) in _PLAIN:
        return hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else repr(value)
    if id(value) in seen:
        return "again"
    seen[id(value)] = value
    texts = [_describe(part, seen) for part in _parts(value)]
    if not isinstance(value, type | FunctionType | ModuleType):  # code is described once, however often it is named
        del seen[id(value)]
    return f"{type(value).__name__}({','.join(sorted(texts) if isinstance(value, set | frozenset) else texts)})"


def _parts(value: Any) -> list[Any]:
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type | FunctionType | ModuleType):
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        if _is_installed(module):
            version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", "")
            return [module, getattr(value, "__qualname__", ""), str(version), *_enclosed(value)]
        return _code_parts(value)
    if wrapped := getattr(value, "__wrapped__", None) or getattr(value, "__func__", None):  # as by Numba or a cache
        return [wrapped, getattr(value, "__self__", None)]
    try:
        state = value.__reduce_ex__(4)
    except Exception:  # a lock or an open file, which holds no settings
        return [type(value)]
    if isinstance(state, str):
        return [state]
    return [type(value), *state[:3], *(list(items or ()) for items in state[3:5])]


def _code_parts(value: type | FunctionType | ModuleType) -> list[Any]:
    if isinstance(value, FunctionType):
        named = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
        return [value.__code__, value.__defaults__, value.__kwdefaults__, named, *_enclosed(value)]
    if isinstance(value, ModuleType):
        return [{name: part for name, part in vars(value).items() if not name.startswith("__")}]
    members = {name: part for name, part in vars(value).items() if name not in _BOOKKEEPING}
    return [value.__qualname__, value.__bases__, members]


def _enclosed(value: Any) -> list[Any]:
    """Return the values in a function's closure."""
    contents = []
    for cell in (value.__closure__ or ()) if isinstance(value, FunctionType) else ():
        with suppress(ValueError):  # a cell that is not yet filled
            contents.append(cell.cell_contents)
    return contents


def _names(code: CodeType) -> list[str]:
    inner = (name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part))
    return [*code.co_names, *inner]


@cache
def _is_installed(module: str) -> bool:
    """Say whether a module is part of Python or of an installed package, whose version stands for its code."""
    if module.partition(".")[0] in {"fasrank", *sys.builtin_module_names}:
        return True
    folders = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    return str(getattr(sys.modules.get(module), "__file__", "")).startswith(folders)
