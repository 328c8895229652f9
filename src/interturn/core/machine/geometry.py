"""The cross-section, winding and materials that the field model needs."""

import math
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from interturn.core.types import Frozen

Millimetres = Annotated[float, Field(ge=0.05, le=20_000)]
_THINNEST_MM = 0.1
_ARC_DEG = (13, 39, 64, 90)  # the corners that stand for a quarter circle, from the slot's axis


class Corner(NamedTuple):
    """A point on one wall of a slot: its distance from the shaft's centre, and from the slot's axis."""

    radius_mm: float
    half_width_mm: float


class Slots(Frozen):
    """The slots of the stator or the rotor. From the air gap, each has an opening, a wedge and a body.

    The body has parallel teeth (`tooth_width_mm`), parallel walls (`width_mm`), or is two circles joined by tangents
    (`radii_mm`, the one at the gap first).
    """

    slots: Annotated[int, Field(ge=6, le=200)]
    opening_width_mm: NonNegativeFloat
    """0 for a slot closed by a bridge of iron."""
    opening_depth_mm: Millimetres
    wedge_depth_mm: Millimetres | None = None
    """Over which the opening widens into the body. A round slot has none."""
    body_depth_mm: Millimetres
    tooth_width_mm: Millimetres | None = None
    width_mm: Millimetres | None = None
    radii_mm: tuple[Millimetres, Millimetres] | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if [self.tooth_width_mm, self.width_mm, self.radii_mm].count(None) != 2:
            raise ValueError("give exactly one of tooth_width_mm, width_mm and radii_mm")
        if (self.radii_mm is None) == (self.wedge_depth_mm is None):
            raise ValueError("wedge_depth_mm is needed with tooth_width_mm or width_mm, and not allowed with radii_mm")
        if 0 < self.opening_width_mm < _THINNEST_MM:
            raise ValueError(f"opening_width_mm must be at least {_THINNEST_MM}, or 0 for a closed slot")
        if self.radii_mm and self.body_depth_mm < 2 * max(self.radii_mm) + _THINNEST_MM:
            raise ValueError("body_depth_mm must be more than twice the larger of radii_mm")
        if self.radii_mm and self.opening_width_mm > 1.8 * self.radii_mm[0]:
            raise ValueError("opening_width_mm must be at most 1.8 times the first of radii_mm")
        return self

    def wall(self, surface_mm: float, side: Literal[1, -1]) -> list[Corner]:
        """Trace a slot from the surface at this radius, outwards (1) or inwards (−1). The opening takes two corners."""
        # A closed slot is traced like an open one, and its opening filled with iron.
        neck = self.opening_width_mm / 2 or (self.radii_mm[0] / 2 if self.radii_mm else surface_mm / self.slots / 3)
        corners = [Corner(surface_mm, neck), Corner(surface_mm + side * self.opening_depth_mm, neck)]
        if self.radii_mm:
            return corners + self._round_body(corners[1], self.radii_mm, side)
        top = corners[1].radius_mm + side * (self.wedge_depth_mm or 0)
        return corners + [Corner(r, self._half_width_mm(r)) for r in (top, top + side * self.body_depth_mm)]

    def _half_width_mm(self, radius_mm: float) -> float:
        if self.tooth_width_mm is None:
            return (self.width_mm or 0) / 2
        tooth_rad = math.asin(self.tooth_width_mm / max(2 * radius_mm, self.tooth_width_mm))
        return abs(radius_mm) * math.sin(math.pi / self.slots - tooth_rad)

    def _round_body(self, neck: Corner, radii_mm: tuple[float, float], side: int) -> list[Corner]:
        near, far = radii_mm
        entry_rad = math.asin(neck.half_width_mm / near)
        near_centre = math.sqrt(max(neck.radius_mm**2 - neck.half_width_mm**2, 0)) + side * near * math.cos(entry_rad)
        far_centre = near_centre + side * (self.body_depth_mm - near - far)
        arc = [math.radians(angle) for angle in _ARC_DEG]
        points = [(near_centre - side * near * math.cos(a), near * math.sin(a)) for a in arc if a > entry_rad + 0.2]
        points += [(far_centre + side * far * math.cos(a), far * math.sin(a)) for a in reversed(arc)]
        return [Corner(math.copysign(math.hypot(along, across), along), across) for along, across in points]


class Winding(Frozen):
    """A lap winding with 60° belts and all coils in series. Its turns and resistance are the motor's."""

    layers: Literal[1, 2] = 1
    coil_pitch_slots: PositiveInt | None = None
    """A full pole pitch if left out. Only two layers can have another."""
    end_inductance_mh: NonNegativeFloat
    """Of one phase."""
    fill_factor: Annotated[float, Field(gt=0, le=1)] = 0.42
    """Copper over slot area. It scales only the picture of loss density."""


