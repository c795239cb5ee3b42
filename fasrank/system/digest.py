"""Tell whether a file has changed between two runs."""

import hashlib
import os


def file_sha256(path: str) -> str | None:
    """Return the digest of a file's bytes, or None if it is no regular file or cannot be read."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
