"""The ordered margin matrix, a comparison of methods, and what each column does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fasrank.comparison import Comparison
from fasrank.losses.base import RiskEstimator
from fasrank.ordering.solution import Solution
from fasrank.plot.axes import BLUE, GREY, PIXELS, RED, axes_or_new, label_rows, shortened
from fasrank.survival.subject_values import read_numbers

MOST_BARS = 25
_MAX_TICKS = 30


def plot_margins(
    margins: ArrayLike | Solution,
    risk: ArrayLike | None = None,
    labels: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the margins with subjects in rank order. Blue above the diagonal is a pair that the order goes against.

    Parameters
    ----------
    margins : array of shape (n, n), or Solution
        From ``ranker.margins(X)``; or from `fasrank.solve`, whose net weights are drawn in its order, with its labels.
    risk : array of shape (n,), optional
        From ``ranker.rank(X).risk``. A solution needs none.
    labels : sequence, optional
        The subjects' ids, shown if there are at most 30.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if isinstance(margins, Solution):
        order, picture = margins.order, _net_weights(margins)
        labels = margins.tournament.labels if labels is None else labels
        meaning, first = "Net weight (red: the row should come first)", "comes first"
    elif risk is None:
        raise TypeError("Give the risks with the margins, or else a Solution.")
    else:
        matrix, order = np.asarray(margins), np.argsort(-read_numbers(risk, "risk", infinite=True), kind="stable")
        if matrix.shape != (len(order),) * 2:
            raise ValueError(
                f"Got margins of shape {matrix.shape} for {len(order)} risks. Both must come from one cohort."
            )
        picture = matrix[np.ix_(_sampled(order), _sampled(order))]
        meaning, first = "Margin (red: the row fails first)", "is the highest risk"
    n, ax = len(order), axes_or_new(ax)
    reach = np.abs(picture).max() or 1.0
    extent = (0.5, n + 0.5, n + 0.5, 0.5)
    image = ax.imshow(picture, cmap="RdBu_r", vmin=-reach, vmax=reach, extent=extent, interpolation="none")
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.8, label=meaning)
    bar.outline.set_visible(False)
    if labels is not None and n <= _MAX_TICKS:
        names = [shortened(label) for label in map(list(labels).__getitem__, order)]
        ax.set_yticks(range(1, n + 1), names, parse_math=False, fontsize="small")
    else:
        ax.set_ylabel("Rank")
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set_xlabel(f"Rank (1 {first})")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return ax


def _sampled(order: np.ndarray) -> np.ndarray:
    return order[np.linspace(0, len(order) - 1, min(len(order), PIXELS)).round().astype(int)]


def _net_weights(solution: Solution) -> np.ndarray:
    """Return a solution's net weights in its order. A large graph's are summed in blocks, and others' are sampled."""
    tournament, shown = solution.tournament, _sampled(solution.order)
    if tournament.crossings is not None:
        return tournament.crossings.matrix(shown, net=True)
    if tournament.factors is not None:
        return tournament.factors[0][shown] @ tournament.factors[1][shown].T
    if tournament.is_sparse:
        tail, head, weight = tournament.arcs()
        block, weights = solution.order.argsort() * len(shown) // tournament.n, np.zeros((len(shown),) * 2)
        np.add.at(weights, (block[tail], block[head]), weight)
    else:
        weights = tournament.to_dense()[np.ix_(shown, shown)]
    return weights - weights.T


def plot_comparison(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Draw each method's cross-validated Uno's C with its 95% interval, best at the top.

    Parameters
    ----------
    comparison : Comparison
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    table = comparison.table.dropna(subset="uno")
    ax = label_rows(axes_or_new(ax), table.index)
    colours = [RED if name == comparison.reference else BLUE for name in table.index]
    ax.hlines(range(len(table)), table["low"], table["high"], colors=colours)
    ax.scatter(table["uno"], range(len(table)), c=colours, zorder=3)
    ax.axvline(0.5, color=GREY, linestyle=":")
    ax.set_xlabel("Uno's C-index with its 95% interval (0.5 is chance)")
    return ax


def plot_importance(importance: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each column's importance with its 95% interval.

    Parameters
    ----------
    importance : DataFrame
        From `fasrank.comparison.importance`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, rows = label_rows(axes_or_new(ax), importance.index), range(len(importance))
    ax.barh(rows, importance["importance"], color=BLUE, alpha=0.55, height=0.6)
    ax.hlines(rows, importance["low"], importance["high"], colors=BLUE)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel("Fall in the C-index when the column is shuffled")
    return ax


def plot_coefficients(coefficients: Any, ax: Axes | None = None) -> Axes:
    """Draw a linear model's 25 largest effects for one standard deviation, with an earlier event to the right.

    Parameters
    ----------
    coefficients : estimator or Series
        A fitted model of `fasrank.losses`, or a `PairwiseRanker` of one or of the logistic model. A bare Series says
        neither what its sign means nor how its columns vary, so it is drawn as it is, with no such claim.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    colours: Any = GREY
    bars, label = coefficients, "Coefficient"
    if not isinstance(coefficients, pd.Series):
        if (effects := standardised_effects(coefficients)) is None:
            raise TypeError(f"This {type(coefficients).__name__} has no linear coefficients. Use plot_importance.")
        bars = effects.iloc[np.argsort(-effects.abs().to_numpy(), kind="stable")[:MOST_BARS]]
        colours, label = np.where(bars > 0, RED, BLUE), "Effect of one standard deviation (positive: an earlier event)"
    ax = label_rows(axes_or_new(ax), bars.index)
    ax.barh(range(len(bars)), bars, color=colours, height=0.6)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel(label)
    return ax


def standardised_effects(model: Any) -> pd.Series | None:
    """Return the change in a linear model's risk for one standard deviation of each term, or None for other models."""
    check_is_fitted(model)
    if hasattr(model, "coefficients_"):
        return model.coefficients_ * model.covariates_.scale_
    inner = getattr(getattr(model, "model_", None), "model_", model)  # a ranker holds margins, which hold the model
    if not (isinstance(inner, RiskEstimator) and hasattr(inner, "coef_")):
        return None
    names = model.covariates_.get_feature_names_out()[: len(inner._risk_slopes)]  # any strata come last, with no slope
    return pd.Series(inner._risk_slopes, names)
