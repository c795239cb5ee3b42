"""Minimum weight feedback arc set on its own: it takes weights, and knows nothing of outcomes or covariates."""
