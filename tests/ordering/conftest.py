import pytest

from fasrank.ordering.exact import dp


@pytest.fixture
def no_hand_over(monkeypatch):
    """Make each backend solve small components itself, and not leave them to `dp`."""
    monkeypatch.setattr(dp, "HAND_OVER", dp.HandOver(0, 0))
