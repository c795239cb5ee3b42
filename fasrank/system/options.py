"""Name an option in a message as its user types it: ``event_value=1`` in Python, ``--event-value 1`` in a shell."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

_shell = False  # for the whole process, so that threads agree
_arguments: Sequence[str] = ()  # of the command that is running


def in_shell() -> bool:
    """Say whether messages go to a user of the command line."""
    return _shell


@contextmanager
def spelt_for(shell: bool, arguments: Sequence[str] = ()) -> Iterator[None]:
    """Spell options for the command line, which was given these `arguments`, or for Python, inside the block."""
    global _shell, _arguments
    previous, _shell, _arguments = (_shell, _arguments), shell, arguments
    try:
        yield
    finally:
        _shell, _arguments = previous


def options_text(options: Mapping[str, object]) -> str:
    """Return several options, ready to paste together."""
    return (" " if _shell else ", ").join(option(name, value) for name, value in options.items())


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


def rerun_with(options: Mapping[str, object]) -> str:
    """Return the running command with more options or, in Python, those options alone."""
    if not _shell:
        return options_text(options)
    words = [shlex.join(["fasrank", *_arguments])]
    for name, value in options.items():
        has_commas = isinstance(value, list) and any("," in str(item) for item in value)
        words += [option(name, item) for item in (value if has_commas and isinstance(value, list) else [value])]
    return " ".join(words)