class Cage(Frozen):
    """The bars and end rings at 75 °C. Ring values are for the two segments between neighbouring bars, in series."""

    conductivity_ms_per_m: Annotated[float, Field(ge=0.1, le=100)]
    ring_resistance_uohm: PositiveFloat
    ring_inductance_nh: NonNegativeFloat


class Iron(Frozen):
    """The magnetisation curve, as Brauer's law H = (k1·exp(k2·B²) + k3)·B in SI units, or as measured points."""

    brauer: tuple[NonNegativeFloat, Annotated[float, Field(ge=0, le=20)], PositiveFloat] | None = None
    b_t: tuple[Annotated[float, Field(ge=0, le=4)], ...] = ()
    h_a_per_m: tuple[NonNegativeFloat, ...] = ()

    @model_validator(mode="after")
    def _one_curve(self) -> Self:
        if bool(self.brauer) == bool(self.b_t or self.h_a_per_m):
            raise ValueError("give either brauer, or b_t and h_a_per_m")
        if not self.brauer and not len(self.b_t) == len(self.h_a_per_m) >= 3:
            raise ValueError("b_t and h_a_per_m must have the same number of points, at least three")
        if any(b1 <= b0 or h1 <= h0 for (b0, h0), (b1, h1) in pairwise(self.points)):
            raise ValueError("b_t and h_a_per_m must both rise from each point to the next")
        return self

    @property
    def points(self) -> list[tuple[float, float]]:
        """The measured (B, H), from the origin."""
        return [(0.0, 0.0), *(point for point in zip(self.b_t, self.h_a_per_m, strict=True) if any(point))]


class Geometry(Frozen):
    """Dimensions of a cage motor."""

    outer_diameter_mm: Millimetres
    bore_diameter_mm: Millimetres
    air_gap_mm: Millimetres
    shaft_diameter_mm: Millimetres
    length_mm: Millimetres
    inertia_kg_m2: PositiveFloat | None = None
    """Of the rotor and its load. If left out, twice that of a steel cylinder of the rotor's size."""
    mesh_fineness: Annotated[float, Field(ge=0.4, le=3)] = 1.0
    """At 2 the elements' edges are half as long."""
    stator: Slots
    rotor: Slots
    winding: Winding
    cage: Cage
    iron: Iron

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.bore_diameter_mm >= self.outer_diameter_mm:
            raise ValueError("bore_diameter_mm must be less than outer_diameter_mm")
        if not 0.0005 <= self.air_gap_mm / self.bore_diameter_mm <= 0.05:
            raise ValueError("air_gap_mm must be between 0.05% and 5% of bore_diameter_mm")
        if self.shaft_diameter_mm >= 2 * self.rotor_radius_mm:
            raise ValueError("shaft_diameter_mm must be less than the rotor's diameter")
        if self.stator_wall[-1].radius_mm > self.outer_diameter_mm / 2 - _THINNEST_MM:
            raise ValueError("stator.body_depth_mm: the slots leave no yoke inside outer_diameter_mm")
        if min(corner.radius_mm for corner in self.rotor_wall) < self.shaft_diameter_mm / 2 + _THINNEST_MM:
            raise ValueError("rotor.body_depth_mm: the slots leave no yoke outside shaft_diameter_mm")
        _check_widths("stator", self.stator, self.stator_wall)
        _check_widths("rotor", self.rotor, self.rotor_wall)
        return self

    @property
    def rotor_radius_mm(self) -> float:
        return self.bore_diameter_mm / 2 - self.air_gap_mm

    @property
    def stator_wall(self) -> list[Corner]:
        return self.stator.wall(self.bore_diameter_mm / 2, 1)

    @property
    def rotor_wall(self) -> list[Corner]:
        return self.rotor.wall(self.rotor_radius_mm, -1)


def _check_widths(part: str, slots: Slots, wall: list[Corner]) -> None:
    body = "radii_mm" if slots.radii_mm else "width_mm" if slots.width_mm else "tooth_width_mm"
    for index, (radius_mm, half_width_mm) in enumerate(wall):
        key = f"{part}.{'opening_width_mm' if index < 2 else body}"
        if 2 * half_width_mm < _THINNEST_MM:
            raise ValueError(f"{key}: {slots.slots} teeth leave no room for slots at a radius of {radius_mm:.1f} mm")
        if 2 * (radius_mm * math.sin(math.pi / slots.slots) - half_width_mm) < _THINNEST_MM:
            raise ValueError(f"{key}: {slots.slots} slots leave no room for teeth at a radius of {radius_mm:.1f} mm")
