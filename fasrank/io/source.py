"""The bytes of a file, and the limits on what a file may ask for."""

import gzip
import io
import os
import sys
import zlib

from fasrank.io.errors import FileError, at_line
from fasrank.ordering.problem.checks import MAX_ITEMS, graph_bytes
from fasrank.system.memory import AS_ARCS, require_memory

MAX_BYTES = 16 * 10**9
TEXT_COPIES = 14  # bytes of memory for each byte of a table of short cells
_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK = 1 << 24
_ARRAY_MAGIC = (b"\x93NUMPY", b"PK\x03\x04")


def load(path: str | os.PathLike[str]) -> bytes:
    """Return a file's bytes, unless they are too many. The name ``-`` stands for standard input."""
    if os.fspath(path) == "-":
        return sys.stdin.buffer.read()
    with open(path, "rb") as file:
        require_bytes(os.fstat(file.fileno()).st_size, what=f"{path}: the file")
        return file.read()


def unzipped(data: bytes) -> bytes:
    """Return what gzip data holds, and any other data as it is."""
    if not data.startswith(_GZIP_MAGIC):
        return data
    content = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            copies = 4 if stream.peek(8).startswith(_ARRAY_MAGIC) else TEXT_COPIES
            while block := stream.read(_BLOCK):
                require_bytes(content.tell() + len(block), copies, "the part that is unzipped so far")
                content.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FileError(f"the gzip data is cut short or damaged ({error}). Copy or download it again.") from None
    return content.getvalue()


def decoded(data: bytes) -> str:
    """Return UTF-8 bytes as text, without a byte-order mark and with each line ended by a line feed."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise _not_text(error.object[: error.start].count(b"\n")) from None
    if (fault := text.find("\0")) >= 0:
        raise _not_text(text.count("\n", 0, fault))
    return text


def _not_text(lines_above: int) -> FileError:
    return at_line(lines_above + 1, "this is not UTF-8 text. Save the file as UTF-8 ('CSV UTF-8').")


def require_bytes(size: int, copies: int = 4, what: str = "the content") -> None:
    """Refuse `size` bytes of input if they pass the limit, or if `copies` times as many do not fit in memory."""
    require_memory(copies * size, f"{what}, of {size / 1e9:,.2f} GB,")
    if size > MAX_BYTES:
        raise FileError(f"{what} takes {size / 1e9:,.1f} GB, above the limit of {MAX_BYTES / 1e9:.0f} GB.")


def require_size(place: str, n: int, arcs: int | None = None) -> None:
    """Refuse the size that a header claims, before anything is allocated. With no `arcs`, the instance is dense."""
    if max(n, arcs or 0) > 10**30 or min(n, arcs or 0) < 0:
        raise FileError(f"{place}: the size is not a possible one. Correct it.")
    if arcs is None:
        require_memory(24 * n * n, f"{place}: a matrix of {n:,} items", AS_ARCS)
    else:
        require_memory(graph_bytes(n, arcs), f"{place}: a graph of {n:,} items and {arcs:,} arcs")
    if n > MAX_ITEMS:
        raise FileError(f"{place}: {n:,} items are above the limit of {MAX_ITEMS:,}.")
