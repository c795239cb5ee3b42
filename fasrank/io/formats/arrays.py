"""Matrices as NumPy and SciPy save them: ``.npy``, ``.npz`` and Matrix Market."""

import io
import math
import re
import zipfile
from typing import IO, Any

import numpy as np
import pyarrow.compute as pc

from fasrank.io.errors import FileError, at_line, shown
from fasrank.io.source import decoded, require_bytes, require_size
from fasrank.ordering.problem.adapters import EXACT_FLOATS
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.errors import damaged
from fasrank.system.numerals import text_array

_MARKET_HEADER = r"\A(?:[ \t]*(?:%.*)?\n)*.*\n"  # comments, and then the sizes
_MARKET_VALUES = {
    "pattern": [],
    "integer": [r"[-+]?\d+"],
    "real": [r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf|infinity))"],
}


def read_npy(data: bytes) -> Tournament:
    """Read a square array, whose items are numbered from 0."""
    stream = io.BytesIO(data)
    with damaged("NumPy"):
        shape, _, dtype = _npy_header(stream)
    require_size("the header", _side(shape))
    if dtype.kind not in "biuf":
        raise FileError(f"the array holds values of type {dtype}. Save real numbers.")
    needed, present = math.prod(shape) * dtype.itemsize, len(data) - stream.tell()
    if present < needed:
        raise FileError(f"the file ends after {present:,} of the {needed:,} bytes of its array. Is it cut short?")
    return Tournament(np.load(io.BytesIO(data)))


def read_npz(data: bytes) -> Tournament:
    """Read what ``scipy.sparse.save_npz`` wrote, or an archive of one matrix; either may hold ``labels`` too."""
    with damaged("NumPy"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        headers = {name.removesuffix(".npy"): _npy_header(archive.open(name)) for name in archive.namelist()}
    require_bytes(sum(math.prod(shape) * max(dtype.itemsize, 8) for shape, _, dtype in headers.values()), copies=3)
    matrices = [name for name, (shape, _, _) in headers.items() if len(shape) == 2]
    sparse = {"format", "shape", "data"} <= headers.keys()
    if not sparse and len(matrices) != 1:
        raise FileError(f"the archive holds {len(matrices)} matrices {matrices}. Save exactly one.")
    with damaged("NumPy"), np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        labels = arrays["labels"].ravel().astype(str).tolist() if "labels" in arrays else None
        found = arrays["shape" if sparse else matrices[0]]
        shape = tuple(map(int, found)) if sparse else found.shape
    n = _side(shape)
    if not sparse:
        return Tournament(found, labels)
    import scipy.sparse

    require_size("the header", n, math.prod(headers["data"][0]))
    with damaged("SciPy"):
        matrix = scipy.sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # SciPy's conversions trust the indices
    return Tournament(matrix, labels)


def read_market(data: bytes) -> Tournament:
    """Read a Matrix Market file, whose items are numbered from 1."""
    import scipy.io

    text = decoded(data).strip() + "\n"
    data = text.encode()
    with damaged("Matrix Market"):
        rows, columns, entries, layout, field, _ = scipy.io.mminfo(io.BytesIO(data))
    n = _side((rows, columns))
    require_size("the header", n, entries if layout == "coordinate" else None)
    if n == 0:
        return Tournament(np.zeros((0, 0)))
    if _entry_field(text, layout, field) != field:
        data = re.sub(field.encode(), b"real", data, count=1, flags=re.IGNORECASE)
    with damaged("Matrix Market"):
        matrix = scipy.io.mmread(io.BytesIO(data))
    tournament = Tournament(matrix, range(1, n + 1))
    if matrix.dtype.kind == "f" and tournament.total_weight >= EXACT_FLOATS:
        _refuse_long_numbers(text)
    return tournament


def write_npy(tournament: Tournament) -> bytes:
    """Write the matrix."""
    stream = io.BytesIO()
    np.save(stream, tournament.to_dense())
    return stream.getvalue()


def write_npz(tournament: Tournament) -> bytes:
    """Write a graph as ``scipy.sparse.save_npz`` does and a matrix as ``weights``, with any labels as ``labels``."""
    arrays: dict[str, Any] = {}
    if tournament.is_sparse:
        tail, head, weight = tournament.arcs()
        arrays.update(format="coo", shape=(tournament.n,) * 2, row=tail, col=head, data=weight)
    else:
        arrays.update(weights=tournament.to_dense())
    if tournament.labels != range(tournament.n):
        arrays.update(labels=np.array(list(map(str, tournament.labels)), dtype=str))
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


def write_market(tournament: Tournament) -> bytes:
    """Write the arcs in coordinate form."""
    import scipy.io
    import scipy.sparse

    tail, head, weight = tournament.arcs()
    stream = io.BytesIO()
    matrix = scipy.sparse.coo_array((weight, (tail, head)), shape=(tournament.n,) * 2)
    scipy.io.mmwrite(stream, matrix, symmetry="general")
    return stream.getvalue()


def _entry_field(text: str, layout: str, field: str) -> str:
    """Return the field that the entries need. SciPy silently cuts a number short at what it cannot use."""
    if field == "complex":
        return field
    start = len(re.findall(_MARKET_HEADER, text)[0])
    body = text_array([text[start:]])
    for needed in [field] if field == "pattern" else [field, "real"]:
        cells = [r"\d+"] * (2 * (layout == "coordinate")) + _MARKET_VALUES.get(needed, _MARKET_VALUES["real"])
        entry = r"[ \t]*(?:" + r"[ \t]+".join(cells) + r"[ \t]*)?"
        if pc.match_substring_regex(body, rf"^(?:{entry}\n)*$")[0].as_py():
            return needed
    line, found = next((k, row) for k, row in enumerate(text[start:].split("\n")) if not re.fullmatch(entry, row, re.A))
    problem = f"{shown(found)} is not an entry of a {field} matrix in {layout} form. Correct it, or the first line."
    raise at_line(text.count("\n", 0, start) + line + 1, problem)


def _refuse_long_numbers(text: str) -> None:
    for number in re.finditer(r"(?m)(?<=\s)(\d{16,19})(?:\.0*)?[ \t]*$", text):
        if int(number[1]) != int(float(number[1])):
            problem = f"{number[1]} has more digits than a real holds. Write whole numbers, under the field 'integer'."
            raise at_line(text.count("\n", 0, number.start()) + 1, problem)


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    first = np.lib.format.read_magic(stream) == (1, 0)
    return (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(stream)


def _side(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise FileError(f"the array has shape {shape}. Save a square matrix, with a row and a column for each item.")
    return shape[0]
