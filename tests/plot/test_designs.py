import numpy as np
import pytest
from matplotlib.figure import Figure

from fasrank import PairwiseRanker, metrics
from fasrank.comparison import cross_validate
from fasrank.plot import plot_survival, write_comparison_report, write_report
from fasrank.plot.curves import observed_curve
from fasrank.survival.outcome import read_outcome
from tests.comparison.test_designs import registry
from tests.metrics.designed import CHANCE, COUNT, ENTRY, SURVEY, TIME, designed


@pytest.mark.parametrize(
    ("entry", "weights", "incidence", "error", "tolerance"),
    [(False, None, 0.366500699146, 0.0658139322252, 1e-5), (True, SURVEY, 0.487117221932, 0.0832218665955, 0.05)],
)
def test_curves_and_bands_match_r(entry, weights, incidence, error, tolerance):
    """survival's survfit at time 14. Under sampling weights its standard error is a jackknife, and ours is close."""
    curve = observed_curve(read_outcome(designed(entry, competing=True), weights), 0.0)
    at = curve.times == 14
    assert curve.incidence[at] == pytest.approx(incidence)
    reach = np.log(np.log1p(-curve.high[at]) / np.log1p(-incidence))
    assert reach * (incidence - 1) * np.log1p(-incidence) / 1.959964 == pytest.approx(error, rel=tolerance)


def test_a_weight_draws_a_repeated_row_and_only_those_who_entered_are_at_risk():
    y, rows = designed(True, True), np.repeat(np.arange(60), COUNT.astype(int))
    weighted = plot_survival(y, CHANCE, 2, ax=Figure().subplots(), sample_weight=COUNT)
    repeated = plot_survival(y[rows], CHANCE[rows], 2, ax=Figure().subplots())
    for first, second in zip(weighted.lines, repeated.lines, strict=True):
        np.testing.assert_allclose(first.get_xydata(), second.get_xydata())
        assert first.get_label() == second.get_label() and (np.diff(first.get_ydata()) >= 0).all()
    at_ten = [int(text.get_text()) for text in weighted.texts if text.xy[0] == 10]
    assert sum(at_ten) == COUNT[(ENTRY < 10) & (TIME >= 10)].sum()
    assert "Aalen-Johansen" in weighted.get_ylabel()


def test_the_report_honours_and_names_the_design(tmp_path):
    (X, y, weights, centres), (cohort, seen, counts, _) = registry(), registry(200, seed=1)
    ranker, path = PairwiseRanker("cox", n_jobs=1).fit(X, y, weights), tmp_path / "report.html"
    comparison = cross_validate(ranker, X, y, baselines=True, sample_weight=weights, groups=centres)
    validation = metrics.validate(ranker, cohort, seen, sample_weight=counts)
    chances = ranker.predict_probability(cohort, validation.time, entry=seen["entry"])
    assert validation.brier == metrics.brier(seen, chances, validation.time, sample_weight=counts)

    named = [
        "Delayed entry",
        "Competing risks",
        "Case weights",
        "Weighted Aalen-Johansen",
        "At risk, weighted",
        "north",
    ]
    write_report(path, ranker, cohort, seen, sample_weight=counts, comparison=comparison)
    for words in (*named, f"{validation.uno.estimate:.3f}", f"{validation.brier.estimate:.3f}", "entry: 0."):
        assert words in path.read_text(encoding="utf-8")
    write_report(path, ranker, cohort, comparison=comparison)
    assert all(words in path.read_text(encoding="utf-8") for words in named)
    write_comparison_report(path, comparison)
    assert all(words in path.read_text(encoding="utf-8") for words in named)
