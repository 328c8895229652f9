import math
import re

import pytest

from interturn import load_motor
from interturn.core.errors import InputError
from interturn.core.machine.geometry import Geometry, Iron
from interturn.core.machine.motor import BUILT_IN
from tests.simulation.field.cases import GYSELINCK

CELMA = BUILT_IN["celma-3kw"].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("bore_diameter_mm = 104.5", "bore_diameter_mm = 170", "bore_diameter_mm"),
        ("air_gap_mm = 0.25", "air_gap_mm = 25", "air_gap_mm"),
        ("air_gap_mm = 0.25", "air_gap_mm = 0", "air_gap_mm"),
        ("length_mm = 117", "length_mm = -117", "length_mm"),
        ("shaft_diameter_mm = 32", "shaft_diameter_mm = 110", "shaft_diameter_mm"),
        ("shaft_diameter_mm = 32", "shaft_diameter_mm = 70", "rotor.body_depth_mm"),
        ("body_depth_mm = 18", "body_depth_mm = 30", "stator.body_depth_mm"),
        ("body_depth_mm = 21.5", "body_depth_mm = 200", "rotor.body_depth_mm"),
        ("tooth_width_mm = 4.4", "tooth_width_mm = 12", "stator.tooth_width_mm"),
        ("tooth_width_mm = 4.6", "tooth_width_mm = 7", "rotor.tooth_width_mm"),
        ("tooth_width_mm = 4.4", "width_mm = 10", "stator.width_mm"),
        ("tooth_width_mm = 4.4", "radii_mm = [2, 3]", "wedge_depth_mm"),
        ("tooth_width_mm = 4.4", "", "tooth_width_mm"),
        ("opening_width_mm = 2.5", "opening_width_mm = 9.2", "stator.opening_width_mm"),
        ("slots = 28", "slots = 100000", "rotor.slots"),
        ("brauer = [0.0596, 3.504, 123]", "b_t = [1, 1.5, 1.4]\nh_a_per_m = [1, 2, 3]", "b_t"),
        ("brauer = [0.0596, 3.504, 123]", "b_t = [1, 1.5, 2]", "h_a_per_m"),
    ],
)
def test_impossible_geometry_is_refused_by_name(tmp_path, old, new, named):
    assert old in CELMA
    path = tmp_path / "motor.toml"
    path.write_text(CELMA.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=re.escape(named)):
        load_motor(path)


def test_parallel_teeth_keep_their_width():
    for radius_mm, half_width_mm in load_motor("celma-3kw").geometry.stator_wall[2:]:
        from_tooth_axis_rad = math.pi / 36 - math.asin(half_width_mm / radius_mm)
        assert 2 * radius_mm * math.sin(from_tooth_axis_rad) == pytest.approx(4.4)


def test_round_slots_have_their_stated_radii():
    wall = Geometry.model_validate(GYSELINCK["geometry"]).stator_wall
    assert {2.33, 3.18} <= {corner.half_width_mm for corner in wall}


def test_a_measured_curve_may_start_at_the_origin_or_not():
    assert Iron(b_t=(0, 1, 2), h_a_per_m=(0, 100, 9000)).points == [(0, 0), (1, 100), (2, 9000)]
    assert Iron(b_t=(0.5, 1, 2), h_a_per_m=(40, 100, 9000)).points[:2] == [(0, 0), (0.5, 40)]
