"""The options that say how an instance file is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fasrank.io.endings import checked_format
from fasrank.io.errors import FileError
from fasrank.ordering.problem.checks import checked_omitted
from fasrank.system.options import option

_ROLES = ("items", "weight", "winner", "scores", "draw")


@dataclass(frozen=True)
class Reading:
    """The options of `fasrank.read_instance`. Several columns stand between commas, as on the command line."""

    format: str | None = None
    unweighted: bool = False
    omitted: str | None = None
    items: str | None = None
    weight: str | None = None
    winner: str | None = None
    scores: str | None = None
    draw: str | None = None

    @classmethod
    def checked(
        cls, format: str | None = None, unweighted: bool = False, omitted: str | None = None, **columns: Any
    ) -> "Reading":
        """Return the options in one spelling, so that equal ones compare equal, or raise ValueError."""
        names = {role: _joined(value) for role, value in columns.items() if value is not None}
        return cls(format and checked_format(format), bool(unweighted), checked_omitted(omitted), **names)

    def columns(self) -> dict[str, str]:
        """Return the options that name columns and were given."""
        return {role: names for role in _ROLES if (names := getattr(self, role)) is not None}

    def header_names(self) -> list[str]:
        """Return the names that the header must hold. There are none if the columns are given by number, from 1."""
        given = self.columns().values()
        names = [name.strip() for joined in given for name in joined.split(",")]
        return [] if all(name.isdecimal() and int(name) > 0 for name in names) else [*names, *given]

    def refuse_columns(self, format: str, but: str | None = None) -> None:
        """Refuse the options that a format has no use for."""
        if unused := [role for role in self.columns() if role != but]:
            raise FileError(f"the format is {format}, which has no columns to name. Leave out {option(unused[0])}.")

    def to_dict(self) -> dict[str, Any]:
        """Return the options as a results file holds them: the first two always, and the others if they were given."""
        return {name: value for name, value in vars(self).items() if value is not None or name == "format"}


def _joined(names: Any) -> str:
    return ",".join(map(str, names)) if isinstance(names, Iterable) and not isinstance(names, str) else str(names)
