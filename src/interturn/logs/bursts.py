"""Find a large short that has lasted only a few readings, as before a trip.

The history needs two records to agree, and a change within a record passes for that record's noise. So three readings
that have jumped together are made into two records of their own, which the history then judges like any others.
"""

from typing import NamedTuple

import numpy as np

from interturn.core.data.readings import Readings
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray, IntArray
from interturn.history.levels import LARGE_PCT, same_way
from interturn.logs.phasors import spell_means

BURST_READINGS = 3
LOOK_BACK = 6
"""Each reading is compared with the usable one this many before it."""
_LEAST_OF_RATED = 0.85 * LARGE_PCT / 300
"""A jump of I2 a little under what the history calls large, since one reading is noisier than a baseline."""
_LEAST_SHARE_IN_A_LINE = 0.6
_LEAST_SHARE_MIRRORED = 0.4
_SUPPLY_ERROR = 0.5


class Bursts(NamedTuple):
    starts: list[int]
    undecided: int
    """How many of the newest readings may yet turn out to begin one."""


def find_bursts(usable: Readings, runs: IntArray, motor: Motor | None) -> Bursts:
    """Search the last readings, for each of which `runs` has the number of its run between stops.

    Those before them are only there to compare with. The places that are returned are in `runs`.
    """
    first = len(usable) - runs.size
    jumps_a, starts = _jumps(usable, first, motor), list[int]()
    for place in jumps_a:
        last = place + BURST_READINGS - 1
        burst = range(place, last + 1)
        if (starts and place < first + starts[-1] + BURST_READINGS) or not all(each in jumps_a for each in burst):
            continue
        # One column that sticks or jumps is the meter's doing: a short moves all three currents.
        all_moved = (usable.currents_a[place : last + 1] != usable.currents_a[place - 1]).any(axis=0).all()
        middle_a = jumps_a[place + 1]
        agree = any(all(same_way(jumps_a[each][side], middle_a[side]) for each in burst) for side in (0, 1))
        if all_moved and agree and runs[place - first] == runs[last - first]:
            starts.append(place - first)
    free, undecided = runs.size - (starts[-1] + BURST_READINGS if starts else 0), 0
    while undecided < min(free, BURST_READINGS - 1) and len(usable) - 1 - undecided in jumps_a:
        undecided += 1
    return Bursts(starts, undecided)


def _jumps(usable: Readings, first: int, motor: Motor | None) -> dict[int, list[complex]]:
    """Return the large changes of I2 that the supply does not explain, under each rotation.

    Without voltages there are none, since a sag would look the same.
    """
    first = max(first, LOOK_BACK)
    now_a, before_a = usable.currents_a[first:], usable.currents_a[first - LOOK_BACK : -LOOK_BACK]
    least_a = _LEAST_OF_RATED * (np.full(len(now_a), motor.rated_current_a) if motor else before_a.max(axis=1))
    # Phasors are costly, and a jump of I2 moves some line against another by one and a half times as much.
    apart_a = 1.5 * _LEAST_SHARE_IN_A_LINE * least_a
    moved = np.flatnonzero(np.ptp(now_a - before_a, axis=1) > apart_a)
    if moved.size:  # A mean that covers a stop has only lost the same share of each current.
        now_a, before_a = now_a[moved], before_a[moved]
        scaled_a = before_a * (now_a.sum(axis=1) / before_a.sum(axis=1))[:, None]
        moved = moved[np.ptp(now_a - scaled_a, axis=1) > apart_a[moved]]
    if not moved.size:
        return {}
    places = moved + first
    both = _terms(usable, np.concatenate([places, places - LOOK_BACK]), motor)
    supply_a, i2_a = (values[: places.size] - values[places.size :] for values in both)
    jumps_a = i2_a - supply_a
    # The rotation may not be known yet. The wrong one blurs a short's jump, but a sag leaves none under the right one.
    sizes_a = np.abs(jumps_a) - _SUPPLY_ERROR * np.abs(supply_a)
    large = (sizes_a.max(axis=1) >= least_a[moved]) & (sizes_a.min(axis=1) >= _LEAST_SHARE_MIRRORED * least_a[moved])
    return dict(zip(places[large].tolist(), jumps_a[large].tolist(), strict=True))


def _terms(usable: Readings, places: IntArray, motor: Motor | None) -> tuple[ComplexArray, ComplexArray]:
    """Return Y2·V2 and I2 of single readings, under each rotation. Y2·V2 is NaN without voltages."""
    means = spell_means(usable, np.column_stack([places, np.full_like(places, -1)]), motor)
    admittance_s = np.where(np.isnan(means.v1_v), np.nan, means.admittance_s)
    return admittance_s[:, None] * means.v2_v, means.i2_a
