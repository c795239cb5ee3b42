"""Outcomes, censoring, covariates and survival curves."""
