"""Time reading and writing cohort tables beside pandas, which checks and repairs nothing.

python benchmarks/tables.py
"""

import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from fasrank.io.tables import read_table, write_table

FORMATS = {
    "CSV": ("table.csv", 500_000, "csv", {}),
    "CSV, semicolons and decimal commas": ("table.csv", 500_000, "csv", {"sep": ";", "decimal": ","}),
    "Parquet": ("table.parquet", 500_000, "parquet", {}),
    "Excel": ("table.xlsx", 10_000, "excel", {}),
}


def cohort(n):
    """Return an id, six measurements and three categories."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (n, 6)).round(2)).add_prefix("x")
    for index in range(3):
        table[f"group{index}"] = rng.choice(["low", "middle", "high"], n)
    return table.assign(id=[f"P{number}" for number in range(n)])


def seconds(function, *arguments, **options):
    return min(timeit.repeat(lambda: function(*arguments, **options), timer=time.process_time, number=1, repeat=2))


if __name__ == "__main__":
    print("| Format | Rows | Read | pandas | Write ranks | pandas |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for label, (name, n, kind, options) in FORMATS.items():
            table, path = cohort(n), Path(folder, name)
            ranks = pd.DataFrame({"id": table["id"], "rank": np.arange(n), "risk": (np.arange(n) / n).round(7)})
            getattr(table, f"to_{kind}")(path, index=False, **options)
            times = [seconds(read_table, path, text=["id"]), seconds(getattr(pd, f"read_{kind}"), path, **options)]
            times += [seconds(write_table, ranks, path), seconds(getattr(ranks, f"to_{kind}"), path, index=False)]
            print(f"| {label} | {n:,} | " + " | ".join(f"{taken:.2f} s" for taken in times) + " |")
