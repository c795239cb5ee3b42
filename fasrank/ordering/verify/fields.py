"""Read the fields of a certificate, which may hold anything at all."""

import base64
import re
import zlib
from fractions import Fraction
from typing import Any

import numpy as np

_INFLATION = 8  # Huffman codes spend a bit or more on each byte, so a small file cannot unpack to a large one


class BadCertificate(ValueError):
    """A certificate is malformed, is for another instance, or does not prove what it claims."""


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise BadCertificate(f"The certificate fails: {fault}.")


def number(step: dict, name: str, least: int = 0, below: int = 2**63) -> int:
    value: Any = step.get(name)
    require(type(value) is int and least <= value < below, f"'{name}' is not a whole number in its range")
    return value


def fraction(step: dict, name: str) -> Fraction:
    text: Any = step.get(name)
    is_ratio = isinstance(text, str) and re.fullmatch(r"[0-9]{1,2000}(/[1-9][0-9]{0,2000})?", text)
    require(is_ratio, f"its {name} is not like '7' or '7/2'")
    return Fraction(text)


def numbers(step: dict, name: str, below: int = 2**63, count: int | None = None) -> np.ndarray:
    """Return a list of whole numbers from 0 to ``below - 1``, as int64."""
    field: Any = step.get(name)
    if isinstance(field, str):
        values = _unpacked(field, name)
    else:
        is_list = isinstance(field, list) and all(type(value) is int and 0 <= value < 2**63 for value in field)
        require(is_list, f"'{name}' is not a list of whole numbers, at least 0")
        values = np.array(field, np.int64)
    require(not len(values) or 0 <= values.min() <= values.max().item() < below, f"'{name}' has a number out of range")
    require(count in (None, len(values)), f"'{name}' has {len(values)} numbers in place of {count}")
    return values


def lists(step: dict, name: str, below: int, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the sizes of several lists, and their numbers end to end."""
    values = numbers(step, name, below)
    sizes = numbers(step, f"{name}_sizes", len(values) + 1, count)
    require(sizes.sum(dtype=float) == len(values), f"'{name}_sizes' does not add up")
    return sizes, values


def are_distinct(values: np.ndarray) -> bool:
    ordered = np.sort(values)
    return bool((ordered[1:] != ordered[:-1]).all())


def spans(start: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return ``size[k]`` successive numbers from each ``start[k]``, end to end."""
    result = (start - size.cumsum() + size).repeat(size)
    result += np.arange(len(result))
    return result


def _unpacked(text: str, name: str) -> np.ndarray:
    """Read "WIDTH:BASE64", in which zlib holds the lowest byte of every number, then the next, up to WIDTH bytes."""
    try:
        width, data, stream = "12345678".index(text[0]) + 1, base64.b64decode(text[2:]), zlib.decompressobj()
        planes = np.frombuffer(stream.decompress(data, _INFLATION * len(data) + 1), np.uint8).reshape(width, -1)
    except (ValueError, IndexError, zlib.error):
        raise BadCertificate(f"The certificate fails: '{name}' is damaged.") from None
    require(stream.eof, f"'{name}' is damaged")
    values = np.zeros(planes.shape[1], np.int64)
    for place, plane in enumerate(planes):
        values |= plane.astype(np.int64) << 8 * place
    return values
