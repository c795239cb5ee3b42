import pandas as pd
from matplotlib.figure import Figure

from fasrank.benchmark.plots import cost_profile


def test_the_cost_profile_starts_at_zero_and_counts_cases_without_an_order():
    ax = Figure().subplots()
    cost_profile(pd.DataFrame({"solver": ["a", "a", "b", "b"], "excess": [0, 0.5, 0, None]}), ax)
    assert -0.001 < ax.get_xlim()[0] <= 0 and ax.get_xlim()[1] > 50
    assert [line.get_ydata()[-1] for line in ax.lines] == [1, 0.5]
