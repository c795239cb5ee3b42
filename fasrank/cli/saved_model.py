"""What ``fasrank rank`` does with a saved model: load it, and read a cohort as its training table was read."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from typer import BadParameter, Context

from fasrank.cli.cohort_summary import summarise
from fasrank.cli.outcome_options import Outcome, require_outcome
from fasrank.io.tables import Cohort, OutcomeCoding, read_cohort
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.saving.files import blamed_on, load
from fasrank.survival.errors import Cause, TableError
from fasrank.system.options import option

_FIXED_BY_FIT = ("covariates", "exclude", "categorical", "model", "tau", "cut_points", "seed", "sheet")


def load_ranker(path: Path, context: Context, solver: dict[str, Any]) -> PairwiseRanker:
    """Return a saved ranker, with those of the solver's settings that the user gave."""
    given = {name for name in context.params if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT"}
    if fixed := [name for name in _FIXED_BY_FIT if name in given]:
        raise BadParameter(f"{path} is already fitted. Give it to `fasrank fit`.", param_hint=option(fixed[0]))
    ranker = load(path)
    if not isinstance(ranker, PairwiseRanker):
        name = type(ranker).__name__
        raise ValueError(f"{path} holds a {name}, and this command needs a ranker. Save PairwiseRanker({name}()).")
    with blamed_on(path):  # only the command line reads what a ranker remembers of its table
        summarise(ranker, coding_for(ranker, {}))
    return ranker.set_params(**{name: value for name, value in solver.items() if name in given or name == "n_jobs"})


def coding_for(ranker: PairwiseRanker, given: Outcome) -> OutcomeCoding | None:
    """Return the outcome and the design that a ranker remembers, but for what the user gave."""
    origin = getattr(ranker, "origin_", None)
    trained = origin.outcome if origin else {}
    changed: list[str] = [name for name in ("group", "strata") if name in given and given[name] != trained.get(name)]
    if origin and any(given.get("competing", ())) and not trained.get("competing"):
        changed.append("competing")
    if changed:
        raise BadParameter("the model was not fitted so. Give it to `fasrank fit`.", param_hint=option(changed[0]))
    if not origin:
        if given.keys() == {"entry"}:
            return OutcomeCoding(time="", event="", entry=given["entry"])  # no column has these names
        if given:
            require_outcome(given, ": this model does not name its outcome")
        return OutcomeCoding.named(**given) if given else None
    settings = asdict(replace(OutcomeCoding(**trained), until=None))  # each export has its own date
    if "time" in given:
        settings |= {"start": None, "end": None}
    elif given.keys() & {"start", "end"}:
        settings["time"] = None
    if any(given.get(name, settings[name]) != settings[name] for name in ("event_value", "competing")):
        settings["codes"] = []  # the user says what this cohort's codes mean
    settings.update(given)
    return OutcomeCoding(**settings)


def read_for(
    ranker: PairwiseRanker, path: Path, coding: OutcomeCoding | None, id: str | None, **form: str | None
) -> Cohort:
    """Read a cohort for a saved ranker. Without `id`, its ids are under training's name, if it has that column."""
    read = partial(read_cohort, path, ranker.covariates_, coding, **form)
    origin = getattr(ranker, "origin_", None)
    if id is not None or not origin:
        return read(id=id)
    try:
        return read(id=origin.id)
    except TableError as error:
        if (Cause.ABSENT_COLUMN, origin.id) not in [(problem.cause, problem.column) for problem in error.problems]:
            raise
    cohort = read(id=None)
    note = f"The cohort has no column {origin.id!r}, so its rows are numbered. --id names another."
    return replace(cohort, notes=[*cohort.notes, note])


def scoring_notes(cohort: Cohort, given: Outcome) -> list[str]:
    """Return what the user must know about scoring a saved model on this cohort."""
    if len(cohort.y):
        return [
            "A saved model cannot tell whether these subjects were trained on. "
            "If any were, the figures for this cohort overstate its accuracy."
        ]
    if given.keys() & {"time", "end", "event"}:
        return ["No outcomes were read from the cohort, so the order is not scored. Check --time and --event."]
    return []
