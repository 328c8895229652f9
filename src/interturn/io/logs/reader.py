"""From tables to a `MeterLog`, if they hold one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from interturn.core.data.readings import MeterLog, Readings, moment
from interturn.core.data.recording import CURRENTS, LINE_VOLTAGES, Channel, Recording, Role, unit_of
from interturn.core.errors import InputError
from interturn.core.types import FloatArray
from interturn.dsp.resolution import decimal_step
from interturn.io.channels.units import base_unit
from interturn.io.logs.alignment import at_times, in_order, interval_s, row_times
from interturn.io.logs.angles import between_lines, from_angles, phasors
from interturn.io.logs.choice import Choice, choose
from interturn.io.logs.names import plain_unit
from interturn.io.logs.series import Series, Timing, check_not_in_turns, check_one_motor, joined, series_of
from interturn.io.profile import Profile
from interturn.io.table import Aside, Column, Table

_UNTIMED_INTERVAL_S = 60.0
_LATEST_S = 4e9
_USUAL_POWER_FACTORS = (0.1, 1.02)


def log_table(firsts: Sequence[Table], rest: Iterable[Table], named: Mapping[Role, str], source: str) -> Table | None:
    """Do the work of `read_log`."""
    parts = [series_of(table, source, named=bool(named)) for table in firsts]
    series, timing = joined(item for part, _ in parts for item in part), parts[0][1]
    if not series or (choice := choose(series, timing, named, source)) is None:
        for table in firsts:
            check_not_in_turns(table, source)
        return None
    if len(parts) > 1 and not all(own.dated for _, own in parts):
        raise InputError(f"The logs {source} cannot be joined, since one has no clear dates. Write them as YYYY-MM-DD.")
    if series[0].time_s is series[-1].time_s:
        check_one_motor(firsts[0], source)
    series = joined([*series, *(item for table in rest for item in series_of(table, source, named=bool(named))[0])])

    rows = _Rows(series, choice)
    if not rows.time_s.size or (timing.dated and not 0 < rows.time_s[0] <= rows.time_s[-1] < _LATEST_S):
        raise InputError(f"{source} has no readings with usable times. Export it again.")
    log, notes = _log(rows, choice, timing)
    used = {index: Column(series[index].column.name, values) for index, values in rows.taken.items()}
    return Table(
        tuple(replace(column, unit=series[index].column.unit) for index, column in used.items()),
        1 / interval_s(log.readings.time_s),
        start_time=moment(rows.time_s[0]) if timing.dated else None,
        notes=(*(note for table in firsts for note in table.notes), *choice.notes, *notes),
        aside=tuple(
            Aside(replace(item.column, values=item.column.values[:3]), item.time_s.size)
            for index, item in enumerate(series)
            if index not in used
        ),
        log=log,
    )


def log_recording(table: Table, source: str, options: Profile) -> Recording:
    """Apply the user's ratios, and the rate of a log without times. The first columns of `table` are the phases."""
    log = table.log
    assert log is not None and table.rate_hz is not None
    roles = (*CURRENTS, *log.voltage_roles)
    ratios = np.abs([options.ratio(role) or 1 for role in (*roles, *LINE_VOLTAGES)[:6]])
    readings, rate_hz, notes = log.readings, table.rate_hz, table.notes
    readings = replace(
        readings, currents_a=readings.currents_a * ratios[:3], voltages_v=readings.voltages_v * ratios[3:]
    )
    if multiplied := [f"{role} by {ratio:g}" for role, ratio in zip(roles, ratios, strict=False) if ratio != 1]:
        notes += (f"Multiplied {', '.join(multiplied)}.",)
    if not log.timed and options.rate_hz:
        readings, rate_hz = replace(readings, time_s=np.arange(len(readings)) / options.rate_hz), options.rate_hz
    elif not log.timed:
        notes += ("The log has no times, and its rows were taken to be a minute apart. If not, give the sample rate.",)
    channels = [
        Channel(column.name, column.values * _factor(column) * ratio, unit_of(role), role)
        for column, role, ratio in zip(table.columns, roles, ratios, strict=False)
    ]
    channels += [Channel(column.name, column.values, column.unit) for column in table.columns[len(roles) :]]
    log = replace(log, readings=readings, voltage_step_v=log.voltage_step_v * ratios[3])
    return Recording(tuple(channels), rate_hz, source, table.start_time, has_time_base=log.timed, notes=notes, log=log)


