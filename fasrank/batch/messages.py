"""What passes between a batch and its worker processes."""

import pickle
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a task that raised an exception or whose process died."""

    message: str


def dumps(value: Any) -> bytes:
    """Pickle a value, even one that holds a lambda or a class defined in a script or a notebook."""
    try:
        if b"__main__" not in (data := pickle.dumps(value)):
            return data
    except (pickle.PicklingError, AttributeError):
        pass
    import joblib

    return pickle.dumps(joblib.wrap_non_picklable_objects(value, keep_wrapper=False))
