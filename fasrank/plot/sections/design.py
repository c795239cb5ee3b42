"""The words that name a study's design, and say what it changes in the figures."""

from collections.abc import Collection, Iterator

import numpy as np

from fasrank.comparison import Comparison
from fasrank.plot.page import Html, tag
from fasrank.survival.design import Design

_MEANINGS = {
    Design.ENTRY: "A subject is at risk only after entry, and is compared with others only from then on.",
    Design.COMPETING: (
        "Another cause can come first, and then rules the event out. Chances are cumulative incidences, and the "
        "C-index is Wolbers': it counts a subject who had another cause as one who never has the event."
    ),
    Design.WEIGHTS: "Each row counts as many times as its weight, in the estimates and in the numbers at risk.",
    Design.STRATA: "The C-index and the AUC compare only subjects of one stratum.",
}


def design_section(designs: Collection[Design], comparison: Comparison | None) -> Iterator[Html]:
    known = {*designs, *(comparison.designs if comparison else ())}
    lines = [(design.capitalize(), meaning) for design, meaning in _MEANINGS.items() if design in known]
    if comparison and comparison.by_group is not None:
        count = comparison.by_group.attrs["groups"]
        lines.append(("Groups", f"Each of the {count:,} groups of the training table stays whole in cross-validation."))
    if lines:
        yield tag("h2", "Study design")
        yield tag("table", *(tag("tr", tag("th", tag("span", name)), tag("td", meaning)) for name, meaning in lines))


def curves_named(y: np.ndarray, weighted: bool) -> str:
    """Return what `plot_survival` draws for this outcome."""
    fields = y.dtype.names or ()
    name = "Aalen-Johansen curves of cumulative incidence" if "competing" in fields else "Kaplan-Meier curves"
    if weighted:
        name = f"Weighted {name}"
    if "entry" in fields:
        name += ", allowing for delayed entry,"
    return f"{name} with 95% bands"
