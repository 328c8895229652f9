import pytest

from interturn.core.support.quantities import ampere_range, amperes


@pytest.mark.parametrize(
    ("value_a", "words"),
    [(0, "0 mA"), (0.0016, "1.60 mA"), (0.09996, "100 mA"), (0.9996, "1.00 A"), (12.34, "12.3 A"), (1234, "1,230 A")],
)
def test_currents_have_three_figures(value_a, words):
    assert amperes(value_a) == words


def test_a_range_across_units_names_both():
    assert ampere_range(0.764, 1.0) == "764 mA to 1.00 A"
