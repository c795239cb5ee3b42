"""A report on a ranking or a comparison, in words that a clinician can read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fasrank import __version__
from fasrank.comparison import Accuracy, Comparison, diagnose, importance
from fasrank.comparison.cycles import require_pairwise
from fasrank.metrics import validate
from fasrank.metrics.validation import validate_predictions
from fasrank.plot.outcomes import plot_survival
from fasrank.plot.page import Html, figure, page, tag
from fasrank.plot.sections.accuracy import accuracy_section, groups_section, lead
from fasrank.plot.sections.design import curves_named, design_section
from fasrank.plot.sections.model import coefficients_section, cycles_section, importance_section, methods_section
from fasrank.plot.sections.subjects import subjects_section
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.ranker.ranking import Ranking
from fasrank.survival.alignment import aligned
from fasrank.survival.censoring import NoComparablePair
from fasrank.survival.columns import as_table, rows_of
from fasrank.survival.design import Design
from fasrank.survival.outcome import read_outcome
from fasrank.system.atomic import PathLike, atomic_write

_HELD_OUT = "training subjects held out from the fit"


def write_report(
    path: PathLike,
    ranker: PairwiseRanker,
    X: Any,
    y: Any = None,
    *,
    followed: np.ndarray | None = None,
    entry: Any = None,
    sample_weight: Any = None,
    strata: Any = None,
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
    entry, sample_weight, strata : array of shape (n,), optional
        For every row of `X`. The ranks and chances are given `entry`, which a `ranking` must have been given too.
        Without either, it is that of `y`, if that covers the cohort. The other two apply to the measures.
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
    rows = np.arange(len(cohort)) if followed is None else np.flatnonzero(aligned(X, followed, "X and followed"))
    scored, y = rows_of(cohort, rows), _outcomes(X, y, len(rows))
    entered = None if y is None else read_outcome(y, need_events=False).entry
    if entry is None and ranking is None and len(rows) == len(cohort):
        entry = entered
    entry = ranker._checked_entry(X, entry, len(cohort))
    ranking = ranker.rank(cohort, entry=entry) if ranking is None else ranking
    diagnosis = diagnose(ranker, cohort, ids, ranking, entry=entry)
    weight = _for_rows(X, sample_weight, "sample_weight", rows)
    design: dict[str, Any] = {"sample_weight": weight, "strata": _for_rows(X, strata, "strata", rows)}
    who = "this cohort" if len(rows) == len(cohort) else f"the {len(rows):,} new subjects with an outcome"
    horizon, validation = ranker._one_time(None).item(), None
    if y is not None and y["event"].any():
        with suppress(NoComparablePair):
            validation = validate(ranker, scored, y, ranking.risk[rows] if entry is None else None, **design)

    evidence: list[Html] = []
    if validation:
        evidence += accuracy_section(validation, y, who, horizon, sample_weight=weight)
    if y is not None:
        from_start = entry is None and entered is None
        chances = ranking.probability[rows] if from_start else ranker.predict_probability(scored, entry=entered)
        evidence += groups_section(y, chances, ranker.cut_points_, who, horizon, time_label, weight)
    if validation:
        evidence += importance_section(importance(ranker, scored, y, **design), ranker, who, validation.time)
    elif comparison:
        evidence += _held_out_evidence(comparison, ranker, time_label)
    stability = aligned(X, stability, "X and stability")
    listing = [*subjects_section(ranker, cohort, ranking, ids, stability, horizon, entry)]
    designs = [] if y is None else list(read_outcome(y, weight, need_events=False).designs)
    designs += [Design.ENTRY] * (entry is not None) + [Design.STRATA] * (strata is not None)
    parts = [
        lead(comparison.accuracy if comparison else accuracy, validation, who, len(cohort), horizon),
        *design_section(designs, comparison),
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
    parts = [*design_section((), comparison), *methods_section(comparison), *_held_out_thirds(comparison, time_label)]
    _write(path, "Comparison of methods", parts, facts, notes)


def _write(
    path: PathLike, title: str, parts: list[Html], facts: Mapping[str, str] | None, notes: Iterable[str]
) -> None:
    if lines := [*(facts or {}).items(), *(("Note", note) for note in notes)]:
        rows = (tag("tr", tag("th", label), tag("td", text)) for label, text in lines)
        parts += [tag("h2", "Data and settings"), tag("table", *rows)]
    parts.append(tag("footer", f"Made with fasrank {__version__}."))
    with atomic_write(path) as scratch:
        scratch.write_text(page(title, parts), encoding="utf-8")


def _outcomes(X: Any, y: Any, count: int) -> Any:
    """Return the checked outcomes of `count` subjects, or None if there are none."""
    if y is None or not len(y):
        return None
    if len(y) != count:
        raise ValueError(f"Got {len(y):,} outcomes for {count:,} subjects. Mark those who have one with followed=.")
    return read_outcome(aligned(X, y, "X and y"), need_events=False).to_outcome()


def _for_rows(X: Any, values: Any, name: str, rows: np.ndarray) -> np.ndarray | None:
    if values is None:
        return None
    if len(values) != (size := len(as_table(X))):
        raise ValueError(f"Got {len(values):,} values of {name} for {size:,} subjects. Give one for every row of X.")
    return np.asarray(aligned(X, values, f"X and {name}"))[rows]


def _held_out_evidence(comparison: Comparison, ranker: PairwiseRanker, time_label: str) -> Iterator[Html]:
    if comparison.held_out is None:
        yield from _held_out_thirds(comparison, time_label)
        return
    y, risk, probability, time, falls, weight, strata = comparison.held_out
    validation = validate_predictions(y, risk, probability, time, weight, strata)
    yield from accuracy_section(validation, y, _HELD_OUT, time, with_c=False, sample_weight=weight)
    yield from groups_section(y, probability, ranker.cut_points_, _HELD_OUT, time, time_label, weight)
    yield from importance_section(falls, ranker, _HELD_OUT, time)


def _held_out_thirds(comparison: Comparison, time_label: str) -> Iterator[Html]:
    risk, weight = comparison.risks[comparison.reference], comparison.sample_weight
    caption = (
        f"{curves_named(comparison.y, weight is not None)} for the thirds of the training subjects, each ranked by "
        f"a fit of {comparison.reference} that never saw them. The further apart the curves, the better the ranking."
    )
    yield tag("h2", "What happened in each third of the training table")
    yield figure(lambda ax: plot_survival(comparison.y, risk, 3, time_label, ax, sample_weight=weight), 4.6, caption)
