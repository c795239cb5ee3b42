"""A report on a ranking or a comparison, in words that a clinician can read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fasrank import __version__
from fasrank.comparison import Comparison, Diagnosis, diagnose
from fasrank.comparison.cycles import require_pairwise
from fasrank.metrics import concordance
from fasrank.plot.page import Html, figure, page, table, tag
from fasrank.plot.pictures import plot_coefficients, plot_comparison, plot_margins, plot_survival
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.ranker.ranking import Ranking
from fasrank.system.atomic import PathLike, atomic_write

_TOP, _LISTED, _COEFFICIENTS = 15, 2000, 25
_UNCHECKED = "This cohort has no outcomes, new to the model, to check the order against"
_CURVES = (
    "Kaplan-Meier curves with 95% bands for the thirds of {}. The further apart the curves, the better the ranking."
)


def write_report(
    path: PathLike,
    ranker: PairwiseRanker,
    X: Any,
    y: Any = None,
    *,
    followed: np.ndarray | None = None,
    ids: Any = None,
    ranking: Ranking | None = None,
    comparison: Comparison | None = None,
    facts: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    time_label: str = "Time",
) -> None:
    """Write one self-contained HTML page about a cohort's ranking. It holds ids and ranks, but no covariate rows.

    Parameters
    ----------
    path : path-like
    ranker : PairwiseRanker
        Fitted.
    X : DataFrame or array
        The cohort.
    y : structured array, optional
        The cohort's outcomes or, with `followed`, those of the subjects that it marks.
    followed : array of bool, optional
    ids, ranking
        As in `fasrank.comparison.diagnose`.
    comparison : Comparison, optional
        On the training table, with this ranker as its first method.
    facts, notes
        Labelled lines and remarks for the last section.
    time_label : str
        The label of the time axis.
    """
    require_pairwise(ranker)
    ranking = ranker.rank(X) if ranking is None else ranking
    diagnosis = diagnose(ranker, X, ids, ranking)
    risk = ranking.risk if followed is None else ranking.risk[followed]
    known = y is not None and len(y) > 0
    if known and len(y) != len(risk):
        raise ValueError(f"Got {len(y):,} outcomes for {len(risk):,} subjects. Mark those who have one with followed=.")
    parts = [
        tag(
            "aside",
            tag(
                "p",
                f"This report puts {len(ranking.rank):,} subjects in order of who is likely to have the event first, "
                f"up to time {ranker.tau_:g}. Rank 1 is the highest risk. A rank compares a subject with the others in "
                "this cohort: it is not a probability, and it does not say what a treatment would change.",
            ),
            tag("p", _accuracy(y if known else None, risk, len(risk) == len(ranking.risk), comparison)),
        ),
        *_ranks(ranking, ranking.index if ids is None else ids, diagnosis),
    ]
    if known:
        parts.append(tag("h2", "What happened in each risk group"))
        parts.append(figure(lambda ax: plot_survival(y, risk, 3, time_label, ax), 4, _CURVES.format("this cohort")))
    elif comparison:
        parts += _held_out_curves(comparison, time_label)
    parts += [*(_methods(comparison) if comparison else ()), *_coefficients(ranker), *_cycles(diagnosis)]
    _write(path, "Risk ranking", parts, facts, notes)


def write_comparison_report(
    path: PathLike,
    comparison: Comparison,
    *,
    facts: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    time_label: str = "Time",
) -> None:
    """Write one self-contained HTML page about a comparison of methods. It names no subject.

    Parameters
    ----------
    path : path-like
    comparison : Comparison
    facts, notes, time_label
        As in `write_report`.
    """
    parts = [*_methods(comparison), *_held_out_curves(comparison, time_label)]
    _write(path, "Comparison of methods", parts, facts, notes)


def _write(
    path: PathLike, title: str, parts: list[Html], facts: Mapping[str, str] | None, notes: Iterable[str]
) -> None:
    if lines := [*(facts or {}).items(), *(("Note", note) for note in notes)]:
        rows = (tag("tr", tag("th", label), tag("td", text)) for label, text in lines)
        parts += [tag("h2", "Data and settings"), tag("table", *rows)]
    parts.append(tag("footer", f"Made with fasrank {__version__}. Delayed entry and competing risks are not modelled."))
    with atomic_write(path) as scratch:
        scratch.write_text(page(title, parts), encoding="utf-8")


def _accuracy(y: Any, risk: np.ndarray, whole: bool, comparison: Comparison | None) -> str:
    score = None
    if y is not None:
        with suppress(ValueError):  # no pair is comparable
            score = concordance(y, risk, "harrell")
    if score:
        where = "In this cohort" if whole else f"Among the {len(y):,} new subjects with an outcome"
        (low, high), estimate = score.interval(), score.estimate
    elif comparison:
        low, high, estimate = comparison.table.loc[comparison.reference, ["low", "high", "uno"]]
        where = f"{_UNCHECKED}. Among training subjects held out from the fit"
    else:
        return f"{_UNCHECKED}, so its accuracy has not been measured."
    return (
        f"{where}, the subject who had the event first was ranked higher in {estimate:.0%} of the pairs that can be "
        f"compared (95% interval {low:.0%} to {high:.0%}). This is the C-index; guessing would give 50%."
    )


def _ranks(ranking: Ranking, ids: Any, diagnosis: Diagnosis) -> Iterator[Html]:
    order, n = ranking.solution.order[:_LISTED], len(ranking.rank)
    thirds = np.array(["highest", "middle", "lowest"])[((1 - ranking.risk[order]) * 3).astype(int)]
    columns = {
        "Rank": [f"{rank:,.10g}" for rank in ranking.rank[order]],
        "Subject": np.asarray(ids, dtype=object)[order],
        "Risk group": thirds,
    }
    yield tag("h2", "Subjects at the highest risk")
    if len(diagnosis.subjects) == n:
        spans = diagnosis.subjects[["highest", "lowest"]].to_numpy()
        columns["Almost as good at ranks"] = [" to ".join(f"{rank:,}" for rank in sorted({*span})) for span in spans]
        yield tag(
            "p",
            "Neighbours in the list are often nearly alike. The last column shows how far a subject could move before "
            "the model sees a difference. Another training sample could move them further.",
        )
    rows = list(zip(*columns.values(), strict=True))
    yield table(list(columns), rows[:_TOP])
    if n > _TOP:
        label = f"The other {n - _TOP:,} subjects" if n <= _LISTED else f"The next {_LISTED - _TOP:,} of {n:,} subjects"
        yield tag("details", tag("summary", label), table(list(columns), rows[_TOP:]))


def _held_out_curves(comparison: Comparison, time_label: str) -> list[Html]:
    risk = comparison.risks[comparison.reference]
    caption = _CURVES.format(
        f"the training subjects, each ranked by a fit of {comparison.reference} that never saw them"
    )
    return [
        tag("h2", "What happened in each risk group of the training table"),
        figure(lambda ax: plot_survival(comparison.y, risk, 3, time_label, ax), 4, caption),
    ]


def _methods(comparison: Comparison) -> Iterator[Html]:
    scores, text = comparison.table, comparison.to_text()
    better = ", ".join(scores.index[scores["difference_low"] > 0])
    yield tag("h2", "Would another method do better?")
    yield tag(
        "p",
        f"Each method was fitted {comparison.folds * comparison.repeats} times on part of the training table and "
        "scored on the rest. The C-index is the share of pairs of subjects that it put in the right order. ",
        f"Clearly better than {comparison.reference}: {better}."
        if better
        else f"None was clearly better than {comparison.reference}.",
    )
    caption = "Methods err on the same subjects, so judge a gap by the paired difference below, not by overlap."
    yield figure(lambda ax: plot_comparison(comparison, ax), 0.9 + 0.27 * len(text), caption)
    yield table(["Method", *text.columns], text.itertuples())
    yield from (tag("p", f"{name} failed: {error}") for name, error in scores["error"].items() if error)


def _coefficients(ranker: PairwiseRanker) -> Iterator[Html]:
    if ranker.model == "logistic":  # in any other model, coefficients are only part of the story
        per_unit = ranker.coefficients_
        scaled: pd.Series = per_unit * ranker.covariates_.scale_
        largest = np.argsort(-scaled.abs().to_numpy(), kind="stable")[:_COEFFICIENTS]
        caption = "The largest effects on the log odds of having the event first, for each standard deviation."
        yield tag("h2", "What drives the ranking")
        yield figure(lambda ax: plot_coefficients(scaled.iloc[largest], ax), 0.9 + 0.27 * len(largest), caption)
        rows = ((name, f"{value:+.4g}") for name, value in per_unit.items())
        yield tag("details", tag("summary", "Coefficients for each unit"), table(["Column", "Coefficient"], rows))


def _cycles(diagnosis: Diagnosis) -> Iterator[Html]:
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
        rows = [
            (" → ".join(map(str, (*cycle.subjects, cycle.subjects[0]))), ", ".join(f"{m:.2g}" for m in cycle.margins))
            for cycle in diagnosis.cycles
        ]
        yield table(["The strongest cycles", "Margins"], rows)
