"""The raw rows of a comparison: one for each run, of which the last counts."""

from fasrank.benchmark.cases import Case
from fasrank.io.row_files import Row, RowFormat
from fasrank.ordering.backends import BACKENDS

VERSION = 1
Key = tuple[Case, str]

_NUMBER = int | float
FORMAT = RowFormat(
    name="a file of a comparison's rows",
    version=VERSION,
    first_key="comparison",
    version_of=lambda row: row.get("comparison"),
    required={
        **dict.fromkeys(("file", "digest", "variant", "solver", "status"), str),
        **dict.fromkeys(("unweighted", "seed"), int),
        **dict.fromkeys(("time_limit", "limit"), _NUMBER),
    },
    optional={
        **dict.fromkeys(("seconds", "cost", "lower_bound", "total_weight"), _NUMBER | None),
        **dict.fromkeys(("claimed", "refuted"), bool),
        "history": list | None,
        "reading": str,
    },
    keeps_cut_rows=True,
)


def case_of(row: Row) -> Case:
    return Case(**{field: row[field] for field in Case._fields if field in row})


def key_of(row: Row) -> Key:
    return case_of(row).identity(), row["solver"]


def is_claim(row: Row) -> bool:
    """Say whether a row's bound and proof rest on a rival's word. Rows from 0.1.0 do not say, so go by the name."""
    return row.get("claimed", row["solver"] not in BACKENDS)
