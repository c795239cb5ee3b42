"""Tables from the raw rows of a comparison."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from solvers.peers import EXACT_PEERS
from solvers.runner import Case, Row

_SAME_COST = 2e-6  # for fractional costs; proofs of them are good to 1e-6


def frame(rows: Sequence[Row]) -> pd.DataFrame:
    """Return a line for each run, with how it stands against the others on its case.

    ``to_proof`` is the time to a proof, or else the limit, and ``peer`` is the least of that among the exact peers
    that did not fail.
    """
    runs = pd.DataFrame(rows).reindex(columns=[*Case._fields, "solver", "status", "limit", "seconds", "history"])
    for name in ("cost", "lower_bound"):
        runs[name] = pd.Series([row.get(name) for row in rows], dtype=object)  # keeps large whole numbers exact
    runs["case"] = runs.groupby(list(Case._fields), sort=False).ngroup()
    runs["folder"] = [Path(file).parent.name for file in runs["file"]]
    runs["proved"] = runs["status"] == "optimal"
    runs["to_proof"] = runs["seconds"].where(runs["proved"], runs["time_limit"])
    rivals = runs["solver"].isin(EXACT_PEERS) & (runs["status"] != "error")
    runs["peer"] = runs["to_proof"].where(rivals).groupby(runs["case"]).transform("min")
    cost = runs["cost"].astype(float)
    runs["best"] = cost.groupby(runs["case"]).transform("min")
    runs["excess"] = excess(cost, runs["best"])
    return runs


def excess(cost: np.ndarray, best: np.ndarray | float) -> np.ndarray:
    """Return how far a cost is above the best, as a share of that cost."""
    return (cost - best) / np.where(cost > 0, cost, 1)


def summary(runs: pd.DataFrame) -> str:
    """Return a Markdown table with a line for each folder and solver."""
    lines = []
    for (folder, variant, limit), group in runs.groupby(["folder", "variant", "time_limit"], sort=False):
        name = f"{folder}{'' if variant == 'original' else ', ' + variant}, {limit:g} s"
        unproved = group["case"][group["peer"] >= limit].nunique()
        for solver, own in group.groupby("solver", sort=False):
            count, ratio = own["status"].value_counts(), own["peer"] / own["to_proof"]
            comparable = own["proved"].any() and ratio.notna().any() and "outraced" not in count
            lines.append(
                {
                    "instances": name,
                    "solver": solver,
                    "runs": len(own),
                    "proved": count.get("optimal", 0),
                    "timeouts": count.get("timeout", 0),
                    "outraced": count.get("outraced", 0),
                    "errors": count.get("error", 0),
                    "seconds": _shown(_geometric_mean(own["seconds"].clip(upper=own["limit"])), ".3g"),
                    "above best": _shown(own["excess"].mean(), ".3%"),
                    "x fastest peer": _ratio(_geometric_mean(ratio)) if comparable else "",
                    "least x": _ratio(ratio.min()) if comparable else "",
                    "all peers timed out": unproved if group["peer"].notna().any() else "",
                }
            )
    return _markdown(pd.DataFrame(lines))


def each_instance(runs: pd.DataFrame) -> str:
    """Return a Markdown table with a line for each case and a column for each solver."""
    lines = []
    for _, group in runs.groupby("case"):
        first = group.iloc[0]
        line = {"instance": Path(first["file"]).name, "variant": first["variant"], "seed": first["seed"]}
        line["best cost"] = _shown(first["best"], ".12g")
        for run in group.itertuples():
            parts = [_shown(run.seconds, ".3g"), "" if run.proved else run.status]
            line[run.solver] = " ".join(filter(None, [*parts, f"+{run.excess:.3%}" if run.excess > 1e-12 else ""]))
        lines.append(line)
    return _markdown(pd.DataFrame(lines).fillna(""))


def conflicts(runs: pd.DataFrame) -> list[str]:
    """Return a line for each bound or proof that another solver's order disproves."""
    lines = []
    for _, group in runs.dropna(subset=["cost"]).groupby("case"):
        best = min(group.itertuples(), key=lambda run: run.cost)
        lines += [
            f"CONFLICT on {run.file} ({run.variant}, seed {run.seed}): {run.solver} claims a bound of "
            f"{run.lower_bound}, and {best.solver} found an order of cost {best.cost}."
            for run in group.itertuples()
            if run.lower_bound - best.cost > (0.5 if isinstance(best.cost, int) else _SAME_COST * best.cost)
        ]
    return lines


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def _shown(value: float, style: str) -> str:
    return "" if pd.isna(value) else format(value, style)


def _ratio(value: float) -> str:
    return format(value, ",.0f" if value >= 100 else ".3g")


def _markdown(table: pd.DataFrame) -> str:
    cells = [list(table.columns), *table.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells)
