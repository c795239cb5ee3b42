"""A report on a ranking or a comparison, in words that a clinician can read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fasrank import __version__
from fasrank.comparison import Accuracy, Comparison, diagnose, importance
from fasrank.comparison.cycles import require_pairwise
from fasrank.metrics import Validation, validate
from fasrank.metrics.validation import validate_predictions
from fasrank.plot.outcomes import plot_survival
from fasrank.plot.page import Html, figure, page, tag
from fasrank.plot.sections.accuracy import accuracy_section, groups_section, lead
from fasrank.plot.sections.model import coefficients_section, cycles_section, importance_section, methods_section
from fasrank.plot.sections.subjects import subjects_section
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.ranker.ranking import Ranking
from fasrank.survival.alignment import aligned
from fasrank.survival.censoring import NoComparablePair
from fasrank.survival.columns import as_table
from fasrank.survival.outcome import outcome, split_outcome
from fasrank.system.atomic import PathLike, atomic_write

_HELD_OUT = "training subjects held out from the fit"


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
    accuracy: Accuracy | None = None,
    stability: pd.DataFrame | None = None,
    facts: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    time_label: str = "Time",
) -> None:
    """Write one self-contained HTML page about a cohort's ranking, and how far to trust it.

    It holds ids, ranks and probabilities, and up to three covariate values of each of the first 15 subjects.

    Parameters
    ----------
    path : path-like
    ranker : PairwiseRanker
        Fitted.
    X : DataFrame or array
        The cohort.
    y : structured array, optional
        The cohort's outcomes or, with `followed`, those of the subjects that it marks. None may be a training subject.
    followed : array of bool, optional
    ids, ranking
        As in `fasrank.comparison.diagnose`.
    comparison : Comparison, optional
        On the training table, with this ranker as its first method. One from ``cross_validate(baselines=True)`` also
        gives calibration and importance where the cohort has no outcomes.
    accuracy : Accuracy, optional
        The cross-validated C, where there is no `comparison`.
    stability : DataFrame, optional
        From `fasrank.comparison.stability`, for this cohort.
    facts, notes
        Labelled lines and remarks for the last section.
    time_label : str
        The label of the time axis.
    """
    require_pairwise(ranker)
    cohort, ids = as_table(X), aligned(X, ids, "X and ids")
    ranking = ranker.rank(cohort) if ranking is None else ranking
    diagnosis = diagnose(ranker, cohort, ids, ranking)
    rows = np.arange(len(cohort)) if followed is None else np.flatnonzero(aligned(X, followed, "X and followed"))
    scored = getattr(cohort, "iloc", cohort)[rows]
    y, validation = _validated(ranker, scored, y, ranking.risk[rows])
    who = "this cohort" if len(rows) == len(cohort) else f"the {len(rows):,} new subjects with an outcome"
    horizon = min(ranker.tau_, ranker.last_time_)

    evidence: list[Html] = []
    if validation:
        evidence += accuracy_section(validation, y, who, horizon)
    if y is not None:
        evidence += groups_section(y, ranking.probability[rows], ranker.cut_points_, who, horizon, time_label)
    if validation:
        evidence += importance_section(importance(ranker, scored, y), ranker, who, validation.time)
    elif comparison:
        evidence += _held_out_evidence(comparison, ranker, time_label)
    listing = [*subjects_section(ranker, cohort, ranking, ids, aligned(X, stability, "X and stability"), horizon)]
    parts = [
        lead(comparison.accuracy if comparison else accuracy, validation, who, len(cohort), horizon),
        *(evidence + listing if validation else listing + evidence),
        *coefficients_section(ranker),
        *(methods_section(comparison) if comparison else ()),
        *cycles_section(diagnosis),
    ]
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
    parts = [*methods_section(comparison), *_held_out_thirds(comparison, time_label)]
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


def _validated(ranker: PairwiseRanker, X: Any, y: Any, risk: np.ndarray) -> tuple[Any, Validation | None]:
    """Return the outcomes, if there are any, and the model's figures on them, if some pair is comparable."""
    if y is None or not len(y):
        return None, None
    if len(y) != len(risk):
        raise ValueError(f"Got {len(y):,} outcomes for {len(risk):,} subjects. Mark those who have one with followed=.")
    y = outcome(*split_outcome(aligned(X, y, "X and y"), need_events=False))
    if y["event"].any():
        with suppress(NoComparablePair):
            return y, validate(ranker, X, y, risk)
    return y, None


def _held_out_evidence(comparison: Comparison, ranker: PairwiseRanker, time_label: str) -> Iterator[Html]:
    if comparison.held_out is None:
        yield from _held_out_thirds(comparison, time_label)
        return
    y, risk, probability, time, falls = comparison.held_out
    yield from accuracy_section(validate_predictions(y, risk, probability, time), y, _HELD_OUT, time, with_c=False)
    yield from groups_section(y, probability, ranker.cut_points_, _HELD_OUT, time, time_label)
    yield from importance_section(falls, ranker, _HELD_OUT, time)


def _held_out_thirds(comparison: Comparison, time_label: str) -> Iterator[Html]:
    risk = comparison.risks[comparison.reference]
    caption = (
        "Kaplan-Meier curves with 95% bands for the thirds of the training subjects, each ranked by a fit of "
        f"{comparison.reference} that never saw them. The further apart the curves, the better the ranking."
    )
    yield tag("h2", "What happened in each third of the training table")
    yield figure(lambda ax: plot_survival(comparison.y, risk, 3, time_label, ax), 4.6, caption)
