"""What a cross-validation found."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.metrics.estimates import Accuracy
from fasrank.survival.design import Design


class HeldOut(NamedTuple):
    """The training subjects' outcomes, and what fits that never saw them predicted for `time`."""

    y: np.ndarray
    risk: np.ndarray
    probability: np.ndarray
    time: float
    importance: pd.DataFrame
    sample_weight: np.ndarray | None = None
    strata: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    """The cross-validated accuracy of several methods.

    Attributes
    ----------
    table : DataFrame
        One row for each method, best first: ``uno`` with its ``standard_error`` and 95% interval (``low``, ``high``),
        ``harrell``, the paired ``difference`` in Uno's C from `reference` with its interval and ``p_value``, the median
        ``seconds`` to fit and rank one fold, and the ``error`` of a method that failed or was refused.
    risks : DataFrame
        For each subject and method, the risk percentile given by a model that did not train on that subject.
    y : structured array
        The subjects' outcomes.
    reference : str
        The first method asked for that did not fail.
    tau, folds, repeats
        As used.
    held_out : HeldOut or None
        More on the reference, which `cross_validate` gathers for a report.
    sample_weight : ndarray or None
    designs : tuple of Design
        What every fit and score allowed for.
    refused : tuple of str
        The methods that cannot honour those.
    by_group : DataFrame or None
        By held-out ``group`` and ``method``: the ``subjects``, their ``events`` before `tau`, ``uno`` with its
        ``standard_error`` and interval, and ``harrell``, or NaN where no pair is comparable. Of more than 50 groups it
        has those with most events; ``attrs["groups"]`` counts them all.
    """

    table: pd.DataFrame
    risks: pd.DataFrame
    y: np.ndarray
    reference: str
    tau: float
    folds: int
    repeats: int
    held_out: HeldOut | None = None
    sample_weight: np.ndarray | None = None
    designs: tuple[Design, ...] = ()
    refused: tuple[str, ...] = ()
    by_group: pd.DataFrame | None = None

    @property
    def accuracy(self) -> Accuracy:
        """The reference's Uno's C."""
        estimate, low, high = map(float, self.table.loc[self.reference, ["uno", "low", "high"]])
        return Accuracy(estimate, low, high, self.tau, self.folds)

    def to_text(self) -> pd.DataFrame:
        """Return the methods that ran, with their figures rounded for reading.

        Returns
        -------
        DataFrame of str
        """
        rows = {
            name: [
                _uno(row),
                f"{row['harrell']:.3f}",
                "-"
                if name == self.reference
                else f"{row['difference']:+.3f} ({row['difference_low']:+.3f} to {row['difference_high']:+.3f})",
                f"{row['seconds']:.3f}",
            ]
            for name, row in self.table[self.table["error"] == ""].iterrows()
        }
        columns = ["Uno's C (95% interval)", "Harrell's C", f"Difference from {self.reference}", "Seconds"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis(columns="Method")

    def groups_to_text(self) -> pd.DataFrame:
        """Return `by_group` for reading: Uno's C of each method, and the interval of the reference's.

        Returns
        -------
        DataFrame of str
            Empty without groups.
        """
        if self.by_group is None or self.by_group.empty:
            return pd.DataFrame()
        first = self.by_group.xs(self.reference, level="method")
        columns = [first["subjects"].map("{:,}".format), first["events"].map("{:,}".format), first.apply(_uno, axis=1)]
        others = [name for name in self.risks if name != self.reference]
        columns += [self.by_group.xs(name, level="method")["uno"].map("{:.3f}".format) for name in others]
        text = pd.concat(columns, axis=1, keys=["Subjects", "Events", self.reference, *others])
        return text.replace("nan", "-").rename_axis(index=None, columns="Group")

    @property
    def groups_title(self) -> str:
        """What `groups_to_text` shows."""
        shown, count = len(self.groups_to_text()), 0 if self.by_group is None else self.by_group.attrs["groups"]
        which = (
            "each held-out group" if shown == count else f"the {shown} of {count:,} held-out groups with most events"
        )
        return f"Uno's C up to time {self.tau:g} in {which}"

    @property
    def failures(self) -> list[str]:
        """A sentence on each method that failed or was refused."""
        errors = self.table["error"].items()
        return [
            f"Refused: {text}" if name in self.refused else f"{name} failed: {text}" for name, text in errors if text
        ]

    def __str__(self) -> str:
        lines = [self.to_text().to_string(col_space=12), *self.failures]
        if len(groups := self.groups_to_text()):
            lines += ["", f"{self.groups_title}:", groups.to_string(col_space=8)]
        return "\n".join(lines)


def _uno(row: Any) -> str:
    return "-" if np.isnan(row["uno"]) else f"{row['uno']:.3f} ({row['low']:.3f} to {row['high']:.3f})"
