"""Predictions beside what happened: Kaplan-Meier curves by risk group, calibration, and the decision curve."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike
from scipy.stats import CensoredData, ecdf

from fasrank.metrics import Calibration
from fasrank.metrics.inputs import with_probabilities, with_risks
from fasrank.plot.axes import AMBER, BLUE, GREY, PIXELS, RED, axes_or_new, shortened
from fasrank.ranker.groups import group_names, groups_of
from fasrank.survival.association import mid_ranks

_COLOURS = LinearSegmentedColormap.from_list("risk", [BLUE, AMBER, RED])
_FIRST_LINE, _LINE = 38, 13  # points from the axis down to the numbers at risk, and between their lines


def plot_survival(
    y: Any,
    risk: ArrayLike,
    groups: int = 3,
    time_label: str = "Time",
    ax: Axes | None = None,
    cut_points: ArrayLike | None = None,
) -> Axes:
    """Draw a Kaplan-Meier curve with its 95% band for each risk group, above the numbers at risk.

    Parameters
    ----------
    y : structured array of shape (n,)
    risk : array of shape (n,)
        From a model that was not fitted on these subjects. With `cut_points`, its probabilities.
    groups : int
        Without `cut_points`, the subjects are cut into this many equal groups. Tied risks share a group.
    time_label : str
    ax : Axes, optional
    cut_points : array, optional
        The ranker's ``cut_points_``, which give its fixed groups.

    Returns
    -------
    Axes
    """
    if cut_points is None:
        (time, event, *_), risks, _ = with_risks(y, risk, need_events=False)
        members = _equal_groups(risks, groups)
    else:
        ((time, event, *_), chances, _), cuts = with_probabilities(y, risk), np.atleast_1d(cut_points)
        members = {f"{name.capitalize()} risk": groups_of(chances, cuts) == name for name in group_names(cuts)}
    ax, end = axes_or_new(ax), time.max() or 1.0
    ticks = [tick for tick in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, end) if 0 <= tick <= end]
    _line_below(ax, 0, "At risk", {}, GREY)
    colours = dict(zip(members, _COLOURS(np.linspace(0, 1, len(members))), strict=True))
    for line, (name, chosen) in enumerate((item for item in members.items() if item[1].any()), 1):
        times, survival, low, high = _curve(time[chosen], event[chosen])
        label = f"{name}: {event[chosen].sum():,} of {chosen.sum():,} had the event"
        ax.step(times, survival, where="post", color=colours[name], label=label)
        ax.fill_between(times, low, high, step="post", color=colours[name], alpha=0.13, linewidth=0)
        _line_below(ax, line, name, {tick: np.count_nonzero(time[chosen] >= tick) for tick in ticks}, colours[name])
    ax.set(xticks=ticks, xlim=(0, 1.02 * end), ylim=(0, 1.02), ylabel="Still free of the event")
    ax.set_xlabel(shortened(time_label), parse_math=False)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return _finished(ax)


def plot_calibration(calibration: Calibration, ax: Axes | None = None) -> Axes:
    """Draw the observed chance of the event against the predicted, with 95% intervals.

    Parameters
    ----------
    calibration : Calibration
        From `fasrank.metrics.calibration`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, curve = axes_or_new(ax), calibration.curve
    reach = min(1.08 * curve[["predicted", "high"]].max(axis=None), 1.02)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="Perfect agreement")
    ax.vlines(curve["predicted"], curve["low"], curve["high"], colors=BLUE, linewidth=1)
    ax.plot(curve["predicted"], curve["observed"], "o", color=BLUE, label="Groups of like predictions")
    ax.set(xlim=(0, reach), ylim=(0, reach), aspect="equal", ylabel="Observed (Kaplan-Meier)")
    ax.set_xlabel(f"Predicted chance of the event by time {calibration.time:g}")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return _finished(ax)


def plot_decision_curve(benefit: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the net benefit of treating by the model, beside that of treating everyone and nobody.

    Parameters
    ----------
    benefit : DataFrame
        From `fasrank.metrics.net_benefit`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, best = axes_or_new(ax), max(benefit.max(axis=None), 0.01)
    ax.plot(benefit.index, benefit["model"], color=BLUE, label="Treat by the model")
    ax.plot(benefit.index, benefit["everyone"], color=GREY, linestyle="--", label="Treat everyone")
    ax.axhline(0, color=GREY, linewidth=0.8, label="Treat nobody")
    ax.set(
        ylim=(-0.15 * best, 1.08 * best), ylabel="Net benefit", xlabel="Threshold: the chance at which one would act"
    )
    ax.margins(x=0)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return _finished(ax)


def _equal_groups(risks: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Return the members of each group by its name, from the lowest risk to the highest."""
    if count < 1:
        raise ValueError(f"Give at least one group, got groups={count}.")
    words = {2: ["Higher", "Lower"], 3: ["Highest", "Middle", "Lowest"]}.get(count)
    group = (mid_ranks(-risks) * count).astype(int)
    return {f"{words[k]} risk" if words else f"Group {k + 1}": group == k for k in reversed(range(count))}


def _line_below(ax: Axes, line: int, name: str, counts: dict[float, Any], colour: Any) -> None:
    """Write one line of the table under the axes: a name in the margin, and a count under each time."""
    drop = -_FIRST_LINE - line * _LINE
    style: dict[str, Any] = {"textcoords": "offset points", "color": colour, "fontsize": "small", "va": "center"}
    ax.annotate(name, (0, 0), (-24, drop), xycoords="axes fraction", ha="right", **style)
    for time, count in counts.items():
        ax.annotate(f"{count:,}", (time, 0), (0, drop), xycoords=("data", "axes fraction"), ha="center", **style)


def _finished(ax: Axes) -> Axes:
    ax.legend(frameon=False, fontsize="small")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _curve(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return times, the Kaplan-Meier estimate and its band, with no more steps than a picture can show."""
    curve = ecdf(CensoredData.right_censored(time, ~event)).sf
    times = np.append(0, curve.quantiles)
    times = times[np.unique(np.linspace(0, len(times) - 1, 2 * PIXELS).round().astype(int))]
    with warnings.catch_warnings(action="ignore"):  # the band is undefined where the curve is 0 or 1
        band = curve.confidence_interval(method="log-log")
    return times, curve.evaluate(times), band.low.evaluate(times), band.high.evaluate(times)
