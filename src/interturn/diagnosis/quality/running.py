"""Say why a recording has nothing to judge, and check that what it has is believable."""

import math

import numpy as np

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, FloatArray
from interturn.diagnosis.quality.refusal import Refusal
from interturn.diagnosis.tracking.steady import FEWEST_CYCLES, LEAST_RUNNING_SHARE, Steadiness, middle
from interturn.diagnosis.tracking.track import Track
from interturn.features.residual import times_outside

_SLOWEST_RATE_HZ = 190.0  # four samples a cycle, from a relay that follows 50 Hz
_OPENING_SAMPLES = 5000
# Far past any amperes, volts or over-range marker, while the fourth powers that a decision takes still fit in a float.
_LARGEST_SIZE = 1e50
FEWEST_CYCLE_POINTS = 8
_RECORD_AGAIN = "Record the current waveforms for a second or more, at 1 kHz or faster, while the motor runs steadily."


def _trend_log(why: str) -> Refusal:
    return Refusal(
        "not_a_waveform",
        "This is a trend log, not a waveform",
        f"{why} It is not recognised as a meter's log either, which needs the time and three RMS currents.",
        f"{_RECORD_AGAIN} If this is a waveform whose time is not in seconds, state its sample rate.",
        "rate_hz",
    )


def _too_short(recording: Recording) -> Refusal:
    return Refusal(
        "too_short",
        "The recording is too short",
        f"It lasts {1000 * recording.duration_s:.3g} ms, and at least {FEWEST_CYCLES} whole cycles are needed.",
        f"{_RECORD_AGAIN} If this is a logger's averaged cycle, say so.",
        "kind",
    )


def stopped(reason: str) -> Refusal:
    return Refusal(
        "stopped",
        "The motor is not running",
        reason,
        "Record while the motor runs. If it was running, check the clamps, their ratio and the sample rate.",
    )


def check_waveform(recording: Recording) -> None:
    """Refuse what cannot be a current's waveform."""
    currents = [values for role, values in recording.signals.items() if role in CURRENTS]
    if not currents:
        names = ", ".join(channel.name for channel in recording.channels[:12])
        raise Refusal(
            "unusable",
            "There is no current to judge",
            f"None of the channels ({names}) is known to be a current.",
            "Say which channels are the currents.",
            "channels",
        )
    if recording.kind == "cycle":
        if recording.samples < FEWEST_CYCLE_POINTS or not np.isfinite(list(recording.signals.values())).all():
            raise Refusal(
                "too_short",
                "The cycle is incomplete",
                f"An averaged cycle needs at least {FEWEST_CYCLE_POINTS} points, with none missing.",
                "Send one whole period.",
            )
    elif recording.samples < FEWEST_CYCLE_POINTS:
        raise _too_short(recording)
    elif recording.sample_rate_hz < _SLOWEST_RATE_HZ:
        raise _trend_log(f"At {recording.sample_rate_hz:.3g} samples a second the waveform cannot be seen.")
    if all(map(_is_rectified, currents)):
        reason = "They never change sign, so their phase angles are lost."
        raise Refusal("not_a_waveform", "The currents are rectified", reason, _RECORD_AGAIN)


def of_possible_size(recording: Recording) -> Recording:
    """Return the recording, unless its numbers are too large or too small to compute with."""
    for role, values in recording.signals.items():
        squares = values @ values
        if not math.isfinite(squares):
            present = values[np.isfinite(values)]
            squares = present @ present
        if squares and not 1 / _LARGEST_SIZE < math.sqrt(squares) < _LARGEST_SIZE:
            raise Refusal(
                "unusable",
                "The samples are of an impossible size",
                f"The numbers of {role.capitalize()} are far too {'large' if squares > 1 else 'small'} to be "
                f"{'amperes' if role in CURRENTS else 'volts'}.",
                "Check the scale, and that the file is not damaged.",
                "scale",
            )
    return recording


def _is_rectified(values: FloatArray) -> bool:
    """Whether a signal comes down to zero without crossing it, and lingers near its top as a folded sine does."""
    opening = values[:_OPENING_SAMPLES]
    if not opening.min() >= 0:
        return False
    return bool(opening.min() < 0.05 * opening.max() and 0.58 < opening.mean() / opening.max() < 0.68)


def starts_from_rest(recording: Recording, track: Track) -> bool:
    """Whether all the currents are near zero at the first sample, which a running three-phase motor's never are."""
    if track.time_s.size == 0:
        return False
    first = [abs(values[0]) for role, values in recording.signals.items() if role in CURRENTS]
    return len(first) > 1 and max(first) < 0.05 * np.abs(track.phasors[: len(first), 0]).min()


def looks_like_a_trend(recording: Recording) -> Refusal | None:
    """Return the refusal for currents that stay well above zero, as RMS values do."""
    for role, values in recording.signals.items():
        present = values[np.isfinite(values)]
        if role in CURRENTS and not (present.size and present.min() >= 0 and present.mean() > present.std() > 0):
            return None
    return _trend_log("The currents never change sign, and hold no supply frequency.")


