import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pydantic import ValidationError

from interturn import Motor, load_motor
from interturn.core.errors import InputError
from interturn.simulation.field.meshing.band import band_triangles
from interturn.simulation.field.meshing.mesh import Region
from interturn.simulation.field.meshing.section import mesh_motor
from interturn.simulation.field.meshing.statistics import mesh_statistics
from interturn.simulation.field.solving.problem import slot_slice
from tests.simulation.field.cases import GYSELINCK


@given(
    stator_slots=st.sampled_from([24, 36, 48]),
    bars=st.integers(17, 44),
    gap_mm=st.floats(0.25, 1),
    opening_mm=st.sampled_from([0, 0.8, 2]),
    tooth_mm=st.floats(2, 4),
    fineness=st.floats(0.5, 1.2),
)
def test_triangles_fill_the_section_without_gap_or_overlap(
    altered, stator_slots, bars, gap_mm, opening_mm, tooth_mm, fineness
):
    rotor = {"slots": bars, "opening_width_mm": opening_mm, "tooth_width_mm": tooth_mm}
    try:
        motor = altered(stator={"slots": stator_slots}, rotor=rotor, air_gap_mm=gap_mm, mesh_fineness=fineness)
    except ValidationError:
        assume(False)
    mesh = mesh_motor(motor)
    whole = mesh_statistics(mesh)[-1]
    assert whole.min_area_mm2 > 0
    assert whole.elements * whole.mean_area_mm2 == pytest.approx(math.pi / 4 * (165**2 - 32**2), rel=2e-3)
    triangles = np.hstack([mesh.triangles, band_triangles(mesh.rotor_band, mesh.stator_band, 3)])
    edges = np.sort([triangles.ravel(), np.roll(triangles, 1, axis=0).ravel()], axis=0)
    edges, uses = np.unique(edges, axis=1, return_counts=True)
    assert uses.max() == 2
    assert set(edges[:, uses == 1].ravel()) == set(mesh.boundary)


def test_slots_have_the_area_of_their_outline():
    mesh = mesh_motor(load_motor("celma-3kw"))
    coils_mm2 = math.pi * (71.75**2 - 53.75**2) - 36 * 4.4 * 18
    assert 1e6 * mesh.areas_m2[mesh.region == Region.COIL].sum() == pytest.approx(coils_mm2, rel=0.003)

    mesh = mesh_motor(Motor.model_validate(GYSELINCK))
    bar_mm2 = math.pi / 2 * (2.13**2 + 1.04**2) + (2.13 + 1.04) * (14.25 - 2.13 - 1.04)
    assert 1e6 * mesh.areas_m2[mesh.region == Region.BAR].sum() / 32 == pytest.approx(bar_mm2, rel=0.02)


def test_a_closed_slot_has_iron_for_its_opening(altered):
    mesh = mesh_motor(altered(rotor={"opening_width_mm": 0}))
    assert np.abs(mesh.centres_m[mesh.region == Region.SLOT_AIR]).min() > 0.05225


def test_a_slice_of_the_slots_has_its_share_of_their_area(coarse):
    mesh = mesh_motor(coarse)
    near, whole, radii_m = slot_slice(mesh, 0, 0.3), slot_slice(mesh, 0, 1), np.abs(mesh.centres_m)
    assert near @ mesh.areas_m2 == pytest.approx(0.3 * whole @ mesh.areas_m2)
    assert np.average(radii_m, weights=near) < np.average(radii_m, weights=whole)


def test_a_motor_without_geometry_or_turns_is_told_so(altered):
    with pytest.raises(InputError, match=r"needs \[geometry\]"):
        mesh_motor(load_motor("delta-2.2kw"))
    with pytest.raises(InputError, match="needs turns_per_phase"):
        mesh_motor(altered({"turns_per_phase": None}))
