"""Score several risks of the same subjects, and test them against each other."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fasrank.metrics.at_time import auc_under, brier_under
from fasrank.metrics.cindex import Concordance, concordance
from fasrank.metrics.estimates import Difference, Share, difference_columns, interval_columns
from fasrank.metrics.inputs import as_covariates, with_probabilities, with_risks
from fasrank.metrics.reliability import calibration_under
from fasrank.metrics.status import Status
from fasrank.system.options import option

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
        `method`, `tau`, `train`, `convention`, `sample_weight` and `strata`, as in `concordance`.

    Returns
    -------
    Difference
        Positive when `risk` ranks better.
    """
    return concordance(y, risk, **options) - concordance(y, other, **options)


def evaluate(
    y: Any,
    risks: Mapping[str, ArrayLike] | ArrayLike | None = None,
    tau: float | None = None,
    train: Any = None,
    convention: str = "default",
    probabilities: Mapping[str, ArrayLike] | ArrayLike | None = None,
    at: float | None = None,
    sample_weight: ArrayLike | None = None,
    strata: ArrayLike | None = None,
) -> "pd.DataFrame":
    """Return every measure of each prediction, and a paired test of each later one against the first.

    The measures at one time allow for censoring that depends on any of the predictions. With `train` or another
    `convention`, only calibration does.

    Parameters
    ----------
    y : structured array of shape (n,)
    risks : dict, DataFrame or array of shape (n,)
        Risk scores by name, or a single one. Each gets Harrell's and Uno's C, and with `at` the AUC.
    tau, train, convention, sample_weight, strata
        As in `concordance`. Strata bear on the measures that compare pairs: the C-index and the AUC.
    probabilities : dict, DataFrame or array of shape (n,), optional
        Chances of the event by `at`. They are scored as risks, and also get the Brier score and calibration.
    at : float, optional
        The time for the AUC and the probabilities.

    Returns
    -------
    DataFrame
        One row for each ``risk`` and ``method``, with the ``estimate``, its ``standard_error`` and 95% interval
        (``low``, ``high``), a C-index's ``pairs``, and the ``difference`` with its interval and ``p_value``. The
        methods are "harrell", "uno", "auc", "brier", "slope" (with the calibration ``curve``) and
        "observed_over_expected". Under delayed entry, Uno's C may have a ``start``, and the AUC and the Brier score
        the number of subjects ``left_out``. ``censoring`` is "conditional" where it depends on the predictions.
    """
    import pandas as pd  # concordance alone does without it

    chances = _by_name(probabilities, "probability")
    named = _by_name(risks, "risk") | chances
    if not named:
        raise ValueError(f"There is nothing to score. Give {option('risk')} or {option('probability')}.")
    if chances and at is None:
        raise ValueError(f"A probability is of the event by some time. Give that time with {option('at', 'TIME')}.")
    rows: list[dict[str, Any]] = []
    weighted: dict[str, Any] = {"train": train, "convention": convention, "sample_weight": sample_weight}
    for method in ("harrell", "uno"):
        scores = {name: concordance(y, risk, method, tau, strata=strata, **weighted) for name, risk in named.items()}
        rows += _rows(method, scores)
    if at is None:
        return pd.DataFrame(rows)

    scored = {name: with_risks(y, risk, sample_weight, strata) for name, risk in named.items()}
    checked = {name: with_probabilities(y, chance, sample_weight).values for name, chance in chances.items()}
    observed = next(iter(scored.values())).observed
    own = Status(observed, at, covariates=as_covariates(observed, *(one.values for one in scored.values())))
    status = own if train is None and convention == "default" else Status(observed, at, train, convention)
    rows += _rows("auc", {name: auc_under(status, one, convention) for name, one in scored.items()}, status)
    rows += _rows("brier", {name: brier_under(status, chance) for name, chance in checked.items()}, status)
    fits = {name: calibration_under(own, chance) for name, chance in checked.items()}
    for row in _rows("slope", {name: fit.slope for name, fit in fits.items()}, own):
        rows.append(row | {"curve": fits[row["risk"]].curve.to_dict("records")})
    rows += _rows("observed_over_expected", {name: fit.observed_over_expected for name, fit in fits.items()}, own)
    return pd.DataFrame(rows)


def _by_name(columns: Any, unnamed: str) -> dict[str, Any]:
    if columns is None:
        return {}
    if isinstance(columns, Mapping) or hasattr(columns, "columns"):
        return {name: columns[name] for name in getattr(columns, "columns", columns)}
    return {getattr(columns, "name", None) or unnamed: columns}


def _rows(method: str, scores: dict[str, Any], status: Status | None = None) -> Iterator[dict[str, Any]]:
    first = next(iter(scores.values()), None)
    for name, score in scores.items():
        row = {"risk": name, "method": method, "estimate": score.estimate, **interval_columns(score)}
        if isinstance(score, Concordance):
            row["pairs"] = score.n_pairs
        row |= {detail: value for detail in ("start", "left_out") if (value := getattr(score, detail, None))}
        if status and status.conditional:
            row["censoring"] = "conditional"
        if isinstance(first, Share) and score is not first:
            row |= difference_columns(score - first)
        yield row
