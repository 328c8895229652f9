"""From readings to `Measurement`s, one for each spell of five readings of a running motor.

A file is measured in one call and a live meter batch by batch, with a `MeterState` carried between the calls.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Literal, NamedTuple

import numpy as np

from interturn.core.data.readings import Readings
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Condition
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, ComplexArray, FloatArray, Frozen, IntArray
from interturn.logs.bursts import BURST_READINGS, LOOK_BACK, find_bursts
from interturn.logs.phasors import spell_means
from interturn.logs.response import Gain, Response
from interturn.logs.screening import Memory, Status, off_the_nameplate, screen
from interturn.logs.traits import Sample, Traits

READINGS_PER_SPELL = 5
"""Enough to show their own scatter, and few enough that a short shows within minutes."""
_SCATTERS_POOLED = 7
_ROTATION_EVERY = 12
_CHUNK = 4096
_SPELL_FIELDS = ("start_s", "end_s", "has_power_factor")
_POINT_FIELDS = ("frequency_hz", "i1_a", "i2_a", "v1_v", "v2_v", "noise_a", "noise_v", "reversed_rotation")
_CONDITIONS: dict[int, Condition] = {
    Status.USABLE: "running",
    Status.MISSING: "unusable",
    Status.STOPPED: "stopped",
    Status.UNSTEADY: "unsteady",
    Status.STUCK: "sensor_fault",
    Status.ONE_LINE_DEAD: "sensor_fault",
}
Rows = tuple[tuple[float | None, ...], ...]


class MeterState(Frozen):
    """What the next batch of one motor's readings needs to know of those before. It is small, and can be stored."""

    version: Literal[1] = 1
    status: Status = Status.MISSING
    """Of the newest reading that was screened."""
    reversed_rotation: bool | None = None
    """None until a spell has had voltages. If it ever changes, earlier measurements must be `mirrored`."""
    unscreened: Rows = ()
    """Readings that have yet to be screened. Only older stored states have any."""
    unfinished: Rows = ()
    """The usable readings of the spell in progress."""
    earlier: Rows = ()
    """The last usable readings before those, which a burst is compared with."""
    memory: Memory = Memory()
    traits: Traits = Traits()
    response: Response = Response()
    scatters_a: tuple[float, ...] = ()

    @property
    def condition(self) -> Condition:
        return _CONDITIONS[self.status]

    @property
    def gain(self) -> Gain | None:
        return self.response.gain(bool(self.reversed_rotation))


class Spell(NamedTuple):
    """Up to five readings as one record. Times are the Unix times of its first and its last."""

    start_s: float
    end_s: float
    measurement: Measurement
    has_power_factor: bool
    """Without it, the angle of I1 is only an estimate."""


@dataclass(frozen=True, eq=False)
class Spells:
    """Spells in columns, most of them named as in `OperatingPoint`. Iterating yields each as a `Spell`."""

    start_s: FloatArray
    end_s: FloatArray
    has_power_factor: BoolArray
    frequency_hz: FloatArray
    i1_a: ComplexArray
    i2_a: ComplexArray
    v1_v: FloatArray
    """NaN without voltages."""
    v2_v: ComplexArray
    noise_a: FloatArray
    noise_v: FloatArray
    reversed_rotation: BoolArray
    screened_s: FloatArray = field(default_factory=lambda: np.zeros(0))
    """The time of every reading that the call screened, whether or not it is in a spell."""
    statuses: IntArray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    @property
    def conditions(self) -> list[Condition]:
        """Of each reading in `screened_s`."""
        return [_CONDITIONS[status] for status in self.statuses.tolist()]

    def __len__(self) -> int:
        return self.start_s.size

    def __iter__(self) -> Iterator[Spell]:
        for first in range(0, len(self), _CHUNK):
            columns = (getattr(self, name)[first : first + _CHUNK].tolist() for name in _SPELL_FIELDS + _POINT_FIELDS)
            for start_s, end_s, has_power_factor, *values in zip(*columns, strict=True):
                point = dict(zip(_POINT_FIELDS, values, strict=True))
                if math.isnan(point["v1_v"]):
                    del point["v1_v"], point["v2_v"]
                measurement = Measurement(points=(OperatingPoint(**point, from_magnitudes=True),))
                yield Spell(start_s, end_s, measurement, has_power_factor)


