"""Broken bars, from the sidebands at twice the slip frequency on either side of the fundamental."""

import math

import numpy as np

from interturn.core.findings.checks import Check, RotorSpectrum, Status
from interturn.features.machines import may_control_current
from interturn.methods.checks.running import GIVE_NAMEPLATE, CheckMethod, Figures, Running, grade, graded
from interturn.methods.checks.sidebands import FEWEST_BEATS, Line, Sidebands, find_sidebands
from interturn.methods.checks.slip import IDLE_ERROR, Slip, rated_slip_hz, slip_from_load, slip_from_shaft

WATCH_DB = -48.0
ACT_DB = -42.0
_FLOOR_DB = -120.0
_SHORTEST_S = 1.5
_FEWEST_CYCLES = 24
_SHORTEST_TO_PASS_S = 3.0
# Shares of rated torque. One broken bar's sidebands fall by 3 dB from full to half load, and by 14 dB at none.
_LIGHTEST = 0.3
_LIGHTEST_TO_PASS = 0.4
_LEAST_RATED_SLIP = 0.001
_STEADY_CURRENT = 0.15
_STEADY_FREQUENCY = 0.005
# Twice the slip frequency of any loaded cage motor, for when there is no nameplate.
_ANY_OFFSET_HZ = (0.3, 8.0)
_LIMITS = (
    f"Watch when a sideband is less than {-WATCH_DB:g} dB below the fundamental, and act at {-ACT_DB:g} dB. "
    "No standard sets these: they are the customary grades of motor current signature analysis."
)
_LOAD_IT = "Record for 10 s or more at half load or more."
_MEASURE_LOAD = "Record for 10 s or more at half load or more, and with the voltages, which show the load."
_STEADY_IT = "Record for 10 s or more while the load and the speed are steady."
_NEXT_STEPS = {
    "watch": "Record the rotor again in a month at the same load, and avoid needless starts. If the sidebands grow, "
    "have the cage inspected.",
    "act": "Plan to inspect the rotor's bars and end rings at the next stop, and avoid starts until then: each one "
    "strains the neighbouring bars. A vibration test or a single-phase rotor test will confirm it.",
}
_CONFIRM = "Record again with the voltages, which tell a broken bar from a pulsating load."
_LABELS = {
    "sideband_db": ("Sideband, against the fundamental", "dB"),
    "sideband_hz": ("Sideband's distance from it", "Hz"),
    "speed_rpm": ("Speed", "rpm"),
    "speed_error_rpm": ("Speed, could be off by", "rpm"),
    "slip_pct": ("Slip", "%"),
    "pulsation_db": ("Pulsation of the load or supply", "dB"),
    "pulsation_hz": ("Pulsation's frequency", "Hz"),
}


