"""All that a model file may name. The names on the left belong to the format and never change; the homes may.

The homes are given as text, so that every estimator can save itself although this package lies below them all.
"""

# Built without calling any of their code, and then given their fields.
KINDS = {
    "ranker": "fasrank.ranker.estimator:PairwiseRanker",
    "background": "fasrank.ranker.background:Background",
    "origin": "fasrank.ranker.origin:Origin",
    "covariates": "fasrank.survival.covariates:Covariates",
    "covariate_report": "fasrank.survival.covariates:CovariateReport",
    "column_type": "fasrank.survival.column_types:ColumnType",
    "profile": "fasrank.survival.mismatch:Profile",
    "blend": "fasrank.pairs.blend:Blend",
    "additive": "fasrank.pairs.additive:AdditiveHazards",
    "kernel": "fasrank.pairs.kernel:KernelOdds",
    "kernel_surface": "fasrank.pairs.kernel:_Surface",
    "smooth_basis": "fasrank.pairs.basis:SmoothBasis",
    "forest": "fasrank.pairs.forest:SurvivalForest",
    "logistic": "fasrank.pairs.logistic:PairLogistic",
    "from_curves": "fasrank.pairs.curves:FromCurves",
    "stratified_cox": "fasrank.pairs.stratified:StratifiedCox",
    "reference": "fasrank.pairs.reference:Reference",
    "anchors": "fasrank.pairs.reference:Anchors",
    "position_curves": "fasrank.pairs.positions:PositionCurves",
    "pooled_hazard": "fasrank.pairs.pooled:PooledHazard",
    "other_causes": "fasrank.pairs.causes:OtherCauses",
    "placement": "fasrank.ordering.low_rank.placement:Placement",
    "cox": "fasrank.losses.cox.estimator:CoxRanker",
    "aft": "fasrank.losses.parametric:AFTRanker",
    "heteroscedastic_aft": "fasrank.losses.parametric:HeteroscedasticAFTRanker",
    "weibull_shape": "fasrank.losses.parametric:WeibullShapeRanker",
    "exponential_family": "fasrank.losses.parametric:ExponentialFamilyRanker",
    "fenchel_young": "fasrank.losses.fenchel_young:FenchelYoungRanker",
    "smooth_c": "fasrank.losses.smooth:SmoothCRanker",
    "score_curves": "fasrank.losses.score_curves:ScoreCurves",
    "estimate": "fasrank.losses.penalised:PenalisedFit",
    "cox_fit": "fasrank.losses.cox.fit:CoxFit",
    "competing_fit": "fasrank.losses.cox.competing:CompetingFit",
    "cox_inference": "fasrank.losses.cox.likelihood:CoxInference",
    "parametric_fit": "fasrank.losses.likelihood:ParametricFit",
    "specification": "fasrank.losses.likelihood:Specification",
    "clock": "fasrank.losses.likelihood:Clock",
    "location_scale": "fasrank.losses.laws:LocationScale",
}

# These consist of functions, so a file holds only their names.
LAWS = {
    "gumbel": "fasrank.losses.laws:GUMBEL",
    "normal": "fasrank.losses.laws:NORMAL",
    "logistic": "fasrank.losses.laws:LOGISTIC",
    "laplace": "fasrank.losses.laws:LAPLACE",
    "chi_squared": "fasrank.losses.laws:CHI_SQUARED",
}
