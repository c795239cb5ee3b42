"""Predictions beside what happened: curves by risk group, calibration, and the decision curve."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from fasrank.metrics import Calibration
from fasrank.metrics.inputs import with_probabilities, with_risks
from fasrank.plot.axes import AMBER, BLUE, GREY, RED, axes_or_new, shortened
from fasrank.plot.curves import common_start, observed_curve
from fasrank.ranker.groups import group_names, groups_of
from fasrank.survival.association import mid_ranks
from fasrank.survival.design import Design
from fasrank.survival.risk_sets import sum_at_risk
from fasrank.system.arrays import all_whole

_COLOURS = LinearSegmentedColormap.from_list("risk", [BLUE, AMBER, RED])
_FIRST_LINE, _LINE = 38, 13  # points from the axis down to the numbers at risk, and between their lines


def plot_survival(
    y: Any,
    risk: ArrayLike,
    groups: int = 3,
    time_label: str = "Time",
    ax: Axes | None = None,
    cut_points: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Axes:
    """Draw a Kaplan-Meier curve with its 95% band for each risk group, above the numbers at risk.

    Under competing risks the curves are Aalen-Johansen's cumulative incidences. Under delayed entry they start when
    enough of every group have entered, and describe those who are free of events until then.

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
    sample_weight : array of shape (n,), optional
        It weighs the groups, the curves and the numbers.

    Returns
    -------
    Axes
    """
    if cut_points is None:
        observed, risks, _ = with_risks(y, risk, sample_weight, need_events=False)
        members = _equal_groups(risks, observed.weight, groups)
    else:
        (observed, chances, _), cuts = with_probabilities(y, risk, sample_weight), np.atleast_1d(cut_points)
        members = {f"{name.capitalize()} risk": groups_of(chances, cuts) == name for name in group_names(cuts)}
    colours = dict(zip(members, _COLOURS(np.linspace(0, 1, len(members))), strict=True))
    parts = {name: observed.subset(chosen) for name, chosen in members.items() if chosen.any()}
    ax, end, start = axes_or_new(ax), observed.time.max() or 1.0, common_start(list(parts.values()))
    first = 0.0 if observed.entry is None else observed.entry.min()
    ticks = [tick for tick in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(first, end) if first <= tick <= end]
    counted_at = ticks if observed.entry is None else np.maximum(ticks, np.nextafter(first, np.inf))
    rising, form = observed.competing is not None, ",.0f" if all_whole(observed.weight) else ",.1f"
    _line_below(ax, 0, "At risk" + ", weighted" * (Design.WEIGHTS in observed.designs), {}, GREY)
    for line, (name, part) in enumerate(parts.items(), 1):
        times, *heights = observed_curve(part, start)
        curve, low, high = heights if rising else 1 - np.array(heights)
        label = f"{name}: {part.weight @ part.event:{form}} of {part.weight.sum():{form}} had the event"
        ax.step(times, curve, where="post", color=colours[name], label=label)
        ax.fill_between(times, low, high, step="post", color=colours[name], alpha=0.13, linewidth=0)
        counts = [f"{count:{form}}" for count in sum_at_risk(part, counted_at)]
        _line_below(ax, line, name, dict(zip(ticks, counts, strict=True)), colours[name])
    meaning = "Had the event (Aalen-Johansen)" if rising else "Still free of the event"
    given = "" if observed.entry is None else f",\ngiven no event before time {start:.4g}"
    top = min(1.02, 1.25 * max(ax.dataLim.y1, 0.01)) if rising else 1.02
    ax.set(xticks=ticks, xlim=(first, end + 0.02 * (end - first)), ylim=(0, top), ylabel=meaning + given)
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
    ax.set(xlim=(0, reach), ylim=(0, reach), aspect="equal", ylabel="Observed")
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


def _equal_groups(risks: np.ndarray, weight: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Return the members of each group by its name, from the lowest risk to the highest."""
    if count < 1:
        raise ValueError(f"Give at least one group, got groups={count}.")
    words = {2: ["Higher", "Lower"], 3: ["Highest", "Middle", "Lowest"]}.get(count)
    group = (mid_ranks(-risks, weight) * count).astype(int)
    return {f"{words[k]} risk" if words else f"Group {k + 1}": group == k for k in reversed(range(count))}


def _line_below(ax: Axes, line: int, name: str, counts: dict[float, str], colour: Any) -> None:
    """Write one line of the table under the axes: a name in the margin, and a count under each time."""
    drop = -_FIRST_LINE - line * _LINE
    style: dict[str, Any] = {"textcoords": "offset points", "color": colour, "fontsize": "small", "va": "center"}
    ax.annotate(name, (0, 0), (-24, drop), xycoords="axes fraction", ha="right", **style)
    for time, count in counts.items():
        ax.annotate(count, (time, 0), (0, drop), xycoords=("data", "axes fraction"), ha="center", **style)


def _finished(ax: Axes) -> Axes:
    ax.legend(frameon=False, fontsize="small")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
