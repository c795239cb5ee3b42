import pytest

from fasrank.system.names import did_you_mean, first_few, require_known


def test_a_long_list_says_how_many_more_there_are():
    assert first_few("abc", 3) == "a, b, c"
    assert first_few(map(str, range(1002)), 2) == "0, 1 and 1,000 more"


def test_the_nearest_name_is_suggested_as_it_is_spelt():
    assert did_you_mean("TUMOR", ["age", "Tumour"]) == " Did you mean 'Tumour'?"
    assert did_you_mean("grade", ["id", 3]) == ""
    with pytest.raises(ValueError, match=r"no model 'Cux'\. Did you mean 'cox'\? Choose from cox, blend\."):
        require_known("Cux", ["cox", "blend"], "model")
