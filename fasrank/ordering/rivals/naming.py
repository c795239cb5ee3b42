"""Find a solver from its name on a command line.

`solve` itself takes only the built-in names as text, since a model file could otherwise name code to run.
"""

import os
import pkgutil
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fasrank.ordering.backends import BACKENDS
from fasrank.system.errors import describe

_IN_PYTHON = r"(?P<place>[\w.]+|.+\.py):(?P<name>[\w.]+)"


def backend_named(text: str, others: Iterable[str] = ()) -> Any:
    """Return a built-in name as it is, what ``module:name`` or ``file.py:name`` stands for, or an `Executable`.

    ``others`` are further names that the caller knows, for the message.
    """
    if text in BACKENDS:
        return text
    if found := re.fullmatch(_IN_PYTHON, text):
        return _imported(text, found["place"], found["name"])
    if os.path.isfile(text) or os.sep in text or len(text.split()) > 1:  # a mistyped name must not run a program
        from fasrank.ordering.rivals.executable import Executable

        return Executable(text)
    raise ValueError(
        f"There is no backend named {text!r}. Choose one of: {', '.join([*BACKENDS, *others])}; "
        "or give your own as module:name, file.py:name or ./program."
    )


def _imported(text: str, place: str, name: str) -> Any:
    file = Path(place).absolute() if place.endswith(".py") else None
    if file and not file.is_file():
        raise ValueError(f"Cannot load the solver {text!r}: there is no file {place}.")
    folder, module = (str(file.parent), file.stem) if file else (os.getcwd(), place)
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that it hides no library; workers inherit it
    try:
        if file and not file.samefile(getattr(pkgutil.resolve_name(module), "__file__", None) or folder):
            raise ImportError(f"another module is called {module}, so rename the file")
        found = pkgutil.resolve_name(f"{module}:{name}")
        return found() if isinstance(found, type) else found
    except Exception as error:
        raise ValueError(f"Cannot load the solver {text!r}: {describe(error).rstrip('.')}.") from error
