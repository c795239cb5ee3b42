from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from fasrank import PairwiseRanker, outcome
from fasrank.comparison import compare
from fasrank.losses import CoxRanker
from fasrank.plot import plot_margins, plot_survival, write_report
from fasrank.simulate import Wheel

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
