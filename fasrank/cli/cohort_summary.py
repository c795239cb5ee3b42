"""What the user gets back from ranking a study: the table of ranks, and a few plain lines about it."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fasrank.cli.regression_tables import regression_tables
from fasrank.io.tables import Cohort, OutcomeCoding, Study
from fasrank.metrics import concordance, validate
from fasrank.metrics.estimates import Accuracy
from fasrank.pairs.blend import name_of
from fasrank.ranker.groups import group_names
from fasrank.ranker.origin import Origin
from fasrank.survival.censoring import NoComparablePair
from fasrank.survival.covariates import CovariateReport
from fasrank.survival.mismatch import unjudged
from fasrank.system.names import first_few

if TYPE_CHECKING:
    from fasrank.ranker.estimator import PairwiseRanker
    from fasrank.ranker.ranking import Ranking

_listing = partial(first_few, most=40)


def ranks_table(ids: np.ndarray, ranking: "Ranking") -> pd.DataFrame:
    """Return the columns ``id`` and those of `Ranking.to_frame`, highest risk first. Twins are listed by id."""
    rank = ranking.rank
    whole = (rank % 1 == 0).all()
    order = np.argsort(rank, kind="stable")
    tied = np.flatnonzero(pd.Series(rank[order]).duplicated(keep=False))
    labels = ids[order[tied]]
    order[tied] = order[tied][np.lexsort((labels.astype(str) if labels.dtype == object else labels, rank[order[tied]]))]
    risk = ranking.risk.round(max(6, len(str(len(rank))) + 1))  # digits enough to keep distinct ranks apart
    columns = {"id": ids, "rank": rank.astype(np.int64) if whole else rank, "risk": risk}
    return pd.DataFrame(columns | {"probability": ranking.probability.round(8), "group": ranking.group}).iloc[order]


def describe_outcome(y: np.ndarray, coding: str) -> str:
    """Say how many subjects and events there are, and how the events were read."""
    others = f", {y['competing'].sum():,} competing events" if "competing" in (y.dtype.names or ()) else ""
    return f"{len(y):,} subjects, {y['event'].sum():,} events{others} ({coding})"


def describe_design(coding: OutcomeCoding | None) -> dict[str, str]:
    """Return a labelled line that names each design and its column, or none for a plain outcome."""
    if coding is None:
        return {}
    designs = [
        (coding.start, f"the time is the days from {coding.start} to {coding.end}"),
        (coding.entry, f"delayed entry at {coding.entry}"),
        (coding.competing, f"competing risks ({_listing(coding.competing or ())}), so risk is cumulative incidence"),
        (coding.weight, f"case weights from {coding.weight}"),
        (coding.group, f"groups by {coding.group}, whole in every fold"),
        (coding.strata, f"strata by {coding.strata}, within which the C-index compares"),
    ]
    named = "; ".join(text for given, text in designs if given)
    return {"Design": named} if named else {}


def summarise(
    ranker: "PairwiseRanker",
    coding: OutcomeCoding | None,
    cohort: Cohort | None = None,
    ranking: "Ranking | None" = None,
) -> dict[str, str]:
    """Return labelled lines: first how accurate the model is, then what was read, fitted and, if it was, ranked."""
    origin, trained = getattr(ranker, "origin_", None), ranker.covariates_.report_
    facts = {"Cross-validated C": _cross_validated(origin)}
    if cohort and ranking and len(cohort.y):
        facts |= _observed(ranker, cohort, ranking.risk)
    facts |= {
        "Training": origin.training if origin else "",
        **describe_design(coding),
        "Cohort": _cohort(ranking) if ranking else "",
        "Horizon": f"{ranker.tau_:g} ({'automatic' if ranker.tau is None else 'as given'}); "
        "ranks and probabilities are about events up to this time"
        + (", given none by entry" if cohort and cohort.entry is not None else ""),
        "Groups": _groups(ranker, ranking),
        "Model": _model(ranker),
        "Columns used": _listing(str(name) for name in trained.used if not coding or name != coding.strata),
        "Left out": f"{_listing(map(str, trained.constant))} (constant or empty in training)" * bool(trained.constant),
        "Imputed": _imputed(trained, ranking),
    }
    if ranking:
        facts |= {"New categories": _new_categories(ranking.report), "Solver": _slack(ranking)}
    return {label: text for label, text in facts.items() if text}


def model_tables(ranker: "PairwiseRanker", study: Study | None) -> dict[str, str]:
    """Return the labelled tables that the terminal gets after the summary."""
    if ranker.model != "logistic":
        model = "cox" if study and study.strata is not None else ranker.model
        return regression_tables(model, study, len(ranker.covariates_.sources_)) if study else {}
    width = max(map(len, ranker.coefficients_.index))
    lines = [f"{name:<{width}}  {value:+.4g}" for name, value in ranker.coefficients_.items()]
    return {"Coefficients": "\n".join(["log odds of failing first, for each unit above the other subject", *lines])}


def _cross_validated(origin: Origin | None) -> str:
    if origin is None or origin.accuracy is None:
        return "not measured"
    sampled = f"; on a random {origin.sampled:,} of the subjects" if origin.sampled else ""
    return f"{Accuracy(*origin.accuracy)}{sampled}"


def _cohort(ranking: "Ranking") -> str:
    twins = int(pd.Series(ranking.rank).duplicated(keep=False).sum())
    ties = f"; {twins:,} tie with another that the model cannot tell apart" * bool(twins)
    return f"{len(ranking.rank):,} subjects ranked; rank 1 is the highest risk{ties}"


def _groups(ranker: "PairwiseRanker", ranking: "Ranking | None") -> str:
    names = group_names(ranker.cut_points_)
    if ranking:
        names = [f"{name}: {np.sum(ranking.group == name):,}" for name in names]
    cuts, source = _listing(f"{cut:.3g}" for cut in ranker.cut_points_), ranker.cut_points is None
    return f"{', '.join(names)}; parted at probability {cuts} ({'the training thirds' if source else 'as given'})"


def _imputed(trained: CovariateReport, ranking: "Ranking | None") -> str:
    if not (trained.imputed or (ranking and ranking.report.imputed)):
        return "no values"
    ranked = f", {_counts(ranking.report.imputed)} in the cohort" if ranking else ""
    return f"{_counts(trained.imputed)} in training{ranked}"


def _new_categories(ranked: CovariateReport) -> str:
    columns = [
        f"{name}: {_listing(f'{label!r} ({count:,})' for label, count in labels.items())}"
        for name, labels in ranked.unseen.items()
    ]
    return f"{'; '.join(columns)}. Training lacked them, so they count as missing" if columns else ""


def _model(ranker: "PairwiseRanker") -> str:
    model = name_of(ranker.model)
    shares = ", ".join(f"{name} {share:.0%}" for name, share in ranker.weights_.items() if share >= 0.005)
    text = f"{model} of {shares}" if len(ranker.weights_) > 1 else model
    return text + ("; allows for censoring that depends on the covariates" * (ranker.censoring_ == "conditional"))


def _slack(ranking: "Ranking") -> str:
    if ranking.confidence < 1:
        return (
            f"with {ranking.confidence:.0%} confidence, another order could add at most {ranking.max_gain:.2g} "
            "to the C-index (judged from random samples of the cohort)"
        )
    proved = " (the order is proved optimal)" * (ranking.solution.status == "optimal")
    return f"the most that another order could add to the C-index is {abs(round(ranking.max_gain, 10)):.2g}{proved}"


def _observed(ranker: "PairwiseRanker", cohort: Cohort, risk: np.ndarray) -> dict[str, str]:
    """Score the order and the probabilities on the cohort's outcomes: an external validation."""
    scored, y = cohort.new_outcomes()
    if not len(y):
        scored, y = cohort.followed, cohort.y
        who = " in the training subjects themselves, so it overstates the accuracy"
    elif len(y) < len(cohort.y):
        who = f" in the {len(y):,} with an outcome who are not in the training table"
    else:
        who = "" if scored.all() else f" in the {len(y):,} with an outcome"
    facts = {"Observed C": "none, since no pair is comparable"}
    given = {"sample_weight": cohort.weights, "strata": cohort.strata}
    design: dict[str, Any] = {name: values[scored] for name, values in given.items() if values is not None}
    with suppress(NoComparablePair), unjudged():  # the cohort was judged whole
        # A pair is compared once both have entered, so an order that allows for the entry is not the one to score.
        risk = risk[scored] if cohort.entry is None else ranker.predict(cohort.X[scored])
        harrell = concordance(y, risk, "harrell", **design)
        facts["Observed C"] = str(harrell)  # it stands if no pair precedes the horizon
        facts = validate(ranker, cohort.X[scored], y, risk, **design).lines()
    return facts | {"Observed C": f"{facts['Observed C']}; {y['event'].sum():,} events{who}"}


def _counts(imputed: Mapping[Any, int]) -> str:
    if not imputed:
        return "none"
    total = sum(imputed.values())
    return f"{total:,} value{'s' * (total > 1)} ({_listing(f'{name} {count:,}' for name, count in imputed.items())})"
