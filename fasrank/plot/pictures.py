"""The ordered margin matrix, Kaplan-Meier curves by risk group, a comparison of methods, and coefficients."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike
from scipy.stats import CensoredData, ecdf

from fasrank.comparison import Comparison
from fasrank.survival.outcome import read_numbers, split_outcome
from fasrank.survival.screening import mid_ranks

BLUE, AMBER, RED, GREY = "#2166ac", "#c98a00", "#b2182b", "#6b7280"
_PIXELS = 400  # a larger matrix is drawn from evenly spaced subjects
_MAX_TICKS = 30
_MAX_LABEL = 36


def plot_margins(
    margins: ArrayLike, risk: ArrayLike, labels: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the margins with subjects in rank order. Blue above the diagonal is a pair that the order goes against.

    Parameters
    ----------
    margins : array of shape (n, n)
        From ``ranker.margins(X)``.
    risk : array of shape (n,)
        From ``ranker.rank(X).risk``.
    labels : sequence, optional
        The subjects' ids, shown if there are at most 30.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    matrix, order = np.asarray(margins), np.argsort(-read_numbers(risk, "risk"), kind="stable")
    n = len(order)
    if matrix.shape != (n, n):
        raise ValueError(f"Got margins of shape {matrix.shape} for {n} risks. Both must come from one cohort.")
    ax = _axes(ax)
    shown = order[np.linspace(0, n - 1, min(n, _PIXELS)).round().astype(int)]
    picture = matrix[np.ix_(shown, shown)]
    reach = np.abs(picture).max() or 1.0
    extent = (0.5, n + 0.5, n + 0.5, 0.5)
    image = ax.imshow(picture, cmap="RdBu_r", vmin=-reach, vmax=reach, extent=extent, interpolation="none")
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.8, label="Margin (red: the row fails first)")
    bar.outline.set_visible(False)
    if labels is not None and n <= _MAX_TICKS:
        names = [_shortened(label) for label in np.asarray(labels, dtype=object)[order]]
        ax.set_yticks(range(1, n + 1), names, parse_math=False, fontsize="small")
    else:
        ax.set_ylabel("Rank")
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set_xlabel("Rank (1 is the highest risk)")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return ax


def plot_survival(y: Any, risk: ArrayLike, groups: int = 3, time_label: str = "Time", ax: Axes | None = None) -> Axes:
    """Draw a Kaplan-Meier curve with its 95% band for each of `groups` equal risk groups. Tied risks share a group.

    Parameters
    ----------
    y : structured array of shape (n,)
    risk : array of shape (n,)
        From a model that was not fitted on these subjects.
    groups : int
    time_label : str
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    time, event = split_outcome(y, need_events=False)
    if groups < 1 or len(risks := read_numbers(risk, "risk")) != len(time):
        raise ValueError("Give one risk for each subject, and at least one group.")
    ax = _axes(ax)
    group = (mid_ranks(-risks) * groups).astype(int)
    names = {2: ["Higher", "Lower"], 3: ["Highest", "Middle", "Lowest"]}.get(groups)
    colours = [RED, AMBER, BLUE] if groups == 3 else colormaps["coolwarm_r"](np.linspace(0, 1, groups))
    for index in np.unique(group)[::-1]:
        members = group == index
        times, survival, low, high = _curve(time[members], event[members])
        name = f"{names[index]} risk" if names else f"Group {index + 1}"
        label = f"{name}: {event[members].sum():,} of {members.sum():,} had the event"
        ax.step(times, survival, where="post", color=colours[index], label=label)
        ax.fill_between(times, low, high, step="post", color=colours[index], alpha=0.13, linewidth=0)
    ax.set(xlim=(0, None), ylim=(0, 1.02), ylabel="Still free of the event")
    ax.set_xlabel(_shortened(time_label), parse_math=False)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, fontsize="small")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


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
    ax = _rows(_axes(ax), table.index)
    colours = [RED if name == comparison.reference else BLUE for name in table.index]
    ax.hlines(range(len(table)), table["low"], table["high"], colors=colours)
    ax.scatter(table["uno"], range(len(table)), c=colours, zorder=3)
    ax.axvline(0.5, color=GREY, linestyle=":")
    ax.set_xlabel("Uno's C-index with its 95% interval (0.5 is chance)")
    return ax


def plot_coefficients(coefficients: pd.Series, ax: Axes | None = None) -> Axes:
    """Draw coefficients by name, as bars in the order given.

    Parameters
    ----------
    coefficients : Series
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = _rows(_axes(ax), coefficients.index)
    ax.barh(range(len(coefficients)), coefficients, color=np.where(coefficients > 0, RED, BLUE), height=0.6)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel("Coefficient (positive: an earlier event)")
    return ax


def _curve(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return times, the Kaplan-Meier estimate and its band, with no more steps than a picture can show."""
    curve = ecdf(CensoredData.right_censored(time, ~event)).sf
    times = np.append(0, curve.quantiles)
    times = times[np.unique(np.linspace(0, len(times) - 1, 2 * _PIXELS).round().astype(int))]
    with warnings.catch_warnings(action="ignore"):  # the band is undefined where the curve is 0 or 1
        band = curve.confidence_interval(method="log-log")
    return times, curve.evaluate(times), band.low.evaluate(times), band.high.evaluate(times)


def _rows(ax: Axes, names: Any) -> Axes:
    ax.set_yticks(range(len(names)), [_shortened(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def _shortened(label: Any) -> str:
    text = "".join(character if character.isprintable() else " " for character in str(label))
    return text if len(text) <= _MAX_LABEL else f"{text[: _MAX_LABEL - 1]}…"


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
