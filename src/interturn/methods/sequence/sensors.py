"""What an error in one clamp or probe does to the evidence."""

import math

from interturn.core.findings.point import OperatingPoint
from interturn.methods.sequence import assumptions as assume
from interturn.methods.sequence.geometry import TURNS, axis, line_currents_a

Signature = tuple[complex, complex, complex, complex]
"""A move of the residual I2, I0, V0 and I1, in RMS amperes. V0 counts as the current |Y2|·V0."""
_NEARLY_DEAD = 0.3  # of the other clamp's current


def clamp_gains(point: OperatingPoint) -> list[Signature]:
    """Return the move for each clamp, per unit of gain error. Times j, it is that per radian of phase error."""
    lines = list(zip(line_currents_a(point), TURNS, strict=True))
    if point.from_magnitudes:
        return [(_through_sizes(point, abs(current), turn), 0j, 0j, 0j) for current, turn in lines]
    derived = axis(point.derived_line, point)
    if derived is None:
        return [(current / turn / 3, current / 3, 0j, current * turn / 3) for current, turn in lines]
    # The derived line takes the opposite of the error.
    _, other = lines.pop(derived)
    for place, (current, turn) in enumerate(lines):
        partner_a, partner_turn = lines[place - 1]
        if abs(current) < _NEARLY_DEAD * abs(partner_a):
            lines[place] = partner_a * partner_turn / turn, turn  # What it should have read.
    return [(current * (1 / turn - 1 / other) / 3, 0j, 0j, current * (turn - other) / 3) for current, turn in lines]


def _through_sizes(point: OperatingPoint, line_a: float, turn: complex) -> complex:
    """Return how I2 moves with one line's gain where it is worked out from RMS values, whose squares give I2·I1."""
    share, square = point.i2_a / point.i1_a, 2 / 3 * abs(line_a / point.i1_a) ** 2
    growth = square * (0.5 - (share.conjugate() * turn).real) / max(0.1, 1 - abs(share) ** 2)
    return square * turn * point.i1_a - growth * point.i2_a


def probe_gains(point: OperatingPoint, admittance_s: complex) -> list[Signature]:
    """Return the same for each voltage probe. Its false V2 is taken from I2 as Y2·V2."""
    if point.v1_v is None:
        return []
    third_a = -admittance_s * point.v1_v / 3
    if point.from_magnitudes:
        return [(2 * third_a * turn, 0j, 0j, 0j) for turn in TURNS]
    derived = axis(point.derived_voltage, point)
    if derived is None:
        return [(third_a * turn, 0j, abs(third_a) / turn, 0j) for turn in TURNS]
    other = TURNS[derived]
    return [(third_a / turn * (1 / turn - 1 / other), 0j, 0j, 0j) for turn in TURNS if turn != other]


def scaled(signatures: list[Signature], factor: complex) -> list[Signature]:
    return [(factor * i2, factor * i0, factor * v0, factor * i1) for i2, i0, v0, i1 in signatures]


def fresh_sensors(
    point: OperatingPoint, admittance_s: complex, gains: float = 1.0, skew_s: float = assume.PROBE_SKEW_S
) -> list[Signature]:
    """Return one standard deviation of each error that a new set of clamps and probes brings."""
    clamps, probes = clamp_gains(point), probe_gains(point, admittance_s)
    per_s = 0j if point.from_magnitudes else 2j * math.pi * point.frequency_hz
    return [
        *scaled(clamps, gains * assume.CLAMP_GAIN),
        *scaled(probes, gains * assume.PROBE_GAIN),
        *scaled(clamps, per_s * max(skew_s, gains * assume.CLAMP_SKEW_S)),
        *scaled(probes, per_s * skew_s),
    ]


def sensors_part(
    point: OperatingPoint, admittance_s: complex, zero_ratio: complex | None, zero_voltage_ratio: complex | None
) -> tuple[complex, float]:
    """Estimate from I0/I1 and V0/V1 what ordinary sensors add to the residual, and return that with its RMS error.

    A gain error adds the conjugate of either ratio to the negative sequence, and a phase error its opposite.
    """
    omega = math.tau * point.frequency_hz
    part_a, variance = 0j, 0.0
    for ratio, whole_a, gain, skew_rad in (
        (zero_ratio, point.i1_a, assume.CLAMP_GAIN, omega * assume.CLAMP_SKEW_S),
        (zero_voltage_ratio, -admittance_s * (point.v1_v or 0), assume.PROBE_GAIN, omega * assume.PROBE_SKEW_S),
    ):
        spread = gain**2 + skew_rad**2
        if ratio is None:
            variance += 2 / 3 * spread * abs(whole_a) ** 2
            continue
        # A V0 far past what probes make is the supply's own.
        trust = (gain**2 - skew_rad**2) / spread if abs(ratio) ** 2 < 4 * spread else 0.0
        part_a += trust * ratio.conjugate() * whole_a
        variance += (1 - trust**2) * spread / 3 * abs(whole_a) ** 2
    return part_a, math.sqrt(variance)
