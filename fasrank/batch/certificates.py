"""Where a batch's certificates go, and how they get there without putting a result at risk."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fasrank.io.row_files import Row
from fasrank.system.atomic import SCRATCH_PREFIX, PathLike, atomic_write, check_output
from fasrank.system.errors import describe, wants_traceback

if TYPE_CHECKING:
    from fasrank.ordering.solution import Solution

_CONTENT = "certificate_content"  # in a row on its way back from a cluster


def certificate_in(folder: PathLike, file: PathLike, root: PathLike) -> str:
    """Return the place in ``folder`` of the certificate of a file that lies below ``root``."""
    return os.path.join(folder, os.path.relpath(file, root) + ".json")


def certificate_paths(target: PathLike, named: list[str], files: dict[str, str], output: PathLike | None) -> list[str]:
    """Return a checked path for each of ``files``: ``target`` itself, or one in that folder, which is made."""
    from fasrank.io.certificates import check_replaceable

    target = os.fspath(target)
    if output and os.path.realpath(output) == os.path.realpath(target):
        raise ValueError(f"The results and the certificate cannot both go to {output}. Choose another name for one.")
    like_a_file = os.path.isfile(target) or (target.lower().endswith(".json") and not os.path.isdir(target))
    if len(files) > 1 and like_a_file:
        raise ValueError(f"A certificate is for one file. For {len(files)} files name a folder, and not {target}.")
    if like_a_file or not (
        len(files) > 1 or target.endswith(("/", os.sep)) or any(map(os.path.isdir, [target, *named]))
    ):
        paths = [target]
    else:
        folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in map(os.path.abspath, named)]
        root = os.path.commonpath(folders)
        paths = [certificate_in(target, file, root) for file in files.values()]
        for folder in set(map(os.path.dirname, paths)):
            os.makedirs(folder, exist_ok=True)
    for path in paths:
        check_output(path, files.values() if len(paths) == 1 else ())  # in a folder, the next check guards the inputs
        check_replaceable(path)
    return paths


def remove_half_written(paths: list[str]) -> None:
    """Remove what a killed run had begun to write in place of these certificates."""
    names: dict[Path, set[str]] = {}
    for path in map(Path, paths):
        names.setdefault(path.parent, set()).add(path.name)
    for folder, own in names.items():
        for scratch in folder.glob(f"{SCRATCH_PREFIX}*"):
            with suppress(OSError):  # another batch may be using the folder
                if own.issuperset(os.listdir(scratch)):
                    shutil.rmtree(scratch)


def certify(row: Row, solution: "Solution", path: str, remote: bool) -> None:
    """Write a certificate, and note in ``row`` where it is or why not. A ``remote`` one is left for `receive`."""
    from fasrank.io.certificates import write_certificate

    with _noting(row, path):
        if not remote:
            return write_certificate(solution, path)
        with tempfile.TemporaryDirectory(prefix="fasrank-") as folder:
            write_certificate(solution, scratch := Path(folder, "certificate"))
            row[_CONTENT] = scratch.read_bytes()


def receive(row: Row) -> Row:
    """Write out the certificate that came from a cluster with ``row``, if one did."""
    if content := row.pop(_CONTENT, None):
        path = row.pop("certificate")
        with _noting(row, path), atomic_write(path) as scratch:
            scratch.write_bytes(content)
    return row


def is_certified(row: Row, path: str) -> bool:
    """Say whether ``path`` still holds the certificate of an earlier run's row."""
    from fasrank.io.certificates import open_certificate

    if "certificate" not in row:
        return False
    try:
        with open_certificate(path) as content:
            ranking = [content["items"][item] for item in content["order"]]
            solver = {name: row[name] for name in ("backend", "status", "lower_bound")}
            return content["solver"] == solver and ranking == list(map(str, row["ranking"]))
    except (OSError, ValueError, LookupError, TypeError):
        return False


@contextmanager
def _noting(row: Row, path: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        row.update(interrupted=True, certificate_error=f"{path} was not written: interrupted.")
    except Exception as error:
        if wants_traceback():
            raise
        row["certificate_error"] = f"{path} was not written: {describe(error)}"
    else:
        row["certificate"] = path
