"""Score several risks of the same subjects, and test them against each other."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fasrank.metrics.cindex import concordance
from fasrank.metrics.estimates import Difference, difference_columns, interval_columns

if TYPE_CHECKING:
    import pandas as pd


def paired_test(y: Any, risk: ArrayLike, other: ArrayLike, **options: Any) -> Difference:
    """Test whether `risk` and `other` have the same C-index, in O(n log n).

    Two rankings of one cohort err together, so their difference is known far better than their two intervals suggest.

    Parameters
    ----------
    y : structured array of shape (n,)
        From `fasrank.outcome`.
    risk, other : array-like of shape (n,)
        Two risk scores, neither fitted on these subjects.
    **options
        `method`, `tau`, `train` and `convention`, as in `concordance`.

    Returns
    -------
    Difference
        Positive when `risk` ranks better.
    """
    return concordance(y, risk, **options) - concordance(y, other, **options)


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
        scores = {name: concordance(y, risk, method, tau, train, convention) for name, risk in named.items()}
        first = next(iter(scores.values()))
        for name, score in scores.items():
            row = {"risk": name, "method": method, "estimate": score.estimate, **interval_columns(score)}
            rows.append(row | {"pairs": score.n_pairs} | ({} if score is first else difference_columns(score - first)))
    return pd.DataFrame(rows)
