"""From a whole log to its spells, settling what only the whole can: which voltages to trust, and the rotation."""

from dataclasses import dataclass, replace

import numpy as np

from interturn.core.data.readings import MeterLog, Readings
from interturn.core.findings.baseline import Baseline
from interturn.core.machine.motor import Motor
from interturn.core.types import IntArray
from interturn.logs.screening import Memory, Status, screen
from interturn.logs.spells import MeterState, Spells, measure_spells, spell_rows, without_voltages

_LINE_VOLTAGES_V = (208, 380, 400, 415, 440, 460, 480, 500, 575, 600, 690, 3300, 4160, 6000, 6600, 11_000, 13_800)
_FEWEST_TO_SHOW_LIFE = 20
_LEAST_SHARE_WITH_VOLTAGES = 0.3
_SET_ASIDE = {
    Status.MISSING: "lacked a current",
    Status.STOPPED: "were of a stopped motor",
    Status.UNSTEADY: "fell in a start or a jump of the load",
    Status.STUCK: "had a stuck current",
    Status.ONE_LINE_DEAD: "had currents that no running motor draws, such as one at zero",
    Status.NO_VOLTAGES: "had stuck or missing voltages",
}


@dataclass(frozen=True, eq=False)
class Prepared:
    log: MeterLog
    readings: Readings
    """All of the log's, in volts, and without any voltages from phase to neutral."""
    status: IntArray
    """Of each reading in the log."""
    usable: Readings
    spells: Spells
    state: MeterState
    """As a live meter would have it after these readings."""
    notes: tuple[str, ...]

    @property
    def has_voltages(self) -> bool:
        return bool(np.isfinite(self.spells.v1_v).any())

    @property
    def reversed_rotation(self) -> bool:
        return bool(self.spells.reversed_rotation.any())

    def single_readings(self, start_s: float, end_s: float, motor: Motor | None) -> Spells:
        """Return each usable reading between two times as a spell of its own."""
        places = np.flatnonzero((self.usable.time_s >= start_s) & (self.usable.time_s <= end_s))
        rows = np.column_stack([places, np.full_like(places, -1)])
        return measure_spells(self.usable, rows, motor, MeterState(), reversed_rotation=self.reversed_rotation)[0]


def prepare(log: MeterLog, motor: Motor | None, baseline: Baseline | None = None) -> Prepared:
    """Screen and measure a log. A baseline's rotation stands unless the log clearly shows the other."""
    readings, notes = _in_volts(log.readings, motor)
    if not log.phase_named_voltages:
        return _measured(log, readings, motor, baseline, notes)
    if _are_between_lines(readings, motor):
        note = "The voltages are named as phase to neutral, but their size shows that they are between the lines."
        prepared = _measured(log, readings, motor, baseline, [*notes, note])
        gain = prepared.state.gain
        if gain is None or gain.fits_one_motor:
            return prepared
    notes.append(
        "The voltages are not used: those from phase to neutral do not show the unbalance that a motor feels. "
        "Export the voltages between the lines for a much finer limit."
    )
    return _measured(log, without_voltages(readings, np.ones(len(readings), dtype=bool)), motor, baseline, notes)


def _measured(
    log: MeterLog, readings: Readings, motor: Motor | None, baseline: Baseline | None, notes: list[str]
) -> Prepared:
    status, has_voltages, _ = screen(readings, motor, Memory())
    running = status == Status.USABLE
    live_v = readings.voltages_v[running & has_voltages]
    never_move = len(live_v) >= _FEWEST_TO_SHOW_LIFE and not np.ptp(live_v, axis=0).any()
    with_voltages = len(live_v) > _LEAST_SHARE_WITH_VOLTAGES * running.sum() and not never_move
    if with_voltages:
        status[running & ~has_voltages] = Status.NO_VOLTAGES
    elif running.any() and np.isfinite(readings.voltages_v).any():
        notes.append("The voltages are not used, because they are stuck or missing in most of the log.")
    kept = status == Status.USABLE
    usable = without_voltages(readings, ~(has_voltages & with_voltages))[kept]
    rows, _ = spell_rows(usable, np.cumsum(status == Status.STOPPED)[kept], motor)
    spells, state = measure_spells(
        usable,
        # One reading alone has nothing to be checked against, unless there is nothing else.
        rows[rows[:, 1] >= 0] if (rows[:, 1] >= 0).any() else rows,
        motor,
        MeterState(reversed_rotation=baseline.reversed_rotation if baseline else None),
        reversed_rotation=log.reversed_rotation,
        least_step_v=log.voltage_step_v,
    )
    counts = np.bincount(status, minlength=len(Status))
    if aside := [f"{counts[code]:,} {words}" for code, words in _SET_ASIDE.items() if counts[code]]:
        notes.append(f"Of {len(readings):,} readings, these were set aside: {'; '.join(aside)}.")
    if len(spells):
        notes += _assumptions(spells, state, known=log.reversed_rotation is not None or baseline is not None)
    return Prepared(log, readings, status, usable, spells, state, tuple(notes))


def _assumptions(spells: Spells, state: MeterState, *, known: bool) -> list[str]:
    rotation = "A-C-B" if state.reversed_rotation else "A-B-C"
    if np.isnan(spells.v1_v).all():
        return [
            "Without voltages, a change in the supply's unbalance looks like one in the motor, so the limit is wide."
        ]
    notes = []
    if not known and state.response.is_sure:
        notes.append(f"The rotation is {rotation}, by how the currents follow the supply's unbalance.")
    elif not known:
        notes.append(f"The log does not clearly show the rotation. {rotation} is the likelier, and was assumed.")
    if spells.has_power_factor.mean() < 0.5:
        notes.append("The log has no power factor, so it was estimated from the current, and the limit is wider.")
    return notes


def _usual_v(readings: Readings) -> float:
    live_v = readings.voltages_v[readings.voltages_v > 0]
    return float(np.median(live_v)) if live_v.size else 0.0


def _in_volts(readings: Readings, motor: Motor | None) -> tuple[Readings, list[str]]:
    """Meters of high-voltage motors read in kilovolts, and their headings seldom say so."""
    usual_v = _usual_v(readings)
    if not (400 * usual_v < motor.rated_voltage_v < 2200 * usual_v if motor else 0.1 < usual_v < 16):
        return readings, []
    return replace(readings, voltages_v=1000 * readings.voltages_v), ["The voltages were taken to be in kilovolts."]


def _are_between_lines(readings: Readings, motor: Motor | None) -> bool:
    usual_v = _usual_v(readings)
    if motor:
        return usual_v > 0.8 * motor.rated_voltage_v
    return any(abs(usual_v / standard_v - 1) < 0.035 for standard_v in _LINE_VOLTAGES_V)
