"""The table of a regression, for the terminal."""

from typing import TYPE_CHECKING

import pandas as pd

from fasrank.losses import METHODS, CoxRanker
from fasrank.losses.base import CurveEstimator
from fasrank.losses.penalised import NoFitError
from fasrank.survival.design import UnsupportedDesign

if TYPE_CHECKING:
    from fasrank.io.tables.study import Study

_MOST_TERMS = 200  # nobody reads a longer table, and its fit is slow


def regression_tables(model: object, study: "Study", terms: int) -> dict[str, str]:
    """Fit a named regression of so many `terms` again with no penalty, and return its labelled tables.

    Other models have none. A lasso has none either, since the fit without it is another model.
    """
    regression = METHODS[model]() if isinstance(model, str) and model in METHODS else None
    if not isinstance(regression, CurveEstimator) or regression.get_params()["l1_ratio"] or not terms:
        return {}
    if terms > _MOST_TERMS:
        return {"Unpenalised fit": f"none is made of more than {_MOST_TERMS} terms; the ranks use a ridge"}
    try:
        regression.set_params(alpha=0).fit(study.X, study.y, study.weights, study.strata)
    except NoFitError as error:
        return {"Unpenalised fit": f"none, though the ranks, which use a ridge, stand. {error.reason}"}
    except UnsupportedDesign:
        return {"Unpenalised fit": "none; the ranks join one such model for each cause, which no single table shows"}
    hazard = "cause-specific hazard" if hasattr(regression, "competing_coef_") else "hazard"
    ratio = f"the {hazard} ratio" if isinstance(regression, CoxRanker) else "exp(coef)"
    heading = f"the ranks use a ridge, and this table does not; ratio is {ratio}, with its 95% interval"
    tables = {"Unpenalised fit": f"{heading}\n{_text(regression.summary())}"}
    if isinstance(regression, CoxRanker):
        heading = "of proportional hazards in that fit; a small p says that a ratio drifts with time"
        tables["Test"] = f"{heading}\n{_text(regression.proportional_hazards())}"
    return tables


def _text(table: pd.DataFrame) -> str:
    return table.rename_axis(None).to_string(float_format="{:.4g}".format, na_rep="-")
