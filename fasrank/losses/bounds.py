"""The paper's bounds on excess risk: how far the C-index of a score can be below the best."""

import numpy as np
from numpy.typing import ArrayLike

from fasrank.survival.subject_values import read_numbers

# Twice the peak density of the difference of two independent standard errors.
_AFT_LIPSCHITZ = {"weibull": 1 / 2, "lognormal": 1 / np.sqrt(np.pi), "loglogistic": 1 / 3}


def score_error_bound(risk: ArrayLike, true_risk: ArrayLike, lipschitz: float) -> float:
    """Return the bound 2L·E|f − f*| of Theorem 4.2, in families A to C.

    Parameters
    ----------
    risk, true_risk : array of shape (n,)
        The score f and an optimal risk f*, on a sample of subjects. A shift of f changes no order, so the shift
        that gives the tightest bound is used.
    lipschitz : float
        An L with ``|margin(x, x')| <= L * |f*(x) − f*(x')|``: see `lipschitz_constant` and `measured_lipschitz`.

    Returns
    -------
    float
        In units of the C-index.
    """
    risk, true_risk = read_numbers(risk, "risk"), read_numbers(true_risk, "true risk")
    if len(risk) != len(true_risk) or not len(risk):
        raise ValueError(f"Give one risk and one true risk for each subject, got {len(risk)} and {len(true_risk)}.")
    _require_non_negative(lipschitz=lipschitz)
    error = risk - true_risk
    return float(2 * lipschitz * np.abs(error - np.median(error)).mean())


def fenchel_young_bound(excess_loss: float, lipschitz: float, gamma: float = 1.0) -> float:
    """Return the bound 4Lγ·√(R(f) − R*) of Theorem 4.5, in family B.

    Parameters
    ----------
    excess_loss : float
        R(f) − R*. Where the mean times are known it is ``omega.loss(f, mean_time).mean()``.
    lipschitz : float
        An L with ``|margin(x, x')| <= L * |E[T|x] − E[T|x']|``. It is on the scale of time, so the values of
        `lipschitz_constant` do not apply; see `measured_lipschitz`.
    gamma : float
        A γ with Ω'' ≥ 1/γ²: 1 for the squared loss, and the root of the largest mean time for the log link.

    Returns
    -------
    float
        In units of the C-index.
    """
    _require_non_negative(excess_loss=excess_loss, lipschitz=lipschitz, gamma=gamma)
    return float(4 * lipschitz * gamma * np.sqrt(excess_loss))


def lipschitz_constant(model: str, scale: float = 1.0) -> float:
    """Return an L for `score_error_bound` that holds for every pair of subjects.

    Parameters
    ----------
    model : {"cox", "weibull", "lognormal", "loglogistic"}
        For "cox", f* is the log hazard ratio. The others are AFT models, where f* is minus the location.
    scale : float
        The scale of the AFT noise; for heteroscedastic log-normal noise, the smallest.

    Returns
    -------
    float
    """
    if model == "cox":
        return 0.5
    if model not in _AFT_LIPSCHITZ:
        raise ValueError(f"model must be 'cox', {', '.join(map(repr, _AFT_LIPSCHITZ))}, got {model!r}.")
    if not scale > 0:
        raise ValueError(f"scale must be positive, got {scale}.")
    return float(_AFT_LIPSCHITZ[model] / scale)


def measured_lipschitz(margins: ArrayLike, values: ArrayLike) -> float:
    """Return the least L with ``|margins[i, j]| <= L * |values[i] − values[j]|`` on one cohort; it may be infinite.

    Parameters
    ----------
    margins : array of shape (n, n)
    values : array of shape (n,)
        Each subject's optimal risk, or mean time.

    Returns
    -------
    float
    """
    size, values = np.abs(np.asarray(margins, dtype=np.float64)), read_numbers(values, "value")
    if size.shape != (len(values), len(values)):
        raise ValueError(f"margins must have a row and a column for each of {len(values)} values, got {size.shape}.")
    with np.errstate(divide="ignore"):
        ratios = np.divide(size, np.abs(values[:, None] - values), out=np.zeros_like(size), where=size != 0)
    return float(ratios.max(initial=0))


def _require_non_negative(**values: float) -> None:
    for name, value in values.items():
        if not value >= 0:
            raise ValueError(f"{name} must be 0 or more, got {value}.")
