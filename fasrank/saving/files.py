"""The model file: an uncompressed ZIP archive of one JSON document and the bytes of its arrays."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, ZipFile, ZipInfo

from sklearn.utils.validation import check_is_fitted

from fasrank import __version__
from fasrank.saving.checks import try_out
from fasrank.saving.values import Decoder, Encoder
from fasrank.system.atomic import PathLike, atomic_write
from fasrank.system.errors import damaged

FORMAT, VERSION = "fasrank model", 1
SUFFIX = ".fasrank"
_DOCUMENT, _ARRAYS = "model.json", "arrays.bin"
_FIRST_NAME = slice(30, 30 + len(_DOCUMENT))  # where a ZIP archive has the name of its first member


class ModelFileError(ValueError):
    """A file is no saved model, is damaged, or comes from a later release."""


def save(model: Any, path: PathLike) -> None:
    """Write a fitted estimator, whole or not at all. One model always gives the same bytes."""
    check_is_fitted(model, "covariates_")
    encoder = Encoder()
    document = {"format": FORMAT, "version": VERSION, "written_by": __version__, "model": encoder.encode(model)}
    with atomic_write(path) as scratch, ZipFile(scratch, "w") as archive:
        archive.writestr(ZipInfo(_DOCUMENT), json.dumps(document, allow_nan=False))
        archive.writestr(ZipInfo(_ARRAYS), b"".join(encoder.chunks))


def load(path: PathLike) -> Any:
    """Read a model that ``save`` or ``fasrank fit`` wrote. The file holds only data, and no code in it can run.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    estimator
        Fitted, and of the class that was saved. It gives the same ranks and probabilities.

    Raises
    ------
    fasrank.saving.ModelFileError
        A ValueError, if the file is no model, is damaged, or needs a later release.
    """
    if not _starts_as_model(path):
        raise ModelFileError(f"{path} is not a fasrank model file. `fasrank fit` or a model's save() writes one.")
    with blamed_on(path):
        document = json.loads(_member(path, _DOCUMENT))
        version = document["version"]
        if document["format"] != FORMAT or type(version) is not int or version < 1:
            raise ValueError("it names no known format")
    if version > VERSION:
        raise ModelFileError(
            f"{path} is newer than this release: it has model format version {version}, and fasrank {__version__} "
            f"reads up to version {VERSION}. Upgrade fasrank."
        )
    with blamed_on(path):
        decoder = Decoder(_member(path, _ARRAYS))
        model = decoder.decode(document["model"])
        if len(decoder.unread):
            raise ValueError("it has more arrays than it describes")
        try_out(model)
    return model


def is_model_file(path: PathLike) -> bool:
    """Tell a model, even a damaged one, from a table. A pipe is never a model, since looking would use it up."""
    return Path(path).suffix.lower() == SUFFIX or (os.path.isfile(path) and _starts_as_model(path))


def _starts_as_model(path: PathLike) -> bool:
    with open(path, "rb") as file:
        head = file.read(_FIRST_NAME.stop)
    return head.startswith(b"PK") and head[_FIRST_NAME] == _DOCUMENT.encode()


def _member(path: PathLike, name: str) -> bytes:
    """Return a member whose checksum holds. Since none is compressed, none is larger than the file."""
    with ZipFile(path) as archive:
        member = archive.getinfo(name)
        if member.compress_type != ZIP_STORED or member.compress_size > os.path.getsize(path):
            raise ValueError(f"{name} is not stored as it was written")
        return archive.read(member)


@contextmanager
def blamed_on(path: PathLike) -> Iterator[None]:
    """Turn any failure while a model is read or tried out into a `ModelFileError`."""
    try:
        with damaged("model"):
            yield
    except ValueError as error:
        raise ModelFileError(f"{path} is damaged: {error} Copy it again, or fit and save the model again.") from None
