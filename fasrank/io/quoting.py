"""Write labels so that they read back the same, and stay text in a spreadsheet."""

import re

from fasrank.io.errors import shown

_NEEDS_QUOTES = re.compile(r'^[#%]|[\s",;|{<>→←]')
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")


def is_formula(cell: str) -> bool:
    """Say whether a spreadsheet could run a cell of a CSV file."""
    return _FORMULA.match(cell) is not None


def one_line(label: str) -> str:
    """Return a label, if it reads back the same from a line of text."""
    if not label or label != label.strip() or any(mark in label for mark in "\0\t\r\n"):
        raise ValueError(
            f"The label {shown(label)} is empty, padded or holds a tab or line break. Write GML to keep it."
        )
    return label


def quoted(label: str) -> str:
    """Return a label as a cell that reads back the same under any separator."""
    return '"' + label.replace('"', '""') + '"' if _NEEDS_QUOTES.search(one_line(label)) else label
