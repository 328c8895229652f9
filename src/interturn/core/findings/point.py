"""The fundamental sequence components of one steady stretch."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat

from interturn.core.types import Frozen, Phase, Phasor

DriveSource = Literal["terminals", "trace"]


class OperatingPoint(Frozen):
    """RMS phasors after any hook-up correction, with angles from V1 (from I1 without voltages).

    Current into the machine is positive. This is all that the sequence method needs of a steady recording.
    """

    frequency_hz: PositiveFloat
    i1_a: Phasor
    i2_a: Phasor
    i0_a: Phasor | None = None
    """None when only two currents were usable, or one had to be rescaled to fit the others."""
    derived_line: Phase | None = None
    """With two currents, the line whose current was derived from them."""
    from_magnitudes: bool = False
    """True when the phasors were worked out from a meter's RMS readings, which have no zero sequence to check them."""
    v1_v: PositiveFloat | None = None
    """Line to neutral. None without voltages."""
    v2_v: Phasor | None = None
    v0_v: Phasor | None = None
    """A third of the sum of three measured voltages. Unequal probe gains add its conjugate to V2."""
    read_voltage_v: PositiveFloat | None = None
    """The voltage between lines as it was read, where that is far off the nameplate. The voltages were then either
    scaled to the rated one or left out."""
    derived_voltage: Phase | None = None
    """With two voltages, the one that was derived from them: `C` for Vc, or `CA` for Vca."""
    aliased: NonNegativeFloat = 0.0
    """The supply's usual harmonics that this sample rate would fold onto V2, as an RMS share of V1."""
    noise_a: NonNegativeFloat = 0.0
    """Standard error of `i2_a`."""
    noise_v: NonNegativeFloat = 0.0
    """Standard error of `v2_v`."""
    reversed_rotation: bool = False
    """True for A-C-B. The components are then taken with B and C exchanged, so I1 is always the large one."""
    drive: DriveSource | None = None
    """Under current control, where the signals came from. All the points of such a record share one cause."""
    z2_ohm: Phasor | None = None
    """Z2 as the record itself suggests it, where a nameplate says too little."""

    @property
    def voltage_is_assumed(self) -> bool:
        """Whether the voltages' common size is the nameplate's. Their angles and their unbalance are measured."""
        return self.v1_v is not None and self.read_voltage_v is not None

    def without_voltages(self) -> "OperatingPoint":
        """Return the point as the currents alone would have shown it."""
        turn = abs(self.i1_a) / self.i1_a
        currents = {"i1_a": self.i1_a * turn, "i2_a": self.i2_a * turn, "i0_a": self.i0_a and self.i0_a * turn}
        gone = dict.fromkeys(("v1_v", "v2_v", "v0_v", "read_voltage_v", "derived_voltage"))
        return self.model_copy(update=currents | gone | {"noise_v": 0.0})
