import numba
import pytest

from fasrank.system.errors import describe


def test_a_damaged_kernel_cache_is_named(tmp_path, monkeypatch):
    def kernel():
        return 1

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    numba.njit(cache=True)(kernel)()
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    with pytest.raises(EOFError) as caught:
        numba.njit(cache=True)(kernel)()
    assert "Set NUMBA_CACHE_DIR" in describe(caught.value)
    assert describe(EOFError("Ran out of input")) == "EOFError: Ran out of input"
