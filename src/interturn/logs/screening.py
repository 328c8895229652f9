"""Set aside the readings that say nothing of the winding: stops, starts, jumps, stuck values and dead inputs."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from interturn.core.data.readings import Readings
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, FloatArray, Frozen, IntArray
from interturn.dsp.magnitudes import sequence_of_sizes
from interturn.dsp.resolution import decimal_step

# A motor that turns draws over a fifth of its rated current, and one that starts five times as much or more.
_STOPPED_OF_RATED = 0.1
_STOPPED_OF_HIGHEST = 0.04
_STARTING_OF_RATED = 2.5
# Across a larger change, an average covers two states, and columns read in turn do not belong together.
_LARGEST_JUMP = 0.25
_DEAD_OF_LARGEST = 0.1
# No supply is this unbalanced with a motor running on: a voltage transformer has lost a fuse.
_MOST_VOLTAGE_UNBALANCE = 0.15
_MOST_OFF_RATED = 0.5
# A column is stuck once the other two have changed this often, and moved this many steps between them.
_STUCK_MOVES = 6
_STUCK_STEPS = 5
# A lag of less than this share of the value is too small to pass for a short.
_HARMLESS_LAG = {"currents": 0.004, "voltages": 0.0006}
# A live value wanders by about this share a reading, so three that all hold for longer have frozen.
_WANDER = 1e-4
_FEWEST_FROZEN = 4


class Status(IntEnum):
    """What a reading is good for."""

    USABLE = 0
    MISSING = 1
    STOPPED = 2
    UNSTEADY = 3
    STUCK = 4
    ONE_LINE_DEAD = 5
    NO_VOLTAGES = 6
    """In a log whose other readings have them."""


_GRAVEST_FIRST = np.array([Status.STOPPED, Status.UNSTEADY, Status.ONE_LINE_DEAD, Status.STUCK, Status.USABLE])


class Holds(Frozen):
    """How long each of three columns has kept its value."""

    last: tuple[float, float, float]
    sum_at_change: tuple[float, float, float]
    """The sum of the three columns when each last changed."""
    moves_since: tuple[int, int, int] = (0, 0, 0)
    """How many changes the other two have made since."""
    behind: tuple[bool, bool, bool] = (False, False, False)
    """Whether the other two have left it behind since, which holds until it changes."""
    repeats: int = 0
    """For how many readings none has changed."""


class Memory(Frozen):
    """What screening needs to know of earlier readings."""

    currents: Holds | None = None
    voltages: Holds | None = None
    highest_a: float = 0.0


class Screened(NamedTuple):
    status: IntArray
    has_voltages: BoolArray
    memory: Memory


def screen(readings: Readings, motor: Motor | None, memory: Memory) -> Screened:
    """Give each reading a `Status`, and say whether its voltages can be used."""
    status = np.full(len(readings), Status.MISSING, dtype=np.int64)
    has_voltages = np.zeros(len(readings), dtype=bool)
    rows = np.flatnonzero((readings.currents_a >= 0).all(axis=1))
    if not rows.size:
        return Screened(status, has_voltages, memory)
    currents_a = readings.currents_a[rows]
    least_a, middle_a, largest_a = np.sort(currents_a, axis=1).T
    before_a = np.concatenate([[max(memory.currents.last) if memory.currents else largest_a[0]], largest_a[:-1]])
    unsteady = np.abs(largest_a - before_a) > _LARGEST_JUMP * np.maximum(largest_a, before_a)
    if motor:
        unsteady |= least_a > _STARTING_OF_RATED * motor.rated_current_a
    highest_a = max(memory.highest_a, middle_a[~unsteady].max(initial=0))
    stopped = middle_a <= (_STOPPED_OF_RATED * motor.rated_current_a if motor else _STOPPED_OF_HIGHEST * highest_a)
    dead = (least_a < _DEAD_OF_LARGEST * middle_a) | (largest_a >= least_a + middle_a)
    stuck, current_holds = _stuck(currents_a, memory.currents, _HARMLESS_LAG["currents"])
    status[rows] = _GRAVEST_FIRST[np.array([stopped, unsteady, dead, stuck, ~stuck]).argmax(axis=0)]

    voltage_holds = memory.voltages
    rows = np.flatnonzero(np.abs(sequence_of_sizes(readings.voltages_v)[1]) < _MOST_VOLTAGE_UNBALANCE)
    if rows.size:
        stuck, voltage_holds = _stuck(readings.voltages_v[rows], voltage_holds, _HARMLESS_LAG["voltages"])
        has_voltages[rows] = ~stuck
    return Screened(status, has_voltages, Memory(currents=current_holds, voltages=voltage_holds, highest_a=highest_a))


def off_the_nameplate(line_v: FloatArray, motor: Motor | None) -> BoolArray:
    """Mark voltages that a motor on the mains cannot run on, as when they are in another unit or lack their ratio."""
    if motor is None or motor.supply in ("vf", "vector") or (motor.machine == "pm" and motor.supply is None):
        return np.zeros(line_v.shape, dtype=bool)
    return np.abs(line_v / motor.rated_voltage_v - 1) > _MOST_OFF_RATED


def _stuck(values: FloatArray, holds: Holds | None, harmless_lag: float) -> tuple[BoolArray, Holds]:
    """Mark the rows in which one column has been left behind by the others, or all three have frozen."""
    holds = holds or Holds(last=values[0].tolist(), sum_at_change=[values[0].sum()] * 3, repeats=-1)
    changed = values != np.concatenate([[holds.last], values[:-1]])
    places, sums, moves = np.arange(len(values)), values.sum(axis=1), changed.sum(axis=1).cumsum()
    changed_at = np.maximum.accumulate(np.where(changed, places[:, None], -1))
    sum_at_change = np.where(changed_at < 0, holds.sum_at_change, sums[changed_at])
    moves_since = moves[:, None] + np.where(changed_at < 0, holds.moves_since, -moves[changed_at])
    any_changed_at = changed_at.max(axis=1)
    repeats = places - any_changed_at + np.where(any_changed_at < 0, holds.repeats, 0)

    if repeats.max() < _FEWEST_FROZEN and moves_since.max() < _STUCK_MOVES:
        stuck, behind = np.zeros(len(values), dtype=bool), np.zeros(values.shape, dtype=bool)
    else:
        step, size = decimal_step(values), sums / 3
        lags = np.abs(sums[:, None] - sum_at_change) > np.maximum(_STUCK_STEPS * step, harmless_lag * size)[:, None]
        lagged_at = np.maximum.accumulate(np.where(lags & (moves_since >= _STUCK_MOVES), places[:, None], -1))
        behind = (lagged_at > changed_at) | ((changed_at < 0) & holds.behind)
        frozen = (repeats >= _FEWEST_FROZEN) & (repeats * _WANDER * size > step)
        stuck = frozen | behind.any(axis=1)
    return stuck, Holds(
        last=values[-1].tolist(),
        sum_at_change=sum_at_change[-1].tolist(),
        moves_since=moves_since[-1].tolist(),
        behind=behind[-1].tolist(),
        repeats=int(repeats[-1]),
    )
