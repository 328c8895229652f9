"""Check the clamps and probes on a drive, whose motor may brake, reverse, or carry next to no current."""

import cmath
import math

import numpy as np

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray
from interturn.diagnosis.drive.cycles import Cycles
from interturn.diagnosis.drive.frames import frames_of
from interturn.diagnosis.hookup.clamps import NAMES, Clamps, check_clamps
from interturn.diagnosis.hookup.probes import check_probes
from interturn.diagnosis.hookup.repair import Hookup, hookup_of, voltage_sum_row
from interturn.diagnosis.quality.refusal import Refusal, clamp_trouble
from interturn.dsp.phasors import TO_SEQUENCES

_FRAMES_LOOKED_AT = 8
_LEAST_CURRENT_PU = 0.08  # An idling PM motor draws less, and its clamps then cannot be checked.
_SWAPS = ([0, 2, 1], [2, 1, 0], [1, 0, 2])
_USUAL_LAG_RAD = math.radians(35)
_MOST_FRAMES_SHARE = 0.9


def find_wiring(cycles: Cycles, recording: Recording, motor: Motor | None) -> Hookup:
    """Return the matrices from the channels to the lines, judged where the most power flows."""
    roles = list(recording.signals)
    phasors = _strongest(cycles, sum(role in CURRENTS for role in roles))
    channels = dict(zip(roles, phasors.tolist(), strict=True))
    currents, probes = [channels.get(role) for role in CURRENTS], check_probes(channels)
    if probes.matrix is None:
        raise Refusal(
            "sensor_fault",
            "The voltages cannot be used",
            "They differ too much in size to be right, and under current control a short shows in the voltages.",
            "Check the voltage probes and their ranges, then record again.",
        )
    idle = motor and max(abs(current or 0) for current in currents) < _LEAST_CURRENT_PU * motor.rated_current_a
    clamps = Clamps(derived=currents.index(None) if None in currents else None) if idle else check_clamps(currents)
    hookup = hookup_of(clamps, probes, roles)
    if probes.measured is not None and not recording.commanded_voltages:
        hookup.voltage_sum = voltage_sum_row(probes, roles, reversed_rotation=False)
    if idle:
        hookup.notes.append("Next to no current flows, so the clamps could not be checked.")
        return hookup
    _match_rotation(hookup, phasors)
    turned = _faces_outwards(cycles, hookup, motor)
    if turned:
        hookup.currents = -hookup.currents
    backwards = [NAMES[line] for line in range(3) if (clamps.factors[line] < 0) != turned and line != clamps.derived]
    if backwards:
        hookup.corrections.append(f"The sign of {' and '.join(backwards)} was reversed, and has been corrected.")
    if hookup.dead_clamp:
        hookup.corrections.append(f"{hookup.dead_clamp} reads nothing, so it was derived from the other currents.")
    return hookup


def _strongest(cycles: Cycles, currents: int) -> ComplexArray:
    """Return the channels' phasors in a frame that is typical of those with the most apparent power."""
    sizes = np.abs(cycles.phasors)
    order = np.argsort(-sizes[:currents].sum(axis=0) * sizes[currents:].sum(axis=0))
    return np.asarray(cycles.phasors[:, order[min(order.size // 2, max(_FRAMES_LOOKED_AT, order.size // 20))]])


def _match_rotation(hookup: Hookup, phasors: ComplexArray) -> None:
    """If currents and voltages turn opposite ways, exchange the two currents that make the machine a motor."""
    assert hookup.voltages is not None
    voltages_v, currents_a = TO_SEQUENCES[1:] @ hookup.voltages @ phasors, hookup.currents @ phasors
    main = int(np.abs(voltages_v).argmax())
    sizes_a = np.abs(TO_SEQUENCES[1:] @ currents_a)
    if sizes_a[1 - main] < 3 * sizes_a[main]:
        return
    if hookup.derived_row is not None and (hookup.currents.sum(axis=1) < 0).sum() > 1:
        raise clamp_trouble("The two currents do not fit the voltages", "One is reversed, and two seem to be swapped.")

    def oddness(order: list[int]) -> float:
        ratio = TO_SEQUENCES[1 + main] @ currents_a[order] / voltages_v[main]
        return abs(cmath.phase(ratio * cmath.rect(1, _USUAL_LAG_RAD)))

    order = min(_SWAPS, key=oddness)
    hookup.reorder_currents(order)
    swapped = " and ".join("ABC"[line] for line in range(3) if order[line] != line)
    hookup.corrections.append(
        f"Currents and voltages rotate opposite ways. The currents of {swapped} were taken as swapped, and phases are "
        "named as the voltages are."
    )


def _faces_outwards(cycles: Cycles, hookup: Hookup, motor: Motor | None) -> bool:
    """Whether every clamp is reversed. A braking machine gives power back, but still takes reactive power."""
    frames = frames_of(cycles, hookup)
    if motor and motor.machine == "pm":
        # A weakened field takes a leading current.
        frames = frames.where(frames.frequency_hz < 0.9 * motor.rated_frequency_hz)
    sizes_a = np.abs(frames.i1_a)
    outwards = (frames.i1_a.real < 0) & (frames.i1_a.imag > 0)
    return motor is not None and bool(sizes_a[outwards].sum() > _MOST_FRAMES_SHARE * sizes_a.sum())
