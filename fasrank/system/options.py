"""Name an option in a message as its user types it: ``event_value=1`` in Python, ``--event-value 1`` in a shell."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

_shell = False  # for the whole process, so that threads agree


def in_shell() -> bool:
    """Say whether messages go to a user of the command line."""
    return _shell


@contextmanager
def spelt_for(shell: bool) -> Iterator[None]:
    """Spell options for the command line, or for Python, inside the block."""
    global _shell
    previous, _shell = _shell, shell
    try:
        yield
    finally:
        _shell = previous


def option(name: str, value: object = None) -> str:
    """Return an option, with its value if one is given, ready to paste.

    Examples
    --------
    >>> option("exclude", ["id", "last seen"])
    "exclude=['id', 'last seen']"
    >>> with spelt_for(shell=True):
    ...     option("exclude", ["id", "last seen"]), option("event_value"), option("unweighted", True)
    ("--exclude 'id,last seen'", '--event-value', '--unweighted')
    """
    if not _shell:
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return flag
    return f"{flag} {shlex.quote(','.join(map(str, value)) if isinstance(value, list | tuple) else str(value))}"
