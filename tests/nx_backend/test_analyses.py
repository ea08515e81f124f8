"""The benchmark's three scripts find the same with the back end as without."""

import pytest

from benchmarks.networkx_analyses import airports, social, streets
from benchmarks.networkx_analyses.comparing import differences
from gpugraph.nx_backend._converted import kept_conversion

pytestmark = [
    pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs"),
    pytest.mark.usefixtures("on_each_device"),
]


@pytest.mark.parametrize("script", [social, airports, streets], ids=lambda one: one.__name__)
def test_the_results_agree(script, request):
    expected = script.analyse(script.build(100))
    request.getfixturevalue("priority")
    network = script.build(100)
    assert list(differences(script.analyse(network), expected)) == []
    assert kept_conversion(network)


def test_a_difference_is_found():
    assert list(differences({"a": [1, 0.1 + 0.2]}, {"a": [1, 0.3]})) == []
    assert list(differences({"a": [1, 0.31]}, {"a": [1, 0.3]})) == ["['a'][1] is 0.31, not 0.3"]
    assert list(differences({"a": 1}, {"b": 1}))
