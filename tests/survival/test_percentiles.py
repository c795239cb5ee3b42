import numpy as np
import pytest

from fasrank.survival.percentiles import Ordered, medians, ranks_of


@pytest.mark.parametrize("n", [1, 2, 7, 30, 1501, 1502])
def test_medians_and_sizes_are_numpys(n):
    rng = np.random.default_rng(n)
    values = rng.integers(-5, 90, (8, n)) * rng.choice([1.0, -1.0], (8, 1))
    values[:4, 1:][rng.random((4, n - 1)) < 0.3] = np.nan
    ordered = Ordered(values)
    np.testing.assert_array_equal(ordered.medians(), np.nanmedian(values, axis=1))
    np.testing.assert_array_equal(medians(values, np.isnan(values).any(axis=1)), np.nanmedian(values, axis=1))
    shares = [0, 0.3, 0.5, 1]
    sizes = np.nanquantile(np.abs(values), shares, axis=1, method="nearest")
    np.testing.assert_array_equal(ordered.sizes_at(ranks_of(shares, ordered.counts)), sizes)