def assess(running: Running) -> Check:
    """Flag a clear pair of sidebands. Pass the rotor only if the record would have shown them."""
    figures: dict[str, float | None] = dict.fromkeys(_LABELS)
    if refusal := _unusable(running):
        return graded("not_assessed", refusal[0], figures, refusal[1])
    if running.motor is None:
        found = find_sidebands(running, _ANY_OFFSET_HZ, _ANY_OFFSET_HZ)
        if found.bars and _db(found.bars[0].level) > WATCH_DB:
            return _flag(running, found.bars[0], figures, at_slip=False)
        return graded("not_assessed", "The slip is unknown without a nameplate", figures, GIVE_NAMEPLATE)

    rough = slip_from_load(running)
    if running.load_share(-IDLE_ERROR) < _LIGHTEST * running.speed_share:
        return graded("not_assessed", "The load is too light to show a broken bar", _speed(running, rough), _LOAD_IT)
    shaft = slip_from_shaft(running, rough)
    slip = shaft or rough
    expected_hz = (2 * slip.lowest_hz - 0.5 / running.swing.duration_s, 2 * slip.highest_hz)
    # Without the power, a slower line may be the one sign that the load is light.
    slowest_hz = 0.0 if running.power_va is None else min(2 * rough.lowest_hz, expected_hz[0])
    searched_hz = (slowest_hz, max(2 * rough.highest_hz, expected_hz[1]))
    found = find_sidebands(running, searched_hz, expected_hz)
    at_slip = [line for line in found.bars if expected_hz[0] <= line.offset_hz <= expected_hz[1]]
    # With voltages a line has shown itself to be the rotor's, and it outweighs a shaft line that disagrees.
    line = next(iter(found.bars if running.voltages_v else at_slip), None)
    figures = _speed(running, slip)
    if found.pulsation and _db(found.pulsation.level) > WATCH_DB:
        figures |= {"pulsation_db": _db(found.pulsation.level), "pulsation_hz": found.pulsation.offset_hz}
    if line and _db(line.level) > WATCH_DB and (running.voltages_v or not _wanders(running)):
        confirmed = shaft is not None and line in at_slip
        if not confirmed:
            error_hz = 0.25 / running.swing.duration_s
            from_line = Slip(*(line.offset_hz / 2 + step for step in (0, -error_hz, error_hz)))
            figures |= {name: value for name, value in _speed(running, from_line).items() if value is not None}
        return _flag(running, line, figures, at_slip=confirmed)
    if doubt := _doubt(running, slip, shaft is not None, found):
        return graded("not_assessed", doubt[0], figures, doubt[1])
    figures |= {"sideband_db": _db(found.highest), "sideband_hz": at_slip[0].offset_hz if at_slip else None}
    summary = f"No broken bar: sidebands {-_db(found.highest):.0f} dB or more below the fundamental"
    summary += f", at {'' if shaft else 'about '}{figures['speed_rpm']:.0f} rpm"
    if (pulsation_db := figures["pulsation_db"]) is not None:
        summary += (
            f". The stronger lines, {-pulsation_db:.0f} dB below it and {figures['pulsation_hz']:.2f} Hz from it, "
            "come from a load or supply that pulsates"
        )
    return graded("ok", summary, figures, limits=_LIMITS)


def spectrum(running: Running, check: Check) -> RotorSpectrum | None:
    """Return the spectrum around the fundamental, if the check looked at it."""
    if _unusable(running):
        return None
    swing, found_hz = running.swing, check.figures["sideband_hz"]
    searched_hz = _ANY_OFFSET_HZ
    if running.motor:
        rough = slip_from_load(running)
        searched_hz = (2 * rough.lowest_hz, 2 * rough.highest_hz)
    shown = swing.offset_hz <= max(2.0, 1.6 * searched_hz[1], 1.6 * (found_hz or 0))
    offset_hz, (lower, upper) = swing.offset_hz[shown], (side[shown] for side in swing.sidebands)
    level_db = 20 * np.log10(np.maximum(np.r_[lower[:0:-1], upper], 10 ** (_FLOOR_DB / 20)))
    return RotorSpectrum(running.frequency_hz, np.r_[-offset_hz[:0:-1], offset_hz], level_db, searched_hz, found_hz)


def _unusable(running: Running) -> tuple[str, str] | None:
    """Return why the record need not be searched, and the one that would do."""
    motor, recording = running.motor, running.recording
    if motor and motor.machine in ("pm", "synchronous"):
        return "This machine has no cage that carries its load", ""
    if motor and motor.rated_slip < _LEAST_RATED_SLIP:
        return "The nameplate's speed shows no slip", "If this is a cage motor, give its speed at full load."
    if recording is None or recording.kind == "cycle":
        return "It needs some seconds of waveform", _LOAD_IT
    if motor is None and not running.voltages_v:
        return "The slip is unknown without a nameplate", GIVE_NAMEPLATE
    if recording.duration_s < max(_SHORTEST_S, _FEWEST_CYCLES / running.frequency_hz):
        return f"The steady {recording.duration_s:.2g} s is too short to show a broken bar", _LOAD_IT
    if running.power_va is not None and running.power_va.real < 0:
        return "The machine is generating, or its clamps face the other way", ""
    return None


