"""Check an outcome and the predictions that are scored against it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasrank.survival.alignment import aligned
from fasrank.survival.association import mid_ranks
from fasrank.survival.design import Design, Observed
from fasrank.survival.errors import locate
from fasrank.survival.outcome import read_outcome
from fasrank.survival.subject_values import read_numbers
from fasrank.system.arrays import all_whole, first_true
from fasrank.system.options import option

CONVENTIONS = ("default", "sksurv", "r")
_ROUNDING = 1e-9  # by which a sum of probabilities may pass 0 or 1


class Scored(NamedTuple):
    """The subjects of positive weight, with a prediction for each and perhaps the numbers of their strata."""

    observed: Observed
    values: NDArray[np.float64]
    strata: np.ndarray | None

    @property
    def designs(self) -> tuple[Design, ...]:
        """The designs that a measure must honour."""
        return self.observed.designs + (Design.STRATA,) * (self.strata is not None)


def with_risks(y: Any, risk: Any, sample_weight: Any = None, strata: Any = None, need_events: bool = True) -> Scored:
    """Return the subjects with their risks."""
    observed = read_outcome(y, sample_weight, need_events)
    risks = _read(y, risk, "risk", observed)
    if strata is not None:
        from fasrank.survival.groups import read_strata  # it loads pandas, which the metrics do without

        strata = read_strata(aligned(y, strata, "y and strata"), len(risks))[0]
    return _counted(Scored(observed, risks, strata))


def with_probabilities(y: Any, probability: Any, sample_weight: Any = None) -> Scored:
    """Return the subjects with their predicted chances of the event."""
    observed = read_outcome(y, sample_weight, need_events=False)
    chances = _read(y, probability, "probability", observed)
    if (first := first_true((chances < -_ROUNDING) | (chances > 1 + _ROUNDING))) is not None:
        raise ValueError(
            f"A probability must lie between 0 and 1, but {locate(probability, first)[1]} has {chances[first]:g}. "
            "Give each subject's chance of the event, and not a percentage or a risk score."
        )
    return _counted(Scored(observed, chances.clip(0, 1), None))


def read_train(train: Any, scored: Observed, convention: str) -> Observed | None:
    """Return the outcome that gives the censoring weights of the `scored` subjects, if it is not their own."""
    if convention == "sksurv" and scored.entry is not None:
        raise ValueError(f"{option('convention', convention)} cannot honour {Design.ENTRY}. Leave it out.")
    if train is None:
        return None
    source = train if isinstance(train, Observed) else read_outcome(train, need_events=False)
    if (source.entry is None) != (scored.entry is None):
        raise ValueError(
            f"Only one of the scored outcome and {option('train')} has {Design.ENTRY}, so their follow-up differs. "
            f"Give entry times for both, or leave {option('train')} out."
        )
    return source


def as_covariates(observed: Observed, *predictions: np.ndarray) -> np.ndarray:
    """Return the ranks of predictions as the columns of a matrix, since a risk may be skewed or infinite."""
    return np.column_stack([mid_ranks(values, observed.weight) for values in predictions])


def copies(weight: np.ndarray) -> np.ndarray:
    """Return how many independent subjects each row holds: its weight if all are whole numbers, and otherwise one."""
    return weight if all_whole(weight) else np.ones(len(weight))


def require_choice(name: str, value: str, known: tuple[str, ...]) -> None:
    """Refuse a value of an option that is not among the known ones."""
    if value not in known:
        raise ValueError(f"Unknown {option(name, value)}. Choose one of: {', '.join(known)}.")


def _read(y: Any, values: Any, role: str, observed: Observed) -> NDArray[np.float64]:
    numbers = read_numbers(aligned(y, values, f"y and {role}"), role, infinite=role == "risk")
    if len(numbers) != (n := len(observed.time)):
        plural = {"risk": "risks", "probability": "probabilities"}[role]
        raise ValueError(f"Got {len(numbers)} {plural} for {n} subjects. Give one {role} for each subject.")
    return numbers


def _counted(scored: Scored) -> Scored:
    observed, values, strata = scored
    if observed.weight.min(initial=1) > 0:
        return scored
    if not (kept := observed.weight > 0).any():
        raise ValueError("Every sample weight is zero, so there is nothing to score.")
    return Scored(observed.subset(kept), values[kept], None if strata is None else strata[kept])
