"""Cox's model: sums over risk sets, the partial likelihood, the fit, competing risks, and the estimator."""
