"""The picture of a solution."""

from matplotlib.figure import Figure

import fasrank
from fasrank.plot import plot_margins


def test_a_solution_is_drawn_in_its_order_with_no_word_of_risk():
    graph = fasrank.Tournament.from_edges([("c", "a", 1), ("a", "b", 3), ("b", "c", 2)])
    for problem in (graph, fasrank.Tournament(graph.to_dense(), graph.labels)):
        ax = plot_margins(fasrank.solve(problem), ax=Figure().subplots())
        assert ax.images[0].get_array().tolist() == [[0, 3, -1], [-3, 0, 2], [1, -2, 0]]
        assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "c"]
        assert ax.get_xlabel() == "Rank (1 comes first)"
