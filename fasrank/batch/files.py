"""Turn the files and folders that a user names into a list of instance files."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from fasrank.system.atomic import PathLike

_OTHER_ENDINGS = {".md", ".rst", ".pdf", ".html", ".png", ".svg", ".py", ".sh", ".log", ".json", ".jsonl"}
_OTHER_NAMES = {"readme", "license", "licence"}


def instance_files(paths: Iterable[PathLike], output: PathLike | None = None) -> dict[str, str]:
    """Return the real path and the given name of each file, once, with folders searched in sorted order.

    A search passes over hidden files, documents, scripts and `output`. A file that is named is always kept.
    """
    files: dict[str, str] = {}
    excluded = output and os.path.realpath(output)
    for given in paths:
        if os.path.isdir(path := os.fspath(given)):
            found = [(real, file) for file in _search(path) if (real := os.path.realpath(file)) != excluded]
            if not found:
                raise ValueError(f"The folder {path} holds no instance files.")
        else:
            found = [(os.path.realpath(path), path)]
        for real, file in found:
            files.setdefault(real, file)
    return files


def _search(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:  # a link back up
        return
    for name in sorted(os.listdir(folder)):
        path, parts = os.path.join(folder, name), PurePath(name.lower())
        if name.startswith("."):
            continue
        if os.path.isdir(path):
            yield from _search(path, above | {real})
        elif parts.suffix in _OTHER_ENDINGS or parts.stem in _OTHER_NAMES:
            logging.getLogger("fasrank").info("Passing over %s, which is not named like an instance.", path)
        else:
            yield path