def why_nothing_is_steady(recording: Recording, track: Track, steadiness: Steadiness, motor: Motor | None) -> Refusal:
    """Return the refusal for a recording without a steady stretch."""
    if trend := looks_like_a_trend(recording):
        return trend
    currents = [values for role, values in recording.signals.items() if role in CURRENTS]
    missing = float(np.mean(~np.isfinite(sum(recording.signals.values()))))
    tonal = _tonal(track, len(currents))
    frequency_hz = middle(track.frequency_hz[tonal]) if tonal.any() else motor.rated_frequency_hz if motor else 50.0
    if recording.duration_s * frequency_hz < FEWEST_CYCLES + 1:
        return _too_short(recording)
    if missing > 0 and track.time_s.size < recording.duration_s * frequency_hz:
        reason = f"{missing:.1%} of the rows lack a value, and too few cycles in a row are whole."
        return Refusal("unusable", "The recording is broken up by gaps", reason, _RECORD_AGAIN)
    if np.count_nonzero(tonal) < max(3, 0.03 * tonal.size):
        return stopped("The currents hold only noise and offset, with no supply frequency.")
    peak_a = float(steadiness.current_a[tonal].max())
    if motor and peak_a < LEAST_RUNNING_SHARE * motor.rated_current_a:
        return _too_little(peak_a, motor)
    if steadiness.starting.any():
        reason = "The motor was switched on, and the recording ends before the current has settled."
        return Refusal("unsteady", "This is a start", reason, "Record again once the motor is up to speed.")
    return Refusal(
        "unsteady",
        "The motor never runs steadily",
        "The speed or the current changes throughout, as in a start, a stop or a drive's ramp.",
        "Hold the speed for a second or more, and record again. On a vector drive, state that with the nameplate and "
        "record the voltages: ramps are then judged.",
    )


def check_cycle(track: Track, currents: int, motor: Motor | None) -> Steadiness:
    """Return the one frame of an averaged cycle, if it shows a running motor."""
    current_a = middle(np.abs(track.phasors[:currents, 0]))
    if motor and current_a < LEAST_RUNNING_SHARE * motor.rated_current_a:
        swing_a = math.sqrt(middle(track.variance[:currents, 0]))
        if swing_a < LEAST_RUNNING_SHARE * motor.rated_current_a:
            raise _too_little(swing_a, motor)
    if not track.locked[0] or current_a == 0:
        if track.variance[:currents].any() and motor:
            reason = "The rows do not trace one period of a sine wave."
            raise Refusal("unusable", "This is not one cycle", reason, "Read it as a plain waveform.", "kind")
        raise stopped("The rows hold only noise and offset, or are not one period.")
    return Steadiness(np.array([current_a]), track.locked, ~track.locked, [np.array([0])])


def what_was_left_out(track: Track, steadiness: Steadiness, duration_s: float) -> list[str]:
    """Return notes on the parts of a recording that were not judged."""
    notes = []
    if steadiness.starting.any():
        notes.append(f"A start, until {track.time_s[steadiness.starting][-1]:.2f} s, was left out.")
    # The first and last frames lie a cycle from the ends.
    judged_s = sum(
        float((0.5 / track.frequency_hz[frames]).sum() + 2 / track.frequency_hz[frames[0]])
        for frames in steadiness.groups
    )
    if judged_s < 0.85 * duration_s:
        notes.append(f"Only the steady {judged_s:.3g} s of {duration_s:.3g} s was judged.")
    either_side = track.locked[1:] & track.locked[:-1]
    cycles_apart = (track.time_s[1:] - track.time_s[:-1]) * track.frequency_hz[1:]
    if gaps := int(np.count_nonzero(either_side & (cycles_apart > 2.4))):
        notes.append(
            "A gap in the samples was left out." if gaps == 1 else f"{gaps} gaps in the samples were left out."
        )
    return notes


def _too_little(current_a: float, motor: Motor) -> Refusal:
    return stopped(f"The current is {current_a:.3g} A, against a rated {motor.rated_current_a:g} A.")


def _tonal(track: Track, currents: int) -> BoolArray:
    power = (np.abs(track.phasors[:currents]) ** 2).sum(axis=0)
    variance = track.variance[:currents].sum(axis=0)
    return np.asarray((power > 0.6 * variance) & (power < 2 * variance))


def check_frequency(
    recording: Recording,
    frequency_hz: float,
    point: OperatingPoint | None,
    motor: Motor | None,
    known_hz: tuple[float, float] | None,
) -> list[str]:
    """Compare the frequency with the nameplate. Returns notes, or refuses if the sample rate may be wrong.

    `known_hz` is the range of frequencies that the motor is known to run at.
    """
    if motor is None or recording.kind == "cycle" or abs(frequency_hz / motor.rated_frequency_hz - 1) < 0.05:
        return []
    mismatch = f"The currents are at {frequency_hz:.1f} Hz, and the nameplate says {motor.rated_frequency_hz:g} Hz."
    speed = frequency_hz / motor.rated_frequency_hz
    level = math.sqrt(3) * point.v1_v / motor.rated_voltage_v if point and point.v1_v else 1.0
    on_a_drive = level < 0.9 and 0.85 * speed < level < speed + 0.1
    if (
        recording.has_time_base
        or on_a_drive
        or motor.supply in ("vf", "vector")
        or (known_hz and times_outside(frequency_hz, known_hz) < 1.04)
    ):
        return [] if motor.supply in ("vf", "vector") else [f"{mismatch} The motor was taken to be on a drive."]
    raise Refusal(
        "unusable",
        "The frequency contradicts the nameplate",
        f"{mismatch} The file has no time base of its own, so the sample rate may be wrong.",
        f"On the mains, the sample rate would be {recording.sample_rate_hz / speed:.4g} Hz. On a drive, record a time "
        "column or the voltages as well.",
        "rate_hz",
    )


def check_current_size(current_a: float, unbalance: float, motor: Motor | None) -> None:
    """Refuse a balanced current that no running motor of this rating draws."""
    if motor and current_a > 2.5 * motor.rated_current_a and unbalance < 0.25:
        raise Refusal(
            "unsteady",
            "The motor is starting or stalled, or the scale is wrong",
            f"The current is {current_a:.3g} A, against a rated {motor.rated_current_a:g} A.",
            "Record once the motor is up to speed. If it was, check the clamps' ratio and the nameplate.",
            "scale",
        )
