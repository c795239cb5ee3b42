import numpy as np
import pandas as pd

from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import learn_types
from fasrank.survival.plain_numbers import plain_numbers

CELLS = ["1", "-20", "007", "2.0", "1.814", "3e2", "1.5E-3", "", ".", "NA", "missing", "1,5", "+4", "9" * 17, "4a"]


def test_the_quick_way_reads_as_the_slow_one(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).choice(CELLS, (3, 150)), dtype="string[pyarrow]").add_prefix("x")
    table, names = RawTable(frame, "."), frame.columns.tolist()
    assert 20 < len(plain_numbers(table, names)) < 130
    types, values = learn_types(table, names, faults=[])
    monkeypatch.setattr("fasrank.survival.plain_numbers._MAX_ROWS", 0)
    slow_types, slow_values = learn_types(table, names, faults=[])
    assert types == slow_types
    pd.testing.assert_frame_equal(pd.DataFrame(values), pd.DataFrame(slow_values), check_exact=True)