_NO_SPELLS = Spells(*[np.zeros(0)] * len(fields(Spells)))  # type: ignore[arg-type]


def measure(
    readings: Readings, motor: Motor | None, state: MeterState | None = None, *, reversed_rotation: bool | None = None
) -> tuple[Spells, MeterState]:
    """Return the spells that these readings finish, and the state for the next call.

    The readings are in order of time, and later than those of earlier calls. How they are cut into batches makes no
    difference, except that the spells of one call all take the rotation as it is known at the end of that call.
    """
    state = state or MeterState()
    if state.unscreened:
        readings = readings.after(Readings.from_rows(state.unscreened))
    if not len(readings):
        return _NO_SPELLS, state
    status, has_voltages, memory = screen(readings, motor, state.memory)
    has_voltages &= ~off_the_nameplate(readings.voltages_v[:, 0], motor)
    usable = without_voltages(readings, ~has_voltages)[status == Status.USABLE]
    stops = np.cumsum(status == Status.STOPPED)
    runs = np.concatenate([np.zeros(len(state.unfinished), dtype=np.int64), stops[status == Status.USABLE]])
    if kept := state.earlier + state.unfinished:
        usable = usable.after(Readings.from_rows(kept))

    rows, waiting = spell_rows(usable, runs, motor, goes_on=runs.size > 0 and runs[-1] == stops[-1])
    last = _stored(usable[max(0, len(usable) - waiting - LOOK_BACK) :])
    earlier, unfinished = last[: len(last) - waiting], last[len(last) - waiting :]
    update = {"status": Status(status[-1]), "unscreened": (), "unfinished": unfinished, "earlier": earlier}
    state = state.model_copy(update={**update, "memory": memory})
    # One reading between two stops has nothing to be checked against.
    spells, state = measure_spells(usable, rows[rows[:, 1] >= 0], motor, state, reversed_rotation=reversed_rotation)
    return replace(spells, screened_s=readings.time_s, statuses=status), state


def spell_rows(usable: Readings, runs: IntArray, motor: Motor | None, *, goes_on: bool = False) -> tuple[IntArray, int]:
    """Deal out the last readings, each with the number of its run between stops, into lines of indexes.

    Lines are filled up with −1. Also return how many of the newest must wait for more, if the last run `goes_on`.
    """
    starts, undecided = find_bursts(usable, runs, motor)
    places = np.arange(runs.size)
    if starts:
        runs = runs + np.searchsorted(np.add.outer(starts, [0, BURST_READINGS]).ravel(), places, side="right")
    slots = (places - np.searchsorted(runs, runs)) % READINGS_PER_SPELL
    lines = np.cumsum(slots == 0) - 1
    rows = np.full((np.count_nonzero(slots == 0), READINGS_PER_SPELL), -1)
    rows[lines, slots] = places + len(usable) - runs.size
    waiting = 0
    if goes_on and not (starts and starts[-1] + BURST_READINGS == runs.size):
        first = runs.size - max(undecided, int(slots[-1] < READINGS_PER_SPELL - 1))
        if first < runs.size:
            rows, waiting = rows[: lines[first]], int(runs.size - first + slots[first])
    if starts:  # A burst becomes two spells, which share its middle reading.
        later = rows[lines[starts]]
        later[:, :-1] = later[:, 1:]
        rows[lines[starts], BURST_READINGS - 1] = -1
        rows = np.insert(rows, lines[starts] + 1, later, axis=0)
    return rows, waiting


