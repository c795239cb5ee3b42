"""The C-index of held-out risks: its mean over the folds, and its value in each group."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fasrank.comparison.folds import CannotCompare, Subjects
from fasrank.metrics import Concordance, concordance
from fasrank.metrics.estimates import Share, interval_columns
from fasrank.survival.censoring import NoComparablePair

MOST_GROUPS = 50  # more are families rather than centres, and each is too small for a C-index of its own
# Errors are summed by group only if each fold has this many. Within a fold they sum to 0, so a few would hide them.
_CLUSTERS_IN_FOLD = 10
_GROUP_COLUMNS = ["group", "method", "subjects", "events", "uno", "standard_error", "low", "high", "harrell"]


def mean_concordance(
    folds: list[tuple[np.ndarray, np.ndarray]], subjects: Subjects, repeats: int, **options: Any
) -> Share:
    """Return the mean C-index over folds, given as their rows and risks. One subject's rows err together.

    Folds of whole groups differ in size, so there each counts by its events.
    """
    _, event, weight, *_ = subjects.observed
    scores = []
    for rows, risk in folds:
        with suppress(NoComparablePair):  # which does not depend on the risks, so all methods pass over the same folds
            size = 1.0 if subjects.groups is None else float(weight[rows] @ event[rows])
            scores.append((rows[weight[rows] > 0], _concordance(subjects, rows, risk, **options), size))
    if not scores:
        raise CannotCompare(
            "No fold has a comparable pair.", "Check the strata and the entry times, or use fewer folds."
        )
    total = sum(size for *_, size in scores)
    many = subjects.unit.max() + 1 >= _CLUSTERS_IN_FOLD * len(folds) / repeats
    cluster = subjects.unit if many else subjects.subject

    def influence() -> np.ndarray:
        parts = np.zeros(len(weight))
        for rows, score, size in scores:
            parts[rows] += score.influence * size / total
        return np.bincount(cluster, weight * parts)

    disjoint = int(min(event.sum(), (subjects.subject.max() + 1) // 2))
    return Share(sum(score.estimate * size / total for _, score, size in scores), disjoint, influence)


def by_group(risks: pd.DataFrame, subjects: Subjects, tau: float) -> pd.DataFrame | None:
    """Return each method's C-index in each of the groups with most events, under that group's own censoring."""
    if subjects.groups is None:
        return None
    codes, labels = pd.factorize(subjects.groups, sort=True)
    time, event, weight, *_ = subjects.observed
    counted = event & (time < tau) & (weight > 0)
    events = np.bincount(codes[counted & (codes >= 0)], minlength=len(labels))
    table = []
    for code in np.sort(np.argsort(-events, kind="stable")[:MOST_GROUPS]):
        rows = np.flatnonzero((codes == code) & (weight > 0))
        for method in risks:
            row = {"group": labels[code], "method": method, "subjects": len(rows), "events": events[code]}
            with suppress(NoComparablePair):
                risk = risks[method].to_numpy()[rows]
                row["harrell"] = _concordance(subjects, rows, risk, method="harrell").estimate
                uno = _concordance(subjects, rows, risk, tau=tau)
                row |= {"uno": uno.estimate, **interval_columns(uno)}
            table.append(row)
    frame = pd.DataFrame(table, columns=_GROUP_COLUMNS).set_index(["group", "method"])
    frame.attrs["groups"] = len(labels)
    return frame


def _concordance(subjects: Subjects, rows: np.ndarray, risk: np.ndarray, **options: Any) -> Concordance:
    if not subjects.observed.weight[rows] @ subjects.observed.event[rows]:
        raise NoComparablePair("These subjects have no event.")
    return concordance(subjects.y[rows], risk, **subjects.design(rows), **options)
