import numpy as np


def describe_outcome(y: np.ndarray, coding: str) -> str:
    """Say how many subjects and events there are, and how the events were read."""
    return f"{len(y):,} subjects, {y['event'].sum():,} events ({coding})"
