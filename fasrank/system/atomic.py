"""Write a file whole or not at all, and never over an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

SCRATCH_PREFIX = ".fasrank-"  # of the folder, beside a file, in which it is written first


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise ValueError unless `path` can be written and is none of `inputs`, under any name.

    Call this before long work, so that a wrong path does not waste it.
    """
    target = Path(path)
    if target.is_dir():
        raise ValueError(f"The output {path} is a folder. Give the name of a file.")
    if target.exists():
        for source in inputs:
            if os.path.exists(source) and target.samefile(source):
                raise ValueError(f"The output {path} would overwrite the input {source}. Choose another name.")
        if not os.access(target, os.W_OK):
            raise ValueError(f"The output {path} is read-only. Choose another name.")
        if not target.is_file():
            return
    folder = target.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {folder} does not exist. Create it first.")
    if not os.access(folder, os.W_OK):
        raise ValueError(f"Cannot write {path}: the folder {folder} is read-only. Choose another.")


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a scratch path to write to, which replaces `path` only if the block succeeds.

    The scratch file has the same name as `path`, so writers that go by the file ending work unchanged.

    Parameters
    ----------
    path : path-like
        The file to create or replace. A link is followed; a pipe or device is written to directly.
    inputs : iterable of path-like
        Files that must not be overwritten; see `check_output`.
    """
    check_output(path, inputs)
    if os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)
        return
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=target.parent) as folder:
        scratch = Path(folder, Path(path).name)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
