"""Matrices as NumPy and SciPy save them: ``.npy``, ``.npz`` and Matrix Market."""

import io
import math
import zipfile
from typing import IO, Any

import numpy as np

from fasrank.io.errors import FileError
from fasrank.io.source import decoded, require_bytes, require_size
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.errors import damaged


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

    data = decoded(data).strip().encode() + b"\n"
    with damaged("Matrix Market"):
        rows, columns, entries, layout, _, _ = scipy.io.mminfo(io.BytesIO(data))
    n = _side((rows, columns))
    require_size("the header", n, entries if layout == "coordinate" else None)
    if n == 0:
        return Tournament(np.zeros((0, 0)))
    with damaged("Matrix Market"):
        matrix = scipy.io.mmread(io.BytesIO(data))
    return Tournament(matrix, range(1, n + 1))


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


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    first = np.lib.format.read_magic(stream) == (1, 0)
    return (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(stream)


def _side(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise FileError(f"the array has shape {shape}. Save a square matrix, with a row and a column for each item.")
    return shape[0]
