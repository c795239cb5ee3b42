"""Check an outcome and the predictions that are scored against it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasrank.survival.alignment import aligned
from fasrank.survival.errors import locate
from fasrank.survival.outcome import read_numbers, split_outcome
from fasrank.system.options import option

CONVENTIONS = ("default", "sksurv", "r")
_ROUNDING = 1e-9  # by which a sum of probabilities may pass 0 or 1

Scored = tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.float64]]


def with_risks(y: Any, risk: Any, need_events: bool = True) -> Scored:
    """Return the times, the events and each subject's risk."""
    return _read(y, risk, "risk", need_events)


def with_probabilities(y: Any, probability: Any) -> Scored:
    """Return the times, the events and each subject's predicted chance of the event."""
    time, event, chances = _read(y, probability, "probability", need_events=False)
    if (outside := (chances < -_ROUNDING) | (chances > 1 + _ROUNDING)).any():
        first = int(outside.argmax())
        raise ValueError(
            f"A probability must lie between 0 and 1, but {locate(probability, first)[1]} has {chances[first]:g}. "
            "Give each subject's chance of the event, and not a percentage or a risk score."
        )
    return time, event, chances.clip(0, 1)


def require_choice(name: str, value: str, known: tuple[str, ...]) -> None:
    """Refuse a value of an option that is not among the known ones."""
    if value not in known:
        raise ValueError(f"Unknown {option(name, value)}. Choose one of: {', '.join(known)}.")


def _read(y: Any, values: Any, role: str, need_events: bool) -> Scored:
    time, event = split_outcome(y, need_events)
    numbers = read_numbers(aligned(y, values, f"y and {role}"), role, infinite=role == "risk")
    if len(numbers) != len(time):
        plural = {"risk": "risks", "probability": "probabilities"}[role]
        raise ValueError(f"Got {len(numbers)} {plural} for {len(time)} subjects. Give one {role} for each subject.")
    return time, event, numbers
