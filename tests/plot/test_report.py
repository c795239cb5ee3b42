from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from fasrank import PairwiseRanker, concordance, load, metrics, outcome
from fasrank.comparison import compare, cross_validate, stability
from fasrank.losses import AFTRanker, CoxRanker
from fasrank.plot import plot_coefficients, plot_margins, plot_survival, write_report
from fasrank.plot.page import percent
from fasrank.simulate import ProportionalHazards, Wheel

ODD = ["<script>alert(1)</script>", "$\\nosuch{$", '"><img src=x>', "&lt; 患者"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text, self.drawn, self._open = set(), [], [], [], None
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._open = tag
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        (self.drawn if self._open == "text" else self.text).append(data)


def test_ids_and_column_names_stay_text_and_nothing_is_loaded(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 4)), columns=ODD)
    y = outcome(rng.exponential(np.exp(X.iloc[:, 0])), rng.random(80) < 0.8)
    ranker, comparison = PairwiseRanker("logistic").fit(X, y), compare(X, y, dict.fromkeys(ODD, "cox"), folds=2)
    path = tmp_path / "report.html"
    write_report(path, ranker, X[:4], y[:4], ids=ODD, comparison=comparison, notes=ODD, time_label=ODD[1])
    page = Page(path)
    assert not page.tags & {"script", "img", "link"}
    assert page.links and all(link.startswith(("#", "data:")) for link in page.links)
    for text in ODD:
        assert text in page.text
        assert page.drawn.count(text) >= 3  # the matrix, the methods and the coefficients


def test_curves_are_kaplan_meier_by_risk_group():
    y = outcome([1, 2, 3, 4, 5, 6, 7, 8], [1, 0, 1, 0, 0, 1, 0, 0])
    ax = plot_survival(y, -np.arange(8), groups=2, ax=Figure().subplots())
    curves = {line.get_label(): line.get_ydata().tolist() for line in ax.lines}
    assert curves["Higher risk: 2 of 4 had the event"] == pytest.approx([1, 3 / 4, 3 / 4, 3 / 8, 3 / 8])
    assert curves["Lower risk: 1 of 4 had the event"] == pytest.approx([1, 1, 2 / 3, 2 / 3, 2 / 3])


def test_the_matrix_is_drawn_in_rank_order():
    risk = np.array([0.2, 0.9, 0.5])
    ax = plot_margins(risk[:, None] - risk, risk, list("abc"), Figure().subplots())
    assert (ax.images[0].get_array()[np.triu_indices(3, 1)] > 0).all()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "c", "a"]


def test_a_wrong_estimator_or_outcome_is_named(tmp_path):
    X, y = Wheel().sample(60, seed=0)
    with pytest.raises(TypeError, match="Expected a fitted PairwiseRanker, got CoxRanker"):
        write_report(tmp_path / "report.html", CoxRanker().fit(X, y), X)
    with pytest.raises(ValueError, match="5 outcomes for 60 subjects"):
        write_report(tmp_path / "report.html", PairwiseRanker("cox").fit(X, y), X, y[:5])


def test_fixed_groups_do_not_depend_on_the_cohort_and_show_the_numbers_at_risk():
    y = outcome([1, 2, 3, 4, 5, 6], [1, 0, 1, 0, 0, 1])
    ax = plot_survival(y, [0.4, 0.3, 0.1, 0.1, 0.1, 0.1], ax=Figure().subplots(), cut_points=[0.3, 0.6])
    assert [line.get_label().split(":")[0] for line in ax.lines] == ["Low risk", "Middle risk"]
    assert ax.get_xticks().tolist() == [0, 1, 2, 3, 4, 5, 6]
    assert [text.get_text() for text in ax.texts] == ["At risk", "Low risk", *"4444321", "Middle risk", *"2210000"]


@pytest.mark.parametrize("model", [CoxRanker(), AFTRanker(), PairwiseRanker("weibull"), PairwiseRanker("logistic")])
def test_bars_point_to_an_earlier_event_whatever_the_model_and_the_units(model):
    X, y = ProportionalHazards(n_features=2).sample(600)  # equal effects: the first harms, and the second protects
    ax = plot_coefficients(
        model.fit(pd.DataFrame(X * [1000, 1], columns=["harms", "protects"]), y), Figure().subplots()
    )
    bars = {label.get_text(): bar.get_width() for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)}
    assert bars["harms"] > 0 and bars["protects"] == pytest.approx(-bars["harms"], rel=0.25)


def test_each_figure_is_for_the_time_that_it_names(tmp_path):
    X, y = ProportionalHazards(n_features=2).sample(400)
    ranker, path = PairwiseRanker("cox", tau=1.2).fit(X[:200], y[:200]), tmp_path / "report.html"
    accuracy, ranges = cross_validate(ranker, X[:200], y[:200]).accuracy, stability(ranker, X, y, X[200:], refits=3)
    ranker.save(tmp_path / "model.fasrank")
    short = outcome(np.minimum(y["time"], 0.7), y["event"] & (y["time"] < 0.7))[200:]
    write_report(path, load(tmp_path / "model.fasrank"), X[200:], short, accuracy=accuracy, stability=ranges)
    page, ranking = "|".join(Page(path).text), ranker.rank(X[200:])
    assert page.index(f"Cross-validated C-index: {accuracy.estimate:.3f}") < page.index("C-index in this cohort")
    assert f"Uno's C up to time 0.7|{concordance(short, ranking.risk, tau=0.7).estimate:.3f}" in page
    error = metrics.brier(short, ranker.predict_probability(X[200:], 0.7), 0.7)
    assert f"Brier score at time 0.7|{error.estimate:.3f}" in page and "not followed that long" in page
    first = ranking.rank.argmin()
    assert "event by time 1.2, and it decides the group" in page
    assert f"|{first}|{percent(ranking.probability[first])}|high|1 to {ranges['high'][first]}|" in page
    assert f"0: {X[200 + first, 0]:.6g} ({100 * ranker.explain(X[[200 + first]]).iloc[0, 0]:+.1f})" in page


@pytest.mark.parametrize(
    ("times", "events"), [([1], [1]), ([1, 2, 3], [0, 0, 0]), ([1, 2, 3], [1, 1, 1]), ([9, 8], [0, 1])]
)
def test_outcomes_that_say_little_still_give_a_page(tmp_path, times, events):
    X, y = ProportionalHazards(n_features=2).sample(100)
    write_report(tmp_path / "report.html", PairwiseRanker("cox").fit(X, y), X[: len(times)], outcome(times, events))
    assert "nan" not in " ".join(Page(tmp_path / "report.html").text).split()