class _Rows:
    """Takes columns at common times, and remembers which, in the order of taking."""

    def __init__(self, series: Sequence[Series], choice: Choice) -> None:
        self._series = series
        self._ordered = {index: in_order(series[index]) for index in (*choice.currents, *choice.voltages)}
        times_s = [time_s for time_s, _ in self._ordered.values()]
        self.time_s = row_times(times_s[:3], times_s[3:])
        self.taken: dict[int, FloatArray] = {}

    def take(self, indexes: Sequence[int]) -> FloatArray:
        """Return the columns side by side, in amperes and volts."""
        for index in indexes:
            self.taken[index] = at_times(self.time_s, *(self._ordered.get(index) or in_order(self._series[index])))
        return np.column_stack([self.taken[index] * _factor(self._series[index].column) for index in indexes])

    def names(self, indexes: Sequence[int]) -> str:
        return ", ".join(self._series[index].column.name for index in indexes)


def _factor(column: Column) -> float:
    unit, factor = base_unit(plain_unit(column))
    return factor if unit in ("A", "V") else 1.0


def _log(rows: _Rows, choice: Choice, timing: Timing) -> tuple[MeterLog, list[str]]:
    currents_a = rows.take(choice.currents)
    voltages_v = rows.take(choice.voltages) if choice.voltages else None
    phase_named, step_v, line_phasors_v = choice.voltage_roles != LINE_VOLTAGES, 0.0, None
    if voltages_v is not None and choice.voltage_angles:
        angles = rows.take(choice.voltage_angles)
        line_phasors_v = phasors(voltages_v, angles)
        if phase_named:
            step_v = _step_between_lines_v(voltages_v, angles)
            line_phasors_v = between_lines(line_phasors_v)
            voltages_v, phase_named = np.abs(line_phasors_v), False
    elif choice.phase_voltage_angles and choice.current_angles:
        line_phasors_v = between_lines(phasors(np.ones(3), rows.take(choice.phase_voltage_angles)))
    angled = None
    if choice.current_angles:
        angled = from_angles(phasors(currents_a, rows.take(choice.current_angles)), line_phasors_v)

    power_factor = angled.power_factor if angled else None
    if power_factor is None and choice.power_factors:
        power_factor = _as_share(np.abs(rows.take(choice.power_factors)).mean(axis=1))
    if power_factor is None and choice.power and voltages_v is not None and not phase_named:
        power_factor = _from_power(rows.take(choice.power)[:, 0], currents_a, voltages_v)
    frequency_hz = rows.take(choice.frequency)[:, 0] if choice.frequency else None
    running = currents_a[:, 0] > _usual(currents_a[:, 0], 0.9) / 4
    time_s = rows.time_s if timing.dated else (rows.time_s - rows.time_s[0]) * (timing.timed or _UNTIMED_INTERVAL_S)
    log = MeterLog(
        Readings.from_arrays(time_s, currents_a, voltages_v, power_factor, frequency_hz),
        dated=timing.dated,
        timed=timing.timed,
        voltage_roles=tuple(choice.voltage_roles) if choice.voltages else (),
        phase_named_voltages=phase_named and voltages_v is not None,
        reversed_rotation=angled.reversed_rotation if angled else None,
        voltage_step_v=step_v,
        current_thd_pct=_usual(rows.take(choice.distortions)[running]) if choice.distortions else None,
    )
    notes = [f"Read as a meter's log of {len(time_s):,} readings, from the columns {rows.names(list(rows.taken))}."]
    if timing.timed and not timing.dated:
        notes.append("Times count from the first reading. To see dates, write them as YYYY-MM-DD.")
    if not timing.unit_known:
        notes.append("The time has no unit and was taken for seconds.")
    return log, notes


def _usual(values: FloatArray, quantile: float = 0.5) -> float:
    """Return a quantile of the values above zero, or 0 if there are none."""
    positive = values[values > 0]
    return float(np.quantile(positive, quantile)) if positive.size else 0.0


def _as_share(power_factor: FloatArray) -> FloatArray:
    """Meters also give the power factor in percent, or in thousandths."""
    usual = _usual(power_factor)
    return power_factor / (1000 if usual > 100 else 100 if usual > 2 else 1)


def _from_power(power: FloatArray, currents_a: FloatArray, voltages_v: FloatArray) -> FloatArray | None:
    """Return the power factor in whichever of W, kW and MW makes it a possible one."""
    ratio: FloatArray = np.abs(power) / (np.sqrt(3) * currents_a.mean(axis=1) * voltages_v.mean(axis=1))
    low, high = _USUAL_POWER_FACTORS
    return next((ratio * unit for unit in (1e-3, 1, 1e3, 1e6) if low < _usual(ratio) * unit < high), None)


def _step_between_lines_v(to_neutral_v: FloatArray, angles: FloatArray) -> float:
    """Return the resolution of a line voltage, which takes cos 30° of two sizes and sin 30° of two angles."""
    size_v, angle = (float(decimal_step(np.abs(values[:2000]).ravel())) for values in (to_neutral_v, angles))
    angle_rad = angle if np.nanmax(np.abs(angles), initial=0) <= 6.3 else np.radians(min(angle, 1))
    return float(np.sqrt(1.5 * size_v**2 + 0.5 * (_usual(to_neutral_v) * angle_rad) ** 2))
