"""The paper's other consistent estimators. Each gives one risk for each subject, whoever else is in the cohort."""

from collections.abc import Callable
from functools import partial

from fasrank.losses.base import RiskEstimator
from fasrank.losses.bounds import fenchel_young_bound, lipschitz_constant, measured_lipschitz, score_error_bound
from fasrank.losses.cox.estimator import CoxRanker
from fasrank.losses.cox.fit import fit_cox
from fasrank.losses.fenchel_young import FenchelYoungRanker
from fasrank.losses.likelihood import fit_aft
from fasrank.losses.omega import OMEGAS, Omega
from fasrank.losses.parametric import AFTRanker, ExponentialFamilyRanker, HeteroscedasticAFTRanker, WeibullShapeRanker
from fasrank.losses.penalised import PenaltyWarning
from fasrank.losses.smooth import SmoothCRanker

# For prediction a ridge costs little, and it keeps a fit finite when a fold leaves a category without events.
METHODS: dict[str, Callable[[], RiskEstimator]] = {
    "cox": partial(CoxRanker, alpha="ridge"),
    "cox_lasso": partial(CoxRanker, l1_ratio=1.0),
    "weibull": partial(AFTRanker, "weibull", alpha="ridge"),
    "lognormal": partial(AFTRanker, "lognormal", alpha="ridge"),
    "loglogistic": partial(AFTRanker, "loglogistic", alpha="ridge"),
    "heteroscedastic": partial(HeteroscedasticAFTRanker, alpha="ridge"),
    "weibull_shape": partial(WeibullShapeRanker, alpha="ridge"),
    "exponential": partial(ExponentialFamilyRanker, alpha="ridge"),
    "least_squares": partial(FenchelYoungRanker, augmented=False, alpha="ridge"),
    "log_link": partial(FenchelYoungRanker, "log", augmented=False, alpha="ridge"),
    "augmented": partial(FenchelYoungRanker, alpha="ridge"),
    "smooth_c": SmoothCRanker,
}

__all__ = [
    "METHODS",
    "OMEGAS",
    "AFTRanker",
    "CoxRanker",
    "ExponentialFamilyRanker",
    "FenchelYoungRanker",
    "HeteroscedasticAFTRanker",
    "Omega",
    "PenaltyWarning",
    "RiskEstimator",
    "SmoothCRanker",
    "WeibullShapeRanker",
    "fenchel_young_bound",
    "fit_aft",
    "fit_cox",
    "lipschitz_constant",
    "measured_lipschitz",
    "score_error_bound",
]
