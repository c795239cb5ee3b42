"""What a ranker that the command line fitted remembers of its training table."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Origin:
    """Names and totals, and nothing about any one subject.

    Attributes
    ----------
    outcome : dict
        The fields of `fasrank.io.tables.OutcomeCoding`: the columns of the outcome and the design, and their codes.
    id : str or None
        The name of the id column.
    training : str
        The numbers of subjects and events, and which code was an event, in words.
    accuracy : tuple or None
        The fields of `fasrank.comparison.Accuracy`: the cross-validated C-index, if it was measured.
    sampled : int or None
        How many subjects it was measured on, if not all.
    """

    outcome: dict[str, Any]
    id: str | None
    training: str
    accuracy: tuple[Any, ...] | None = None
    sampled: int | None = None
