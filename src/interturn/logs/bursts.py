"""Find a large short that lasted only a few readings, as before a trip.

The history needs two records to agree, and a change within a record passes for that record's noise.
"""

from typing import NamedTuple

import numpy as np

from interturn.core.findings.measurement import Measurement
from interturn.features.residual import explain
from interturn.history import Step
from interturn.history.winding import LARGE_PCT, REPEAT_SHARE
from interturn.logs.following import Followed
from interturn.logs.preparation import Prepared
from interturn.logs.spells import READINGS_PER_SPELL, MeterState, measure_spells

_FEWEST_READINGS = 3
_LEAST_PCT = 2 * LARGE_PCT
_MOST_PLACES = 5


class Burst(NamedTuple):
    measurement: Measurement
    """Of its own readings alone."""
    start_s: float
    end_s: float


def find_burst(followed: Followed, prepared: Prepared, reference: Step) -> Burst | None:
    """Look among the single readings of the largest spells. Without voltages, a sag would look the same."""
    spells, sizes_pct = prepared.spells, reference.pct_per_a * np.abs(followed.residuals_a)
    if not prepared.has_voltages or reference.baseline is None:
        return None
    # Split between two spells, at least two of its readings share one.
    largest = np.argsort(-sizes_pct)[:_MOST_PLACES]
    for place in largest[sizes_pct[largest] >= _LEAST_PCT * 2 / READINGS_PER_SPELL]:
        until_s = spells.end_s[place + 1] if place + 1 < len(spells) else np.inf
        if burst := _among_readings(prepared, reference, spells.start_s[max(0, place - 2)], until_s):
            return burst
    return None


def _among_readings(prepared: Prepared, reference: Step, start_s: float, end_s: float) -> Burst | None:
    motor, usable = reference.motor, prepared.usable
    singles = prepared.single_readings(start_s, end_s, motor)
    values_a = np.array([explain(one.measurement.points[0], motor, reference.baseline).residual_a for one in singles])
    large = np.flatnonzero(reference.pct_per_a * np.abs(values_a) >= _LEAST_PCT)
    if large.size < _FEWEST_READINGS:
        return None
    usual_a = complex(np.median(values_a[large].real), np.median(values_a[large].imag))
    alike = np.flatnonzero(np.abs(values_a - usual_a) <= REPEAT_SHARE * abs(usual_a))
    run = max(np.split(alike, np.flatnonzero(np.diff(alike) > 1) + 1), key=len)
    if run.size < _FEWEST_READINGS:
        return None
    rows = np.searchsorted(usable.time_s, singles.start_s[run])
    # One column that sticks or jumps is the meter's doing: a short moves all three currents.
    if not rows[0] or (usable.currents_a[rows] == usable.currents_a[rows[0] - 1]).all(axis=0).any():
        return None
    (spell,), _ = measure_spells(
        usable, rows[None, :READINGS_PER_SPELL], motor, MeterState(), reversed_rotation=prepared.reversed_rotation
    )
    return Burst(spell.measurement, float(usable.time_s[rows[0]]), float(usable.time_s[rows[-1]]))
