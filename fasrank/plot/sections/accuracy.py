"""Sections on how well the model predicts. Every figure is for the time that its sentence names."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fasrank.comparison import Accuracy
from fasrank.metrics import Validation, net_benefit
from fasrank.metrics.estimates import with_interval, without
from fasrank.metrics.inputs import copies, with_probabilities
from fasrank.metrics.status import Status
from fasrank.plot.axes import GREY
from fasrank.plot.outcomes import plot_calibration, plot_decision_curve, plot_survival
from fasrank.plot.page import Html, figure, percent, table, tag
from fasrank.plot.sections.design import curves_named
from fasrank.ranker.groups import group_names, groups_of
from fasrank.survival.outcome import read_outcome

_ENOUGH_EVENTS = 100  # the usual least number for the external validation of a prognostic model


def lead(accuracy: Accuracy | None, validation: Validation | None, who: str, size: int, horizon: float) -> Html:
    """Return the box that opens the page: the accuracy in words, and what a rank means."""
    paragraphs = []
    if accuracy:
        paragraphs.append(
            tag(
                "p",
                tag("strong", f"Cross-validated C-index: {with_interval(accuracy)}."),
                " Among training subjects held out from the fit, the one who had the event first was ranked higher in "
                f"{accuracy.estimate:.0%} of pairs, counting events before time {accuracy.tau:g}. Guessing gives 50%.",
            )
        )
    if validation:
        score = validation.uno
        paragraphs.append(
            tag(
                "p",
                tag("strong", f"C-index in {who}: {with_interval(score)}."),
                f" Here, the one who had the event first was ranked higher in {score.estimate:.0%} of pairs, counting "
                f"events before time {validation.time:g}. {_calibration_verdict(validation)}",
            )
        )
    else:
        unchecked = "This cohort has too few outcomes that are new to the model, or none, to check the order against"
        paragraphs.append(tag("p", unchecked, "." if accuracy else ", so its accuracy has not been measured."))
    meaning = (
        f"This report orders {size:,} subject{'s' * (size > 1)} by who is likely to have the event first, up to time "
        f"{horizon:g}. Rank 1 is the highest risk. Neither a rank nor a probability says what a treatment would change."
    )
    return tag("aside", *paragraphs, tag("p", meaning))


def accuracy_section(
    validation: Validation, y: np.ndarray, who: str, horizon: float, with_c: bool = True, sample_weight: Any = None
) -> Iterator[Html]:
    time, fit = validation.time, validation.calibration
    weight = read_outcome(y, sample_weight).weight
    held = copies(weight) * (weight > 0)
    size, events = int(held.sum()), int(held @ (y["event"] & (y["time"] <= time)))
    basis = f"These figures are from {who}: {size:,} subjects, of whom {events:,} had the event by time {time:g}."
    if size != np.count_nonzero(weight):
        basis += " A row counts as many subjects as its weight."
    if validation.uno.start is not None and with_c:
        basis += f" Uno's C starts at time {validation.uno.start:g}, when enough subjects have entered."
    if fit and fit.left_out:
        basis += (
            f" The measures at that time leave out {fit.left_out:,} who entered too late or too early to be seen then."
        )
    if validation.censoring == "conditional":
        basis += " Some kinds of subject were lost to follow-up sooner, which the measures at that time allow for."
    if time < horizon:
        basis += f" Too few are followed to judge the model at its own horizon, {horizon:g}."
    if events < _ENOUGH_EVENTS:
        basis += f" With fewer than {_ENOUGH_EVENTS} events they are rough, so read the intervals."
    yield tag("h2", "How well does it predict?")
    yield tag("p", basis)
    yield table(["Measure", tag("span", "Estimate (95% interval)"), "How to read it"], _measures(validation, with_c))
    if fit is None:
        return
    caption = (
        f"Calibration at time {time:g}, with 95% intervals. Points above the line are groups that had more events "
        "than the model predicted."
    )
    if unknown := fit.curve["observed"].isna().sum():
        caption += f" Left out, since nobody in them is followed that long: {unknown} of the {len(fit.curve)} groups."
    yield figure(lambda ax: plot_calibration(fit, ax), 4.2, caption)
    caption = (
        f"Decision curve for the event by time {time:g}. The net benefit is the events caught for each subject, less "
        "those treated in vain, weighed by the threshold's odds. The model helps where its line is the highest."
    )
    benefit = net_benefit(y, validation.probability, time, sample_weight=sample_weight)
    yield figure(lambda ax: plot_decision_curve(benefit, ax), 3.4, caption)


def groups_section(
    y: np.ndarray,
    probability: np.ndarray,
    cut_points: np.ndarray,
    who: str,
    horizon: float,
    time_label: str,
    sample_weight: Any = None,
) -> Iterator[Html]:
    caption = (
        f"{curves_named(y, sample_weight is not None)} for {who}. The risk groups were fixed when the model was "
        f"fitted. The further apart the curves, the better the ranking. The dotted line marks time {horizon:g}."
    )

    def draw(ax: Axes) -> None:
        plot_survival(y, probability, time_label=time_label, ax=ax, cut_points=cut_points, sample_weight=sample_weight)
        ax.axvline(horizon, color=GREY, linestyle=":")

    yield tag("h2", "What happened in each risk group")
    yield figure(draw, 4.6, caption)
    observed, chance, _ = with_probabilities(y, probability, sample_weight)
    rows, group, status = [], groups_of(chance, cut_points), Status(observed, horizon)
    for name in group_names(cut_points):
        if (members := (group == name) & status.judged).any():
            seen, mean = status.observed_chance(members), np.average(chance[members], weights=observed.weight[members])
            found = _figure(seen, ".1%") if seen else "not followed that long"
            rows.append((name, f"{status.count(members):,}", f"{mean:.1%}", found))
    yield table(["Group", "Subjects", f"Predicted by time {horizon:g}", "Observed by then (95% interval)"], rows)
    if observed.entry is not None:
        yield tag("p", f"The table counts from each subject's own entry{without(status.left_out)}.")


def _measures(validation: Validation, with_c: bool) -> Iterator[tuple[str, Any, str]]:
    time, fit = f"time {validation.time:g}", validation.calibration
    if with_c:
        yield f"Uno's C up to {time}", _figure(validation.uno), "Pairs in the right order; 0.5 is chance."
        yield "Harrell's C, all follow-up", _figure(validation.harrell), "The same, with no allowance for censoring."
    if validation.auc and validation.brier and fit:
        yield f"AUC at {time}", _figure(validation.auc), "How often one with the event outranks one without."
        blind = f"Squared error; lower is better. With no model it is {validation.brier.uninformed:.3f}."
        yield f"Brier score at {time}", _figure(validation.brier), blind
        yield (
            f"Calibration slope at {time}",
            _figure(fit.slope, ".2f"),
            "1 is ideal; below it, chances are too extreme.",
        )
        totals = f"1 is ideal. Observed {fit.observed:.1%}, predicted {fit.expected:.1%}."
        yield f"Observed over expected at {time}", _figure(fit.observed_over_expected, ".2f"), totals


def _calibration_verdict(validation: Validation) -> str:
    if (fit := validation.calibration) is None:
        return ""
    low, high = fit.observed_over_expected.interval()
    verdict = ""
    if low > 1 or high < 1:
        verdict = f", so its probabilities are too {'low' if low > 1 else 'high'} here"
    return f"By then {percent(fit.observed)} had the event, where the model predicted {percent(fit.expected)}{verdict}."


def _figure(score: Any, form: str = ".3f") -> Html:
    if not isfinite(score.estimate):
        return tag("span", "undefined")
    low, high = score.interval()
    return tag("span", f"{score.estimate:{form}} ({low:{form}} to {high:{form}})")
