import math

import numpy as np
import pytest

from interturn.core.errors import InputError
from interturn.simulation.field.meshing.winding import Coils


@pytest.mark.parametrize(("layers", "pitch"), [(1, 9), (2, 9), (2, 7)])
def test_winding_factor_and_sequence(altered, layers, pitch):
    sides = Coils(altered(winding={"layers": layers, "coil_pitch_slots": pitch}), 1.5).turns.sum(axis=1)
    linked = sides @ np.exp(2j * math.tau * np.arange(36 * layers) / 36) / (2 * 220)
    spread = math.sin(math.radians(30)) / (3 * math.sin(math.radians(10)))
    assert np.abs(linked) == pytest.approx(spread * math.sin(pitch / 9 * math.pi / 2))
    assert np.angle(linked / linked[0], deg=True) == pytest.approx([0, 120, -120])
    assert np.abs(sides).sum(axis=0) == pytest.approx(220 / 6 / layers)


def test_a_long_short_spills_into_the_next_coil(coarse):
    turns = Coils(coarse, 1.5, coil=6).shorted_shares(54 / 220) * 220 / 6
    assert turns == pytest.approx([54 - 220 / 6, 0, 0, 0, 0, 220 / 6])


def test_loop_resistances_give_the_heat_of_each_part(coarse):
    a, b, fault = currents = np.array([3.0, -1.0, 7.0])
    loops = Coils(coarse, 1.5, winding=1).loops(0.1, 2.0, np.array([0, 0, 0.4]))
    heat_w = 1.5 * (a**2 + 0.9 * b**2 + 0.1 * (b - fault) ** 2) + (1.5 + 0.4) * (a + b) ** 2 + 2 * fault**2
    assert currents @ loops.resistance_ohm @ currents == pytest.approx(heat_w)


def test_windings_that_cannot_be_laid_are_refused_by_name(coarse, altered):
    with pytest.raises(InputError, match=r"stator\.slots.*multiple of 12"):
        Coils(altered(stator={"slots": 30}), 1.5)
    with pytest.raises(InputError, match="coil_pitch_slots"):
        Coils(altered(winding={"coil_pitch_slots": 7}), 1.5)
    with pytest.raises(InputError, match="from 1 to 6"):
        Coils(coarse, 1.5, coil=7)