def _doubt(running: Running, slip: Slip, from_shaft: bool, found: Sidebands) -> tuple[str, str] | None:
    """Return why a broken bar could have gone unseen, and the record that would do."""
    if _wanders(running):
        return "The speed wanders, which smears a broken bar's sidebands", _STEADY_IT
    if _may_be_light(running, slip, from_shaft, found):
        if running.power_va is None:
            return "The load may be too light to rule out a broken bar", _MEASURE_LOAD
        return "The load is too light to rule out a broken bar", _LOAD_IT
    slowest_hz = 2 * max(slip.lowest_hz, 0.5 * slip.likeliest_hz)
    needed_s = max(_SHORTEST_TO_PASS_S, FEWEST_BEATS / slowest_hz)
    if (duration_s := running.swing.duration_s) < needed_s:
        summary = f"The steady {duration_s:.2g} s is too short to rule out a broken bar at this slip"
        return summary, f"Record for {max(10, 5 * math.ceil(needed_s / 4))} s or more at this load."
    if 2 * slip.highest_hz > running.swing.offset_hz[-1]:
        return "The speed is too low to rule out a broken bar", "Record at half speed or more."
    if running.current_controlled:
        return "The drive's control of the current can hide a broken bar", "Record on the mains, or under V/f control."
    if may_control_current(running.motor, running.frequency_hz):
        summary = "A drive that controls the current could hide a broken bar"
        return summary, "If the supply is mains or a V/f drive, state that with the nameplate."
    if _db(found.clutter) > ACT_DB - 1 or _db(found.highest) > (WATCH_DB if running.voltages_v else ACT_DB - 3):
        if found.pulsation and _db(found.pulsation.level) > WATCH_DB:
            summary = (
                f"The load or supply pulsates at {found.pulsation.offset_hz:.2g} Hz, which could hide a broken bar"
            )
            return summary, "Record again at another load, which moves the rotor's sidebands clear of it."
        return "The current is too restless or noisy to rule out a broken bar", _STEADY_IT
    return None


def _may_be_light(running: Running, slip: Slip, from_shaft: bool, found: Sidebands) -> bool:
    """The power tells the load best, then the slip. The current alone tells it poorly, and one current worst."""
    if running.power_va is not None:
        return running.load_share() < _LIGHTEST_TO_PASS * running.speed_share
    if from_shaft and slip.likeliest_hz < _LIGHTEST_TO_PASS * rated_slip_hz(running):
        return True
    if from_shaft and slip.lowest_hz > 0:
        return False
    if any(line.offset_hz < 2 * _LIGHTEST_TO_PASS * rated_slip_hz(running) for line in found.bars):
        return True
    if running.point is None:
        return running.load_share(IDLE_ERROR) < _LIGHTEST_TO_PASS * running.speed_share
    return running.load_share(IDLE_ERROR / 2) < _LIGHTEST * running.speed_share


def _wanders(running: Running) -> bool:
    return running.swing.current_range > _STEADY_CURRENT or running.swing.frequency_range > _STEADY_FREQUENCY


def _flag(running: Running, line: Line, figures: Figures, *, at_slip: bool) -> Check:
    """`at_slip` says that the shaft's own lines put twice the slip frequency just there."""
    level_db = _db(line.level)
    status: Status = grade(level_db, WATCH_DB, ACT_DB)
    found = f"sidebands {-level_db:.0f} dB below the fundamental, {line.offset_hz:.2f} Hz from it"
    figures = {**figures, "sideband_db": level_db, "sideband_hz": line.offset_hz}
    if running.voltages_v:
        name = "One or more broken rotor bars" if status == "act" else "A rotor bar may be cracked"
        return graded(status, f"{name}: {found}", figures, _NEXT_STEPS[status], _LIMITS)
    summary = f"Broken rotor bars or a pulsating load, which only voltages tell apart: {found}"
    status = status if at_slip else "watch"
    return graded(status, summary, figures, f"{_CONFIRM} {_NEXT_STEPS[status] if at_slip else ''}".strip(), _LIMITS)


def _speed(running: Running, slip: Slip) -> dict[str, float | None]:
    assert running.motor is not None
    rpm_per_hz = 60 / running.motor.pole_pairs
    return dict.fromkeys(_LABELS) | {
        "speed_rpm": rpm_per_hz * (running.frequency_hz - slip.likeliest_hz),
        "speed_error_rpm": rpm_per_hz * max(slip.highest_hz - slip.likeliest_hz, slip.likeliest_hz - slip.lowest_hz),
        "slip_pct": 100 * slip.likeliest_hz / running.frequency_hz,
    }


def _db(share: float) -> float:
    return max(_FLOOR_DB, 20 * math.log10(share)) if share > 0 else _FLOOR_DB


METHOD = CheckMethod("Rotor", assess, "sideband_db", _LABELS)
