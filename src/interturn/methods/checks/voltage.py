"""The voltage and the frequency against the rating. On a drive, the voltage that the speed calls for."""

from interturn.core.findings.checks import Check
from interturn.core.support.quantities import number
from interturn.methods.checks.running import (
    GIVE_NAMEPLATE,
    RECORD_VOLTAGES,
    CheckMethod,
    Figures,
    Running,
    grade,
    graded,
)

WATCH_PCT = 5.0
ACT_PCT = 10.0
_FREQUENCY_WATCH_PCT = 2.0
_FREQUENCY_ACT_PCT = (-5.0, 3.0)
# Below this share of the rated frequency, a drive adds voltage to make up for the winding's resistance.
_BOOSTED_BELOW = 0.5
_LIMITS = (
    f"Watch beyond ±{WATCH_PCT:g}% of rated voltage or ±{_FREQUENCY_WATCH_PCT:g}% of rated frequency (IEC 60034-1, "
    f"zone A). Act beyond ±{ACT_PCT:g}% of the voltage, or −5% to +3% of the frequency (zone B)."
)
_DRIVE_LIMITS = f"Watch beyond ±{ACT_PCT:g}% of the rated volts per hertz (IEC 60034-1, zone B, scaled to the speed)."
_LOW = (
    "Find where the voltage is lost: compare the switchboard with the motor's terminals, and check the transformer's "
    "tap and the star or delta links. Until then keep the load down, as a low voltage raises the current."
)
_HIGH = (
    "Check the transformer's tap, and that the star or delta links suit this supply. A high voltage heats the iron "
    "even at light load."
)
_FREQUENCY = "Check the generator's governor. If a drive feeds this motor, state that with the nameplate."
_DRIVE = "Check the motor's data and the voltage curve in the drive's settings."
_GIVE_RATIO = "Give the ratio of the probes or voltage transformers as the scale."
_SETTLE = (
    "Measure the voltage between lines at the motor. If it differs, give the probes' ratio as the scale, and name each "
    "channel as the phase or line voltage that it is. If it is the same, check the nameplate, the star or delta links "
    "and the supply."
)
_LABELS = {
    "vab_v": ("Voltage, AB", "V"),
    "vbc_v": ("Voltage, BC", "V"),
    "vca_v": ("Voltage, CA", "V"),
    "voltage_pct": ("Voltage, of rated", "%"),
    "volts_per_hertz_pct": ("Volts per hertz, of rated", "%"),
    "frequency_hz": ("Frequency", "Hz"),
}


def assess(running: Running) -> Check:
    """Grade the mean line-to-line voltage."""
    figures: dict[str, float | None] = dict.fromkeys(_LABELS)
    figures["frequency_hz"] = running.frequency_hz if running.frequency_measured else None
    if running.point and (read_v := running.point.read_voltage_v):
        found = f"The voltages read {number(read_v)} V between lines, which does not fit the nameplate"
        return graded("not_assessed", found, figures, _GIVE_RATIO if running.voltages_v else _SETTLE)
    figures |= zip(("vab_v", "vbc_v", "vca_v"), running.voltages_v, strict=False)
    if not running.voltages_v:
        return graded("not_assessed", "No usable voltages were measured", figures, RECORD_VOLTAGES)
    voltage_v = sum(running.voltages_v) / 3
    if running.motor is None:
        return graded("not_assessed", f"{number(voltage_v)} V, with no rating to compare", figures, GIVE_NAMEPLATE)
    figures["voltage_pct"] = voltage_pct = 100 * voltage_v / running.motor.rated_voltage_v
    if running.on_drive:
        figures["volts_per_hertz_pct"] = voltage_pct / running.speed_share
        return _on_drive(running, voltage_pct, figures)

    found = f"{voltage_pct:.0f}% of rated voltage ({number(voltage_v)} V)"
    status = grade(abs(voltage_pct - 100), WATCH_PCT, ACT_PCT)
    off_pct = 100 * (running.speed_share - 1)
    if status != "act" and abs(off_pct) > _FREQUENCY_WATCH_PCT:
        status = "watch" if _FREQUENCY_ACT_PCT[0] <= off_pct <= _FREQUENCY_ACT_PCT[1] else "act"
        return graded(status, f"Off frequency: {running.frequency_hz:.1f} Hz, at {found}", figures, _FREQUENCY, _LIMITS)
    name, next_step = ("Low voltage: ", _LOW) if voltage_pct < 100 else ("High voltage: ", _HIGH)
    return graded(status, found if status == "ok" else name + found, figures, next_step, _LIMITS)


def _on_drive(running: Running, voltage_pct: float, figures: Figures) -> Check:
    """A drive lowers the voltage on purpose at light load, so a low one counts only if the current is high."""
    assert running.motor is not None
    due_pct = voltage_pct / min(1.0, running.speed_share)
    found = f"{due_pct:.0f}% of the voltage due at {running.frequency_hz:.1f} Hz"
    if abs(due_pct - 100) <= ACT_PCT:
        return graded("ok", found, figures, limits=_DRIVE_LIMITS)
    if due_pct > 100 and (running.speed_share >= _BOOSTED_BELOW or voltage_pct > 100):
        return graded("watch", f"High voltage: {found}", figures, _DRIVE, _DRIVE_LIMITS)
    if due_pct < 100 and running.current_a > running.motor.rated_current_a and not running.current_controlled:
        return graded("watch", f"Low voltage: {found}", figures, _DRIVE, _DRIVE_LIMITS)
    return graded("not_assessed", f"{found}, which a drive may set on purpose", figures)


METHOD = CheckMethod("Voltage", assess, "voltage_pct", _LABELS, of_supply=True)
