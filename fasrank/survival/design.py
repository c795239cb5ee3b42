"""An outcome with its study design: delayed entry, competing risks and case weights."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Design(StrEnum):
    """What a study may have beyond one kind of event, followed from time zero, in subjects who count once."""

    ENTRY = "delayed entry"
    COMPETING = "competing risks"
    WEIGHTS = "case weights"
    STRATA = "strata"


class UnsupportedDesign(ValueError):
    """A method cannot honour a study design.

    Attributes
    ----------
    method : str
    designs : tuple of Design
    """

    def __init__(self, method: str, designs: Collection[Design]) -> None:
        super().__init__(method, tuple(designs))
        self.method, self.designs = method, tuple(designs)

    def __str__(self) -> str:
        instead = "Cox's model" if Design.STRATA in self.designs else "the default blend, Cox's model or logistic pairs"
        return f"{self.method} cannot honour {' or '.join(self.designs)}. Use {instead}."


def subset_each(fields: Iterable[np.ndarray | None], rows: np.ndarray) -> list[Any]:
    """Return the same rows of each array that is present."""
    return [None if values is None else values[rows] for values in fields]


class Observed(NamedTuple):
    """What was seen of each subject, checked. A subject is at risk on (entry, time].

    Attributes
    ----------
    time : ndarray of shape (n,)
    event : ndarray of bool
        The event of interest.
    weight : ndarray
        How many subjects each row stands for.
    entry : ndarray or None
        Below the time. None if everyone is at risk from the start, time 0 included.
    competing : ndarray of bool or None
        Another cause came first. None if the study has no other cause.
    """

    time: np.ndarray
    event: np.ndarray
    weight: np.ndarray
    entry: np.ndarray | None = None
    competing: np.ndarray | None = None

    @property
    def ended(self) -> np.ndarray:
        """Who had an event of any cause, and so was not censored."""
        return self.event if self.competing is None else self.event | self.competing

    @property
    def designs(self) -> tuple[Design, ...]:
        """The designs that a method must honour."""
        present = {
            Design.ENTRY: self.entry is not None,
            Design.COMPETING: self.competing is not None,
            Design.WEIGHTS: (self.weight != 1).any(),
        }
        return tuple(design for design, found in present.items() if found)

    def require(self, method: str, honoured: Collection[Design] = ()) -> None:
        """Raise `UnsupportedDesign`, in the name of `method`, if there is a design beyond those `honoured`."""
        if beyond := [design for design in self.designs if design not in honoured]:
            raise UnsupportedDesign(method, beyond)

    def subset(self, rows: np.ndarray) -> "Observed":
        """Return the subjects that a mask or indices select."""
        return Observed(*subset_each(self, rows))

    def to_outcome(self) -> NDArray[np.void]:
        """Return the structured array that `fasrank.outcome` gives, which has no weights."""
        given = {"event": self.event, "time": self.time, "entry": self.entry, "competing": self.competing}
        fields = {name: values for name, values in given.items() if values is not None}
        y = np.empty(len(self.time), dtype=[(name, values.dtype) for name, values in fields.items()])
        for name, values in fields.items():
            y[name] = values
        return y
