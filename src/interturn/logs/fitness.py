"""Say why a log cannot be judged: it has no running motor, or what it meters is not one motor."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from interturn.core.data.readings import MeterLog, Readings
from interturn.core.errors import InputError
from interturn.core.findings.results import Condition
from interturn.core.machine.motor import Motor
from interturn.core.support.quantities import amperes
from interturn.logs.preparation import Prepared, prepare
from interturn.logs.screening import Status, off_the_nameplate

# No motor runs for long at this many times its rated current.
_MOST_OF_RATED = 1.5
# The best cage motors reach 0.93. A diode rectifier's fundamental is above 0.95, and its distortion above 25%.
_HIGHEST_POWER_FACTOR = 0.95
_MOST_DISTORTION_PCT = 20.0
# Other loads show as jumps of I2 that the supply does not explain, again and again and in every direction.
_JUMP_SIGMAS, _JUMP_OF_CURRENT = 5.0, 0.012
_FEWEST_JUMPS, _MOST_ALIGNMENT = 6, 0.7
_MOST_SCATTER_OF_CURRENT = 0.02
_FEWEST_DEAD = 3
# A motor's I2 lags V2 within about 15° of what its nameplate predicts, and a rectifier's lags less.
_MOST_LEAD_RAD = math.radians(17)
_FEWEST_UNJUDGED, _MOST_UNJUDGED_SHARE = 10, 0.1
_OWN_METER = "Use a meter on this motor's own cable, beyond any drive, capacitors and other loads."


class Unfit(NamedTuple):
    condition: Condition
    headline: str
    reason: str
    next_step: str


_NO_SPELLS = {
    Status.MISSING: Unfit(
        "unusable", "The log has no complete readings", "No row has all three currents.", "Export it again."
    ),
    Status.STOPPED: Unfit(
        "stopped",
        "The motor was not running",
        "The currents stay below a tenth of the rated current.",
        "Export a time in which it ran. If it did run, give the ratio of the current transformers as the scale.",
    ),
    Status.UNSTEADY: Unfit(
        "unsteady",
        "The log has no steady readings",
        "The current jumps from each reading to the next, or is several times the rated current.",
        "Check the nameplate and the scale, or log more often.",
    ),
    Status.STUCK: Unfit(
        "sensor_fault",
        "The log's currents are stuck",
        "They keep the same value for far longer than live ones do.",
        "Check the meter and its link to the historian.",
    ),
    Status.ONE_LINE_DEAD: Unfit(
        "sensor_fault",
        "One line shows little or no current",
        "Either that line is open or its current transformer is dead, and RMS values cannot tell which.",
        "If it still reads so, clamp the three lines now: an open line overheats a running motor within minutes.",
    ),
}


def why_unfit(prepared: Prepared, motor: Motor | None) -> Unfit | None:
    """Return why none of the log can be judged, if that is so."""
    if not len(prepared.spells):
        counts = np.bincount(prepared.status, minlength=len(Status))
        running = max((Status.ONE_LINE_DEAD, Status.STUCK, Status.UNSTEADY), key=lambda code: counts[code])
        return _NO_SPELLS[next(code for code in (running, Status.STOPPED, Status.MISSING) if counts[code])]
    line_v = prepared.usable.voltages_v[:, 0]
    if motor and off_the_nameplate(line_v, motor).mean() > 0.5:
        return Unfit(
            "unusable",
            "The voltages do not fit the nameplate",
            f"They are about {np.nanmedian(line_v):,.0f} V, and the motor is rated for {motor.rated_voltage_v:,.0f} V.",
            "Give the ratio of the voltage transformers as the scale. If the motor is on a drive, state its supply.",
        )
    if reason := _drive_input(prepared, motor):
        reason += " A rectifier's currents show nothing of the motor behind it."
        return Unfit("unusable", "This looks like a drive's input, not a motor's own current", reason, _OWN_METER)
    if reason := _feeder(prepared, motor):
        return Unfit("unusable", "This looks like a feeder, not one motor", reason, _OWN_METER)
    return None


def motors_readings(log: MeterLog, motor: Motor | None) -> Readings:
    """Return a log's readings as a live meter should send them. Raises InputError if they are not one motor's."""
    prepared = prepare(log, motor)
    if len(prepared.spells) and (unfit := why_unfit(prepared, motor)):
        raise InputError(f"{unfit.headline}. {unfit.reason} {unfit.next_step}")
    return prepared.readings


def dead_at_the_end(prepared: Prepared) -> Unfit | None:
    """A log whose last readings of a running motor lack a line's current vouches for nothing."""
    newest = prepared.status[np.isin(prepared.status, (Status.USABLE, Status.ONE_LINE_DEAD))][-_FEWEST_DEAD:]
    return _NO_SPELLS[Status.ONE_LINE_DEAD] if (newest == Status.ONE_LINE_DEAD).all() else None


