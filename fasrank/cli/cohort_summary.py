"""What the user gets back from ranking a study: the table of ranks, and a few plain lines about it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fasrank.io.tables.study import Cohort, Study
from fasrank.metrics import concordance
from fasrank.survival.censoring import horizon
from fasrank.survival.outcome import split_outcome

if TYPE_CHECKING:
    from fasrank.ranker.estimator import PairwiseRanker
    from fasrank.ranker.ranking import Ranking

_LISTED = 40


def ranks_table(ids: np.ndarray, ranking: "Ranking") -> pd.DataFrame:
    """Return the columns ``id``, ``rank`` and ``risk``, highest risk first. Twins are listed by id."""
    rank = ranking.rank
    whole = (rank % 1 == 0).all()
    order = np.argsort(rank, kind="stable")
    tied = np.flatnonzero(pd.Series(rank[order]).duplicated(keep=False))
    labels = ids[order[tied]]
    order[tied] = order[tied][np.lexsort((labels.astype(str) if labels.dtype == object else labels, rank[order[tied]]))]
    risk = ranking.risk.round(max(6, len(str(len(rank))) + 1))  # digits enough to keep distinct ranks apart
    return pd.DataFrame({"id": ids, "rank": rank.astype(np.int64) if whole else rank, "risk": risk}).iloc[order]


def describe_outcome(y: np.ndarray, coding: str) -> str:
    """Say how many subjects and events there are, and how the events were read."""
    return f"{len(y):,} subjects, {y['event'].sum():,} events ({coding})"


def summarise(study: Study, ranker: "PairwiseRanker", ranking: "Ranking", model: str) -> dict[str, str]:
    """Return labelled lines that say what was read, how the named `model` was fitted and how good the order is."""
    assert study.cohort is not None
    trained, ranked = ranker.covariates_.report_, ranking.report
    twins = int(pd.Series(ranking.rank).duplicated(keep=False).sum())
    facts = {
        "Training": describe_outcome(study.y, study.coding),
        "Cohort": f"{len(ranking.rank):,} subjects ranked; rank 1 is the highest risk"
        + (f"; {twins:,} tie with another that the model cannot tell apart" if twins else ""),
        "Horizon": f"{ranker.tau_:g} ({'automatic' if ranker.tau is None else 'as given'}); "
        "the order is about events before this time",
        "Model": _model(ranker, model),
        "Columns used": _listing(map(str, trained.used)),
        "Left out": trained.constant and f"{_listing(map(str, trained.constant))} (constant or empty in training)",
        "Imputed": f"{_counts(trained.imputed)} in training, {_counts(ranked.imputed)} in the cohort"
        if trained.imputed or ranked.imputed
        else "no values",
        "New categories": ranked.unseen
        and "; ".join(
            f"{name}: {_listing(f'{label!r} ({count:,})' for label, count in labels.items())}"
            for name, labels in ranked.unseen.items()
        )
        + ". Training lacked them, so they count as missing",
        "Expected C": f"{ranking.expected_c:.3f} under the model; {_slack(ranking)}",
        "Observed C": _observed(study.cohort, ranking.risk, ranker.tau_),
    }
    return {label: text for label, text in facts.items() if text}


def _model(ranker: "PairwiseRanker", model: str) -> str:
    shares = ", ".join(f"{name} {share:.0%}" for name, share in ranker.weights_.items() if share >= 0.005)
    text = f"{model} of {shares}" if len(ranker.weights_) > 1 else model
    return text + ("; allows for censoring that depends on the covariates" * (ranker.censoring_ == "conditional"))


def _slack(ranking: "Ranking") -> str:
    if ranking.max_gain is None:
        return "the cohort is too large to bound what another order could add"
    proved = " (the order is proved optimal)" * (ranking.solution.status == "optimal")
    return f"the most that another order could add is {abs(round(ranking.max_gain, 10)):.2g}{proved}"


def _observed(cohort: Cohort, risk: np.ndarray, tau: float) -> str:
    if not len(cohort.y):
        return ""
    scored, y = cohort.new_outcomes()
    if not len(y):
        scored, y, who = (
            cohort.followed,
            cohort.y,
            " in the training subjects themselves, so it overstates the accuracy",
        )
    elif len(y) < len(cohort.y):
        who = f" in the {len(y):,} with an outcome who are not in the training table"
    else:
        who = "" if scored.all() else f" in the {len(y):,} with an outcome"
    risk, basis = risk[scored], f"{y['event'].sum():,} events{who}"
    scores = []
    with suppress(ValueError):  # no pair is comparable at all, or none before the horizon
        scores.append(concordance(y, risk, "harrell"))
        scores.append(concordance(y, risk, tau=min(tau, horizon(*split_outcome(y)))))
    return "; ".join([*map(str, scores), basis] if scores else ["none, since no pair is comparable", basis])


def _counts(imputed: Mapping[Any, int]) -> str:
    if not imputed:
        return "none"
    total = sum(imputed.values())
    return f"{total:,} value{'s' * (total > 1)} ({_listing(f'{name} {count:,}' for name, count in imputed.items())})"


def _listing(items: Iterable[str]) -> str:
    rest = iter(items)
    shown, more = ", ".join(islice(rest, _LISTED)), sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown
