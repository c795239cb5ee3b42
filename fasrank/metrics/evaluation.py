"""Score several risk columns at once."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fasrank.metrics.cindex import concordance
from fasrank.metrics.paired import Difference

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    y: Any,
    risks: Mapping[str, ArrayLike] | ArrayLike,
    tau: float | None = None,
    train: Any = None,
    convention: str = "default",
) -> "pd.DataFrame":
    """Return Harrell's and Uno's C of each risk, and a paired test of each later risk against the first.

    Parameters
    ----------
    y : structured array of shape (n,)
    risks : dict, DataFrame or array of shape (n,)
        Risk scores by name, or a single one.
    tau, train, convention
        As in `concordance`.

    Returns
    -------
    DataFrame
        One row for each ``risk`` and ``method``, with the ``estimate``, its ``standard_error`` and 95% interval
        (``low``, ``high``), the number of ``pairs``, and the ``difference`` with its interval and ``p_value``.
    """
    import pandas as pd  # concordance alone does without it

    named = risks if isinstance(risks, Mapping | pd.DataFrame) else {getattr(risks, "name", None) or "risk": risks}
    rows = []
    for method in ("harrell", "uno"):
        first = None
        for name, risk in named.items():
            score = concordance(y, risk, method, tau, train, convention)
            row = {"risk": name, "method": method, "estimate": score.estimate, "standard_error": score.standard_error}
            row["low"], row["high"] = score.interval()
            row["pairs"] = score.n_pairs
            if first is None:
                first = score
            else:
                gain = Difference.between(score, first)
                row["difference"] = gain.estimate
                row["difference_low"], row["difference_high"] = gain.interval()
                row["p_value"] = gain.p_value
            rows.append(row)
    return pd.DataFrame(rows)
