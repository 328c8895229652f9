"""Say why a drive's recording cannot be judged."""

import math

import numpy as np

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray
from interturn.diagnosis.drive.cycles import Cycles
from interturn.diagnosis.drive.frames import Frames
from interturn.diagnosis.drive.points import FEWEST_FRAMES
from interturn.diagnosis.quality.refusal import Refusal
from interturn.diagnosis.tracking.scan import Excerpt
from interturn.dsp.clipping import clipped_share
from interturn.features.machines import CAGE, machine_kind

_FEWEST_CYCLES = 7
_LEAST_SPEED = 0.1
_FLUX_RANGE = (0.45, 1.45)  # volts per hertz over the rated ones, below rated speed
_MOST_CURRENT_PU = 4.0
_LEAST_CAGE_CURRENT_PU = 0.06
_RECORD_AGAIN = "Record for a second or more while the motor turns, at ten samples a cycle or more."


def check_piece(piece: Recording, first: Recording) -> None:
    if piece.roles != first.roles or not math.isclose(piece.sample_rate_hz, first.sample_rate_hz, rel_tol=1e-5):
        raise InputError(f"The pieces of {first.source} differ in channels or rate. Diagnose each by itself.")


def nothing_to_follow(recording: Recording, duration_s: float, motor: Motor | None, *, turns: bool) -> Refusal:
    """Return the refusal for a recording with too few cycles of the field."""
    needed = f"At least {_FEWEST_CYCLES} whole cycles in one direction are needed"
    if missing := float(np.mean(~np.isfinite(sum(recording.signals.values())))):
        reason = f"{needed}, and {missing:.1%} of the rows lack a value."
        return Refusal("unusable", "The recording is broken up by gaps", reason, _RECORD_AGAIN)
    if turns or (motor and duration_s * motor.rated_frequency_hz < 2 * _FEWEST_CYCLES):
        reason = f"It lasts {duration_s:.3g} s. {needed}, each of five samples or more."
        return Refusal("too_short", "The recording is too short, or too coarse, for this speed", reason, _RECORD_AGAIN)
    return Refusal(
        "stopped", "The motor is not running", f"The voltages show no turning field. {needed}.", _RECORD_AGAIN
    )


def unclipped(cycles: Cycles, kept: list[Excerpt]) -> BoolArray:
    """Return the frames in which every current stays within its sensor's range. Refuses if there are too few."""
    usable = np.ones(cycles.time_s.size, dtype=bool)
    at_hand = cycles.time_s < kept[-1].start_s + kept[-1].recording.duration_s
    for row, role in enumerate(role for role in kept[0].recording.signals if role in CURRENTS):
        peaks_a = math.sqrt(2) * np.abs(cycles.phasors[row])
        highest = int((peaks_a * at_hand).argmax())
        time_s, cycle_s = cycles.time_s[highest], 1 / cycles.frequency_hz[highest]
        start_s, piece = next((each for each in reversed(kept) if each.start_s <= time_s), kept[0])
        first, last = (max(round((time_s - start_s + side * cycle_s) * piece.sample_rate_hz), 0) for side in (-4, 4))
        values = piece.signals[role][first:last]
        if values.size and clipped_share(values, cycle_s * piece.sample_rate_hz, noisy=False):
            usable &= peaks_a < np.abs([values.min(), values.max()]).min()
    if np.count_nonzero(usable) <= FEWEST_FRAMES:
        reason = "Their peaks are cut off, which would hide a short or imitate one."
        raise Refusal("sensor_fault", "The currents are clipped", reason, "Record again on a higher range.")
    return usable


def check_sizes(frames: Frames, recording: Recording, motor: Motor | None) -> None:
    """Refuse voltages and currents that this motor cannot have had. A wrong scale or angle would hide a short."""
    current_a = float(np.quantile(np.abs(frames.i1_a), 0.9))
    if current_a == 0 or (
        motor and machine_kind(motor) is CAGE and current_a < _LEAST_CAGE_CURRENT_PU * motor.rated_current_a
    ):
        raise Refusal(
            "sensor_fault",
            "The currents read next to nothing",
            f"The voltages turn, but only {current_a:.3g} A flows.",
            "Check the clamps and their ratio, then record again.",
            "scale",
        )
    _check_axes(recording)
    if motor is None:
        return
    speed = frames.frequency_hz / motor.rated_frequency_hz
    level = math.sqrt(3) * frames.v1_v / motor.rated_voltage_v
    if speed.max() < _LEAST_SPEED and level.max() < 2 * _LEAST_SPEED:
        raise Refusal(
            "unsteady",
            "The motor turns too slowly to be judged",
            f"It reaches {speed.max():.0%} of its rated speed, where a short draws too little to be seen.",
            "Record again at a third of rated speed or more.",
        )
    # The winding's resistance and the dead time take a few percent whatever the speed.
    low, high = np.median(level / np.minimum(speed, 1)), np.median(level / (np.minimum(speed, 1) + 0.1))
    if low < _FLUX_RANGE[0] or high > _FLUX_RANGE[1]:
        typical = np.argsort(level)[level.size // 2]
        line_v = level[typical] * motor.rated_voltage_v
        angle = " Check also that the angle is the electrical one, not the shaft's." if recording.trace else ""
        raise Refusal(
            "unusable",
            "The voltages do not fit the nameplate",
            f"They are {line_v:.3g} V between lines at {frames.frequency_hz[typical]:.3g} Hz, "
            f"and the nameplate says {motor.rated_voltage_v:g} V at {motor.rated_frequency_hz:g} Hz.",
            f"Check the nameplate, the sample rate and the voltages' scale.{angle}",
            "scale",
        )
    if current_a > _MOST_CURRENT_PU * motor.rated_current_a:
        raise Refusal(
            "unusable",
            "The currents do not fit the nameplate",
            f"They are {current_a:.3g} A, against a rated {motor.rated_current_a:g} A.",
            "Check the nameplate and the currents' scale.",
            "scale",
        )


def _check_axes(recording: Recording) -> None:
    """The back-EMF gives vq the sign of the speed. With mirrored axes, a short's ripple would go unseen."""
    values = recording.trace
    if not values.keys() >= {"vd", "vq", "theta"}:
        return
    turns = np.sin(np.diff(values["theta"]))
    vd_v, vq_v = values["vd"][1:], values["vq"][1:]
    if np.nansum(vq_v * turns) < -0.5 * np.nansum(np.hypot(vd_v, vq_v) * np.abs(turns)):
        raise Refusal(
            "unusable",
            "The trace's angle does not fit its voltages",
            "The voltage vq should have the sign of the speed, and has the other. That would hide a short.",
            "Export it with the q axis ahead of the d axis, and the angle rising as the motor turns forwards.",
        )
