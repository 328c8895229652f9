"""The total harmonic distortion (THD) of each current and voltage."""

from functools import lru_cache

import numpy as np

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.findings.checks import Check
from interturn.core.types import FloatArray
from interturn.methods.checks.running import RECORD_VOLTAGES, CheckMethod, Running, grade, graded

WATCH_PCT = 5.0
ACT_PCT = 8.0
HIGHEST_ORDER = 40
# The fifth and the seventh are most of a supply's distortion.
_LEAST_ORDER = 7
_WINDOW_CYCLES = 12
_FEWEST_CYCLES = 4
# No mains has this much besides its fundamental, and an inverter's pulses have more.
_PULSED_PCT = 30.0
_LIMITS = (
    f"Watch above {WATCH_PCT:g}% of voltage THD, the limit from 1 kV to 69 kV (IEEE 519). "
    f"Act above {ACT_PCT:g}%, the limit up to 1 kV. The currents' THD is not graded."
)
_NEXT_STEP = (
    "Find the source of the harmonics, most often drives or rectifiers on the same bus or a capacitor bank in "
    "resonance, and watch the motor's temperature."
)
_VOLTAGES = ("vab", "vbc", "vca")
_LABELS = {
    "voltage_thd_pct": ("Voltage THD, highest", "%"),
    **{f"{role}_thd_pct": (f"Voltage THD, {role[1:].upper()}", "%") for role in _VOLTAGES},
    "current_thd_pct": ("Current THD, highest", "%"),
    **{f"{role}_thd_pct": (f"Current THD, {role[1:].upper()}", "%") for role in CURRENTS},
    "highest_order": ("Highest harmonic counted", ""),
}


def assess(running: Running) -> Check:
    """Grade the line-to-line voltages, as harmonics common to the three phases do not reach the winding."""
    recording = running.recording
    figures: dict[str, float | None] = dict.fromkeys(_LABELS)
    if recording is None:
        return graded("not_assessed", "There is no waveform to measure it in", figures)
    samples_per_cycle = recording.sample_rate_hz / running.frequency_hz
    cycles = 1 if recording.kind == "cycle" else min(_WINDOW_CYCLES, int(recording.samples / samples_per_cycle))
    samples = recording.samples if recording.kind == "cycle" else round(cycles * samples_per_cycle)
    if cycles < _FEWEST_CYCLES and recording.kind != "cycle":
        return graded("not_assessed", "The record is too short", figures, "Record for a second or more.")
    orders = min(HIGHEST_ORDER, (samples // 2 - 1) // cycles)
    if orders < _LEAST_ORDER:
        next_step = f"Record at {100 * running.frequency_hz:.0f} samples a second or more."
        return graded("not_assessed", "The sampling is too slow to show the harmonics", figures, next_step)

    names, thd_pct, rest_pct = _distortion(recording, samples, cycles, orders)
    figures |= {f"{name}_thd_pct": value for name, value in zip(names, thd_pct, strict=True)}
    figures["highest_order"] = orders
    figures["current_thd_pct"] = current_pct = max(thd_pct[:3])
    found = f"{current_pct:.1f}% THD in the current"
    if len(names) <= 3:
        return graded("not_assessed", f"{found}; the limits are for the voltage", figures, RECORD_VOLTAGES)
    figures["voltage_thd_pct"] = voltage_pct = max(thd_pct[3:])
    if running.on_drive or rest_pct > _PULSED_PCT:
        return graded("not_assessed", f"{found}; the limits for mains do not apply to a drive's output", figures)
    status = grade(voltage_pct, WATCH_PCT, ACT_PCT)
    found = f"{voltage_pct:.1f}% THD in the voltage, {current_pct:.1f}% in the current"
    if orders < HIGHEST_ORDER:
        found += f", up to harmonic {orders}"
    return graded(status, found if status == "ok" else f"Distorted supply: {found}", figures, _NEXT_STEP, _LIMITS)


def _distortion(recording: Recording, samples: int, cycles: int, orders: int) -> tuple[list[str], list[float], float]:
    """Return the signals' names, their THD, and all that is not the fundamental in the last, both in percent."""
    first = (recording.samples - samples) // 2
    rows = np.array([values[first : first + samples] for values in recording.signals.values()])
    names: list[str] = list(recording.signals)
    if len(rows) > 3:
        rows[3:] -= rows[[4, 5, 3]]
        names[3:] = _VOLTAGES
    spectrum = np.fft.rfft(rows if cycles == 1 else rows * _hann(samples))
    power = spectrum.real**2 + spectrum.imag**2
    harmonics = power[:, cycles : orders * cycles + 1 : cycles]
    fundamental = harmonics[:, 0]
    # An open line has no fundamental to compare with.
    thd_pct = 100 * np.sqrt(harmonics[:, 1:].sum(axis=1) / np.maximum(fundamental, 1e-300))
    thd_pct[:3] *= fundamental[:3] > 0.01 * fundamental[:3].max()
    # The window spreads a line over three bins, which together hold one and a half times the middle one's power.
    rest = power[-1, cycles + 1 :].sum() if cycles == 1 else power[-1, cycles + 2 :].sum() / 1.5
    return names, thd_pct.tolist(), 100 * float(rest / max(fundamental[-1], 1e-300)) ** 0.5


@lru_cache(maxsize=8)
def _hann(samples: int) -> FloatArray:
    return np.hanning(samples + 1)[:-1]


METHOD = CheckMethod("Distortion", assess, "voltage_thd_pct", _LABELS, of_supply=True)
