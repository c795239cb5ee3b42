"""Pictures of a ranking, and the report that gathers them. Each picture draws on `ax`, or on a new figure."""

from fasrank.plot.outcomes import plot_calibration, plot_decision_curve, plot_survival
from fasrank.plot.pictures import plot_coefficients, plot_comparison, plot_importance, plot_margins
from fasrank.plot.report import write_comparison_report, write_report

__all__ = [
    "plot_calibration",
    "plot_coefficients",
    "plot_comparison",
    "plot_decision_curve",
    "plot_importance",
    "plot_margins",
    "plot_survival",
    "write_comparison_report",
    "write_report",
]
