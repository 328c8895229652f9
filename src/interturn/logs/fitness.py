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
from interturn.logs.response import Gain
from interturn.logs.screening import Status, off_the_nameplate
from interturn.logs.spells import MeterState
from interturn.logs.traits import Traits

# A diode rectifier's distortion is above 25%.
_MOST_DISTORTION_PCT = 20.0
_FEWEST_DEAD = 3
# A motor's I2 lags V2 within about 15° of what its nameplate predicts, and a rectifier's lags less.
_MOST_LEAD_RAD = math.radians(17)
# Past this lead, changes of the load must have shown a motor.
_USUAL_LEAD_RAD = math.radians(8)
_LOG_ODDS_OF_A_MOTOR, _LOG_ODDS_OF_A_RECTIFIER = 3.0, -8.0
_FEWEST_UNJUDGED, _MOST_UNJUDGED_SHARE = 10, 0.1
_OWN_METER = "Use a meter on this motor's own cable, beyond any drive, capacitors and other loads."


class Unfit(NamedTuple):
    condition: Condition
    headline: str
    reason: str
    next_step: str


_LAGS_TOO_LITTLE = Unfit(
    "unusable",
    "This may be a drive's input, not a motor's own current",
    "The currents follow the supply's unbalance with less lag than this motor's should, as a rectifier's do. "
    "Capacitors on the same meter, or the wrong nameplate, would look the same.",
    f"Export the power factor too. {_OWN_METER}",
)
_NOT_SHOWN = _LAGS_TOO_LITTLE._replace(
    next_step=f'Export the power factor too, or state supply = "mains" if the motor has no drive. {_OWN_METER}'
)
_FOLLOWS_THE_LOAD = _NOT_SHOWN._replace(
    reason="As the load moves, the currents follow the supply's unbalance as a rectifier's do, and not as a motor's. "
    "Capacitors on the same meter would look the same."
)
_FLICKERS = Unfit(
    "unusable",
    "An unbalance comes and goes from reading to reading",
    "It always lies the same way, and the voltages do not explain it. A short that comes and goes would look so. "
    "So would a single-phase load on the same meter, or a loose lead.",
    f"Record the waveforms of the currents and voltages. {_OWN_METER}",
)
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
    return why_not_one_motor(prepared.state, motor, prepared.log.current_thd_pct or 0)


def why_not_one_motor(state: MeterState, motor: Motor | None, distortion_pct: float = 0) -> Unfit | None:
    """Return what shows, in all the readings so far, that they are of a drive's input or of a feeder."""
    gain = state.gain
    if reason := _drive_input(state.traits, gain, motor, distortion_pct):
        reason += " A rectifier's currents show nothing of the motor behind it."
        return Unfit("unusable", "This looks like a drive's input, not a motor's own current", reason, _OWN_METER)
    if reason := _feeder(state.traits, gain, motor):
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
    return why_maybe_no_motor(prepared.state, motor)


def why_maybe_no_motor(state: MeterState, motor: Motor | None) -> Unfit | None:
    """Return why the readings may be a feeder's or, with no power factor, a drive's. That withholds only `healthy`."""
    if state.traits.flickers:
        return _FLICKERS
    if state.traits.has_power_factor:
        return None
    gain = state.gain if motor else None

    def leads_by(angle_rad: float) -> bool:
        return gain is not None and abs(gain.value) * (cmath.phase(gain.value) - angle_rad) > 2 * gain.error

    if leads_by(_MOST_LEAD_RAD):
        return _LAGS_TOO_LITTLE
    # Only a cage motor's power factor is known to move with its load.
    if motor and (motor.supply == "mains" or _may_be_unity(motor)):
        return None
    log_odds = state.response.log_odds_of_motor(bool(state.reversed_rotation))
    if log_odds < _LOG_ODDS_OF_A_RECTIFIER:
        return _FOLLOWS_THE_LOAD
    return _NOT_SHOWN if log_odds < _LOG_ODDS_OF_A_MOTOR and leads_by(_USUAL_LEAD_RAD) else None


def _may_be_unity(motor: Motor | None) -> bool:
    return motor is not None and (motor.machine in ("pm", "synchronous") or motor.rated_slip < 0.001)


def _drive_input(traits: Traits, gain: Gain | None, motor: Motor | None, distortion_pct: float) -> str | None:
    if distortion_pct > _MOST_DISTORTION_PCT:
        return f"The current's distortion is {distortion_pct:.0f}%, where a motor's is a few percent."
    on_drive = motor is not None and motor.supply in ("vf", "vector")
    if on_drive and gain and traits.voltage_is_level:
        return "The motor is on a drive, but this voltage stays level and its unbalance wanders, as the mains' does."
    # Capacitors at the motor raise the power factor too, but leave I2 following V2 as before.
    follows = gain is not None and abs(gain.value - 1) + 2 * gain.error < 0.4 and not on_drive
    if traits.is_near_unity and not (_may_be_unity(motor) or follows):
        return (
            f"The power factor is {traits.power_factor_sum / traits.with_power_factor:.2f} on average, which a cage "
            "motor never reaches alone. Capacitors or other loads on the same meter would raise it too."
        )
    return None


def _feeder(traits: Traits, gain: Gain | None, motor: Motor | None) -> str | None:
    if motor and traits.is_overloaded:
        return (
            f"It carries {amperes(traits.current_sum_a / traits.spells)} on average, and the motor is rated for "
            f"{amperes(motor.rated_current_a)}. The wrong nameplate or scale would look the same."
        )
    if gain and not gain.fits_one_motor:
        return (
            "A motor's current unbalance follows that of its supply closely, and these currents do not. "
            "Voltages from another bus, under the wrong names or read at other times would look the same."
        )
    if traits.is_restless:
        return (
            "The currents' unbalance keeps changing by itself, as when single-phase loads switch, and the voltages "
            "do not explain it. Columns read at very different instants would look the same."
        )
    return None
