"""Tables from the raw rows of a comparison."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fasrank.benchmark.cases import Case
from fasrank.benchmark.results import case_of, is_claim
from fasrank.io.row_files import Row
from fasrank.ordering.solution import contradicts

_EXACT_COLUMNS = ("cost", "lower_bound", "best", "score", "best_score")  # objects, so that large whole numbers stay
_RIVAL_COLUMNS = ["x fastest peer", "least x", "all peers timed out"]
_MARKUP = re.compile(r"[\\|<[]")  # what would end a cell, or begin a tag or a link
_COLUMNS = [*Case._fields, "solver", "status", "limit", "seconds", "history", "claimed", "false", "finder"]


def frame(rows: Sequence[Row], exact: Collection[str] = (), known: Iterable[Row] = ()) -> pd.DataFrame:
    """Return a line for each run, with how it stands against the best order of any row here or in ``known``.

    ``proved`` leaves out the ``false`` claims. ``to_proof`` is the time to a proof, or else the limit, and ``peer`` is
    the least of that among the ``exact`` rivals that did not fail.
    """
    best: dict[Case, Row] = {}
    for row in chain(rows, known):
        if row.get("cost") is not None and row["cost"] < best.setdefault(case_of(row).problem(), row)["cost"]:
            best[case_of(row).problem()] = row
    lines = [row | case_of(row)._asdict() | _standing(row, best.get(case_of(row).problem())) for row in rows]
    runs = pd.DataFrame(lines).reindex(columns=_COLUMNS)
    for name in _EXACT_COLUMNS:
        runs[name] = pd.Series([line.get(name) for line in lines], dtype=object)
    runs["case"] = runs.groupby(list(Case._fields), sort=False).ngroup()
    runs["folder"] = [Path(file).parent.name for file in runs["file"]]
    runs["proved"] = (runs["status"] == "optimal") & ~runs["false"]
    runs["to_proof"] = runs["seconds"].where(runs["proved"], runs["time_limit"])
    rivals = runs["solver"].isin(exact) & (runs["status"] != "error") & ~runs["false"]
    runs["peer"] = runs["to_proof"].where(rivals).groupby(runs["case"]).transform("min")
    cost, least, best_score = (runs[name].astype(float).to_numpy() for name in ("cost", "best", "best_score"))
    runs["excess"] = share(cost - least, least)
    runs["shortfall"] = np.where(np.isnan(best_score), np.nan, share(cost - least, best_score))  # 0.1.0 kept no score
    return runs


def _standing(row: Row, best: Row | None) -> Row:
    standing: Row = {"claimed": is_claim(row), "false": False}
    if best is None:
        return standing
    standing |= {"best": best["cost"], "finder": best["solver"]}
    if (total := row.get("total_weight")) is not None:
        standing["best_score"] = total - best["cost"]
    if row.get("cost") is not None:
        standing["false"] = row.get("refuted", False) or contradicts(best["cost"], row.get("lower_bound") or 0)
        standing["score"] = None if total is None else total - row["cost"]
    return standing


def share(part: np.ndarray, whole: np.ndarray | float) -> np.ndarray:
    """Return ``part / whole``; nothing is no share even of 0, and anything more is an infinite one."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(part == 0, 0.0, part / whole)


def summary(runs: pd.DataFrame) -> str:
    """Return a Markdown table with a line for each folder and solver."""
    lines = []
    for (folder, variant, limit), group in runs.groupby(["folder", "variant", "time_limit"], sort=False):
        name = f"{folder}{'' if variant == 'original' else ', ' + variant}, {limit:g} s"
        unproved = group["case"][group["peer"] >= limit].nunique()
        for solver, own in group.groupby("solver", sort=False):
            count, ratio = own["status"].value_counts(), own["peer"] / own["to_proof"]
            comparable = own["proved"].any() and ratio.notna().any() and "outraced" not in count
            scores = own["score"][own["best"].notna()].astype(float)  # a mean over other cases would not compare
            lines.append(
                {
                    "instances": name,
                    "solver": solver,
                    "runs": len(own),
                    "proved": own["proved"].sum(),
                    "by own claim": (own["proved"] & own["claimed"]).sum(),
                    "false claims": own["false"].sum(),
                    "timeouts": count.get("timeout", 0),
                    "outraced": count.get("outraced", 0),
                    "errors": count.get("error", 0),
                    "no order": own["cost"].isna().sum(),
                    "seconds": _shown(_geometric_mean(own["seconds"].clip(upper=own["limit"])), ".3g"),
                    "above best": _shown(own["excess"].mean(), ".3%"),
                    "LOLIB score": _shown(scores.mean(skipna=False), ".10g"),
                    "below best score": _shown(own["shortfall"].mean(), ".3%"),
                    "x fastest peer": _ratio(_geometric_mean(ratio)) if comparable else "",
                    "least x": _ratio(ratio.min()) if comparable else "",
                    "all peers timed out": unproved if group["peer"].notna().any() else "",
                }
            )
    return _markdown(pd.DataFrame(lines).drop(columns=[] if runs["peer"].notna().any() else _RIVAL_COLUMNS))


def each_instance(runs: pd.DataFrame) -> str:
    """Return a Markdown table with a line for each case and a column for each solver."""
    lines: dict[int, Row] = {}
    for run in runs.itertuples():
        case = {"instance": Path(run.file).name, "variant": run.variant, "seed": run.seed}
        case |= {"limit": f"{run.time_limit:g}", "best cost": _number(run.best), "LOLIB score": ""}
        line = lines.setdefault(run.case, case)
        line |= {"LOLIB score": line["LOLIB score"] or _number(run.best_score), run.solver: _cell(run)}
    return _markdown(pd.DataFrame(lines.values()).fillna(""))


def _cell(run: Any) -> str:
    """Return the seconds, the status unless it is our own proof, the gap, and any bound that is claimed."""
    status = ("claimed optimal" if run.claimed else "") if run.status == "optimal" else run.status
    parts = [_shown(run.seconds, ".3g"), status, f"+{run.excess:.3%}" if run.excess > 1e-12 else ""]
    if run.claimed and run.lower_bound and run.status != "optimal":
        parts.append(f"claimed bound {_number(run.lower_bound)}")
    return " ".join(filter(None, [*parts, "FALSE" * run.false]))


def conflicts(runs: pd.DataFrame) -> list[str]:
    """Return a line for each bound or proof that a known order disproves."""
    return [
        f"CONFLICT on {run.file} ({run.variant}, seed {run.seed}): {run.solver} claims a bound of {run.lower_bound}, "
        + (
            f"which is false: {run.finder} found an order of cost {run.best}."
            if contradicts(run.best, run.lower_bound)
            else "which is false: an order that was made to test it beats its claim on a strong component."
        )
        for run in runs[runs["false"]].itertuples()
    ]


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def _shown(value: float | None, style: str) -> str:
    return "" if pd.isna(value) else format(value, style)


def _number(value: float | None) -> str:
    return _shown(value, "d" if isinstance(value, int) else ".12g")


def _ratio(value: float) -> str:
    return format(value, ",.0f" if value >= 100 else ".3g")


def _markdown(table: pd.DataFrame) -> str:
    cells = [list(table.columns), *table.astype(str).to_numpy().tolist()]
    cells = [[_MARKUP.sub(r"\\\g<0>", " ".join(cell.split())) for cell in line] for line in cells]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells)