def why_not_healthy(prepared: Prepared, motor: Motor | None) -> Unfit | None:
    """Return a doubt that is too weak to hide a finding, but enough to withhold `healthy`."""
    later = prepared.status[prepared.log.readings.time_s > prepared.spells.end_s[-1]]
    unjudged = int(np.isin(later, (Status.STUCK, Status.NO_VOLTAGES)).sum())
    if unjudged >= max(_FEWEST_UNJUDGED, _MOST_UNJUDGED_SHARE * len(prepared.usable)):
        return Unfit(
            "sensor_fault",
            "The end of the log cannot be judged",
            f"Its last {unjudged:,} readings of the running motor have a stuck current, or stuck or missing voltages. "
            "Those before them showed no short.",
            "Check the meter and its link to the historian.",
        )
    gain = prepared.response.gain(prepared.reversed_rotation)
    if gain is None or motor is None or prepared.spells.has_power_factor.mean() >= 0.5:
        return None
    if abs(gain.value) * (cmath.phase(gain.value) - _MOST_LEAD_RAD) > 2 * gain.error:
        return Unfit(
            "unusable",
            "This may be a drive's input, not a motor's own current",
            "The currents follow the supply's unbalance with less lag than this motor's should, as a rectifier's do. "
            "Capacitors on the same meter, or the wrong nameplate, would look the same.",
            f"Export the power factor too. {_OWN_METER}",
        )
    return None


def _drive_input(prepared: Prepared, motor: Motor | None) -> str | None:
    distortion_pct = prepared.log.current_thd_pct or 0
    if distortion_pct > _MOST_DISTORTION_PCT:
        return f"The current's distortion is {distortion_pct:.0f}%, where a motor's is a few percent."
    gain = prepared.response.gain(prepared.reversed_rotation)
    on_drive = motor is not None and motor.supply in ("vf", "vector")
    if on_drive and gain and np.ptp(np.quantile(prepared.spells.v1_v, [0.05, 0.95])) < 0.08 * prepared.spells.v1_v[0]:
        return "The motor is on a drive, but this voltage stays level and its unbalance wanders, as the mains' does."
    factors = np.abs(prepared.usable.power_factor)
    factors = factors[(factors > 0) & (factors <= 1)]
    may_be_unity = motor is not None and (motor.machine in ("pm", "synchronous") or motor.rated_slip < 0.001)
    # Capacitors at the motor raise the power factor too, but leave I2 following V2 as before.
    follows = gain is not None and abs(gain.value - 1) + 2 * gain.error < 0.4 and not on_drive
    if factors.size and np.median(factors) >= _HIGHEST_POWER_FACTOR and not (may_be_unity or follows):
        return (
            f"The power factor is {np.median(factors):.2f}, which a cage motor never reaches alone. "
            "Capacitors or other loads on the same meter would raise it too."
        )
    return None


def _feeder(prepared: Prepared, motor: Motor | None) -> str | None:
    spells = prepared.spells
    usual_a = float(np.median(np.abs(spells.i1_a)))
    if motor and usual_a > _MOST_OF_RATED * motor.rated_current_a:
        return (
            f"It usually carries {amperes(usual_a)}, and the motor is rated for {amperes(motor.rated_current_a)}. "
            "The wrong nameplate or scale would look the same."
        )
    if not prepared.has_voltages:
        return None
    gain = prepared.response.gain(prepared.reversed_rotation)
    if gain and not gain.fits_one_motor:
        return (
            "A motor's current unbalance follows that of its supply closely, and these currents do not. "
            "Voltages from another bus, under the wrong names or read at other times would look the same."
        )
    if np.median(spells.scatter_a) > _MOST_SCATTER_OF_CURRENT * usual_a or _jumps_every_way(prepared, usual_a):
        return (
            "The currents' unbalance keeps changing by itself, as when single-phase loads switch, and the voltages "
            "do not explain it. Columns read at very different instants would look the same."
        )
    return None


def _jumps_every_way(prepared: Prepared, usual_a: float) -> bool:
    """A short that comes and goes jumps back and forth along one line."""
    spells = prepared.spells
    if len(spells) < _FEWEST_JUMPS:
        return False
    # A jump in the middle of a spell is spread over two, so each is compared with the second before it.
    supply_a, change_a = (values[2::2] - values[:-2:2] for values in (spells.admittance_s * spells.v2_v, spells.i2_a))
    load_a = np.abs(spells.i1_a[2::2] - spells.i1_a[:-2:2])
    noise_a = np.median(np.hypot(spells.noise_a, np.abs(spells.admittance_s) * spells.noise_v))
    least_a = max(_JUMP_SIGMAS * noise_a, _JUMP_OF_CURRENT * usual_a) + 0.5 * np.abs(supply_a) + 0.05 * load_a
    jumps_a = (change_a - supply_a)[np.abs(change_a - supply_a) > least_a]
    often = jumps_a.size >= max(_FEWEST_JUMPS, change_a.size / 200)
    return often and bool(abs(np.mean((jumps_a / np.abs(jumps_a)) ** 2)) < _MOST_ALIGNMENT)
