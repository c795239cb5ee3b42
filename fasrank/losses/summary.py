"""The tables that a paper prints of a regression."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from fasrank.losses.cox.likelihood import CoxInference
from fasrank.losses.newton import inverse

_Z_95 = ndtri(0.975)


def coefficient_table(coef: pd.Series, se: np.ndarray, log_ratio: bool = True) -> pd.DataFrame:
    """Return Wald's intervals and p-values. `se` is NaN where there is none, and a `log_ratio` has a ratio."""
    value = coef.to_numpy()
    logs = value + np.array([np.zeros_like(se), -_Z_95 * se, _Z_95 * se])
    with np.errstate(all="ignore"):  # the ratio for one unit of a tiny column is infinite
        ratio, low, high = np.exp(logs) if log_ratio else np.full_like(logs, np.nan)
        p = 2 * ndtr(-np.abs(value / se))
    table = {"coef": value, "se": se, "ratio": ratio, "low": low, "high": high, "p": p}
    return pd.DataFrame(table, index=coef.index.rename("term"))


def proportionality_table(inference: CoxInference, terms: list[str]) -> pd.DataFrame:
    """Return the score tests for a trend with time. `terms` names the source of each coefficient."""
    positions = pd.Series(range(len(terms))).groupby(terms, sort=False).indices if terms else {}
    tested = [(term, positions[term]) for term in dict.fromkeys(terms)] + [("GLOBAL", np.arange(len(terms)))]
    drift, variance = inference.drift, inference.drift_variance
    chisq = np.array([drift[part] @ inverse(variance[np.ix_(part, part)]) @ drift[part] for _, part in tested])
    df = np.array([len(part) for _, part in tested])
    index = pd.Index([term for term, _ in tested], name="term")
    return pd.DataFrame({"chisq": chisq, "df": df, "p": chdtrc(df, chisq)}, index=index)