def measure_spells(
    usable: Readings,
    rows: IntArray,
    motor: Motor | None,
    state: MeterState,
    *,
    reversed_rotation: bool | None = None,
    least_step_v: float = 0.0,
) -> tuple[Spells, MeterState]:
    """Measure the spells that `rows` picks from screened readings, finding the rotation unless it is given."""
    if not len(rows):
        return _NO_SPELLS, state
    means = spell_means(usable, rows, motor, least_step_v)
    voltages = np.isfinite(means.v1_v)
    # Five readings may agree by chance, so no spell is trusted further than its neighbours usually are.
    scatters_a = np.concatenate([state.scatters_a, means.scatter_a.min(axis=1)])
    padded_a = np.concatenate([np.full(_SCATTERS_POOLED - 1 - len(state.scatters_a), scatters_a[0]), scatters_a])
    windows = np.arange(len(rows))[:, None] + np.arange(_SCATTERS_POOLED)
    usual_a = np.sort(padded_a[windows], axis=1)[:, _SCATTERS_POOLED // 2 + 1]
    random_a = np.hypot(means.rounding_a, np.maximum(usual_a, means.scatter_a.min(axis=1)))

    supply_a = means.admittance_s[:, None] * means.v2_v
    terms = np.array([supply_a.T, [means.i1_a] * 2, means.i2_a.T]).T
    supply_noise_a = np.abs(means.admittance_s) * means.noise_v
    skew_a = np.abs(means.admittance_s) * means.skew_v
    response = state.response.extended(terms[voltages], random_a[voltages], supply_noise_a[voltages], skew_a[voltages])
    if reversed_rotation is None:
        # The fit costs as much as the rest of a spell, and one more spell among many seldom changes its answer.
        is_due = response.changes < _ROTATION_EVERY or (
            response.changes // _ROTATION_EVERY > state.response.changes // _ROTATION_EVERY
        )
        so_far = state.reversed_rotation
        reversed_rotation = response.rotation(so_far) if voltages.any() and (is_due or so_far is None) else so_far
    side = int(bool(reversed_rotation))
    spells = Spells(
        start_s=usable.time_s[rows[:, 0]],
        end_s=usable.time_s[rows.max(axis=1)],
        has_power_factor=means.has_power_factor,
        frequency_hz=means.frequency_hz,
        i1_a=means.i1_a,
        i2_a=means.i2_a[:, side],
        v1_v=means.v1_v,
        v2_v=means.v2_v[:, side],
        noise_a=np.hypot(random_a, means.doubt_a),
        noise_v=means.noise_v,
        reversed_rotation=np.full(len(rows), bool(side)),
    )
    usual_noise_a = np.sqrt(means.rounding_a**2 + usual_a**2 + supply_noise_a**2 + means.doubt_a**2)
    power_factor = np.abs(usable.power_factor[rows[:, 0]])
    counted = (
        means.i1_a,
        spells.i2_a,
        supply_a[:, side],
        means.v1_v,
        power_factor,
        means.scatter_a[:, side],
        usual_noise_a,
    )
    traits = state.traits.extended(map(Sample, *(column.tolist() for column in counted)), motor)
    kept_a = tuple(padded_a[1 - _SCATTERS_POOLED :].tolist())
    return spells, state.model_copy(
        update={"reversed_rotation": reversed_rotation, "response": response, "traits": traits, "scatters_a": kept_a}
    )


def mirrored(measurement: Measurement) -> Measurement:
    """Return what the same readings show under the other rotation."""
    (point,) = measurement.points
    turned = {
        "i2_a": (point.i2_a / point.i1_a).conjugate() * point.i1_a,
        "v2_v": None if point.v2_v is None else point.v2_v.conjugate(),
        "reversed_rotation": not point.reversed_rotation,
    }
    return measurement.model_copy(update={"points": (point.model_copy(update=turned),)})


def without_voltages(readings: Readings, rows: BoolArray) -> Readings:
    return replace(readings, voltages_v=np.where(rows[:, None], np.nan, readings.voltages_v))


def _stored(readings: Readings) -> Rows:
    return tuple(map(tuple, readings.rows()))
