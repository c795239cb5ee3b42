"""Sections on the model itself: what drives it, how other methods do, and its cycles."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fasrank.comparison import Comparison, Diagnosis
from fasrank.plot.page import Html, figure, table, tag
from fasrank.plot.pictures import (
    MOST_BARS,
    plot_coefficients,
    plot_comparison,
    plot_importance,
    plot_margins,
    standardised_effects,
)
from fasrank.ranker.estimator import PairwiseRanker


def importance_section(importance: pd.DataFrame, ranker: PairwiseRanker, who: str, time: float) -> Iterator[Html]:
    shown, n_columns = importance.iloc[:MOST_BARS], len(ranker.covariates_.report_.used)
    caption = (
        f"The fall in Uno's C up to time {time:g} in {who} when one column is shuffled, with 95% intervals. Columns "
        "that say the same thing stand in for each other, and importance is not cause."
    )
    if len(importance) < n_columns:
        caption += f" Of {n_columns:,} columns, the {len(importance)} most correlated with the predictions were tried."
    if len(shown) < len(importance):
        caption += f" The first {len(shown)} are shown."
    yield tag("h2", "Which columns matter?")
    yield figure(lambda ax: plot_importance(shown, ax), _height(len(shown)), caption)


def coefficients_section(ranker: PairwiseRanker) -> Iterator[Html]:
    effects = standardised_effects(ranker)
    if effects is None or ranker.model == "interactions":  # there, coefficients are only part of the story
        return
    caption = "The largest effects on the model's risk score, for one standard deviation of each term in training."
    yield tag("h2", "The model's coefficients")
    yield figure(lambda ax: plot_coefficients(ranker, ax), _height(min(len(effects), MOST_BARS)), caption)
    rows = ((name, f"{value:+.4g}") for name, value in (effects / ranker.covariates_.scale_[: len(effects)]).items())
    header = ["Column", "Effect on the risk score (positive: an earlier event)"]
    yield tag("details", tag("summary", "Effects for each unit"), table(header, rows))


def methods_section(comparison: Comparison) -> Iterator[Html]:
    scores, text = comparison.table, comparison.to_text()
    better = ", ".join(scores.index[scores["difference_low"] > 0])
    yield tag("h2", "Would another method do better?")
    yield tag(
        "p",
        f"Each method was fitted {comparison.folds * comparison.repeats} times on part of the training table and "
        "scored on the rest. The C-index is the share of pairs of subjects that it put in the right order: Uno's up to "
        f"time {comparison.tau:g}, and Harrell's over the whole follow-up. ",
        f"Clearly better than {comparison.reference}: {better}."
        if better
        else f"None was clearly better than {comparison.reference}.",
    )
    caption = "Methods err on the same subjects, so judge a gap by the paired difference below, not by overlap."
    yield figure(lambda ax: plot_comparison(comparison, ax), _height(len(text)), caption)
    yield table(["Method", *text.columns], text.itertuples())
    yield from (tag("p", failure) for failure in comparison.failures)
    if len(groups := comparison.groups_to_text()):
        yield tag("h2", "Does it hold in each group?")
        yield tag("p", f"{comparison.groups_title}, from fits that saw none of its subjects, with a 95% interval.")
        yield table(["Group", *groups.columns], groups.itertuples())


def cycles_section(diagnosis: Diagnosis) -> Iterator[Html]:
    subjects = diagnosis.subjects
    yield tag("h2", "Would a simple risk score do?")
    yield tag(
        "p",
        "The model judges subjects two at a time, and its judgements can run in a circle: A before B, B before C, and "
        "C before A. No score can follow such a cycle, so fasrank looks for the order that goes against the least.",
    )
    yield tag("p", tag("strong", diagnosis.verdict))
    yield figure(
        lambda ax: plot_margins(diagnosis.margins, -np.arange(len(subjects)), subjects.index, ax),
        4.6,
        "Each point is a pair of subjects. Its margin is the chance that the row's event comes first, less the chance "
        "that the column's does. Blue above the diagonal marks a pair that the order goes against.",
    )
    if diagnosis.cycles:
        rows = [(cycle.path, ", ".join(f"{margin:.2g}" for margin in cycle.margins)) for cycle in diagnosis.cycles]
        yield table(["The strongest cycles", "Margins"], rows)


def _height(rows: int) -> float:
    """Return the inches for a picture with so many named rows."""
    return 0.9 + 0.27 * rows
