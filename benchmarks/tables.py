"""Time reading and writing cohort tables beside pandas, which checks and repairs nothing.

python benchmarks/tables.py
"""

import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from fasrank.io.tables import read_study, read_table, write_table

FORMATS = {
    "CSV": ("table.csv", 500_000, 6, "csv", {}),
    "CSV, semicolons and decimal commas": ("table.csv", 500_000, 6, "csv", {"sep": ";", "decimal": ","}),
    "CSV, 2,000 measurements": ("table.csv", 300, 2000, "csv", {}),
    "Parquet": ("table.parquet", 500_000, 6, "parquet", {}),
    "Excel": ("table.xlsx", 10_000, 6, "excel", {}),
}


def cohort(n, measurements):
    """Return an id, an outcome, the measurements and three categories."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (n, measurements)).round(2)).add_prefix("x")
    for index in range(3):
        table[f"group{index}"] = rng.choice(["low", "middle", "high"], n)
    table = table.assign(time=np.ceil(rng.exponential(500, n)), event=rng.integers(2, size=n))
    return table.assign(id=[f"P{number}" for number in range(n)])


def seconds(function, *arguments, **options):
    return min(timeit.repeat(lambda: function(*arguments, **options), timer=time.process_time, number=1, repeat=2))


if __name__ == "__main__":
    print("| Format | Rows | `read_table` | `read_study` | pandas | Write ranks | pandas |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for label, (name, n, measurements, kind, options) in FORMATS.items():
            table, path = cohort(n, measurements), Path(folder, name)
            ranks = pd.DataFrame({"id": table["id"], "rank": np.arange(n), "risk": (np.arange(n) / n).round(7)})
            getattr(table, f"to_{kind}")(path, index=False, **options)
            times = [
                seconds(read_table, path, text=["id"]),
                seconds(read_study, path, time="time", event="event", id="id"),
                seconds(getattr(pd, f"read_{kind}"), path, **options),
                seconds(write_table, ranks, path),
                seconds(getattr(ranks, f"to_{kind}"), path, index=False),
            ]
            print(f"| {label} | {n:,} | " + " | ".join(f"{taken:.2f}" for taken in times) + " |")
