"""The features of the Cubist paper, (a) to (i), from the averaged cycle and its Park's vector."""

import math
from collections.abc import Mapping
from statistics import fmean

import numpy as np

from interturn.core.data.recording import CURRENTS, PHASE_VOLTAGES
from interturn.core.errors import InputError
from interturn.core.findings.method import History, Observation
from interturn.core.types import FloatArray
from interturn.dsp.clarke import clarke, fit_ellipse
from interturn.dsp.cycles import averaged_cycles

HISTORY = 6
"""How many earlier records are averaged."""
PREVIOUS = "previous_"
MOST_BLOCKS = 50

_AVERAGED_PER_QUANTITY = ("pc1_d", "pc1_q", "eccentricity", "unbalance")
_AVERAGED = frozenset(
    [f"{quantity}_{name}" for quantity in ("current", "voltage") for name in _AVERAGED_PER_QUANTITY]
    + [f"{role}_rms_{unit}" for role in CURRENTS for unit in ("a", "pu")]
    + [f"{role}_rms_{unit}" for role in PHASE_VOLTAGES for unit in ("v", "pu")]
)


def park_features(observation: Observation) -> dict[str, float]:
    """Return one record's own features: eight of the currents, and eight more if there are voltages.

    RMS values are per unit (`_pu`) with a nameplate, and in amperes and volts without one. A record longer than five
    cycles gives several averaged cycles, whose points are pooled.
    """
    signals, motor = observation.recording.signals, observation.motor
    if not all(role in signals for role in CURRENTS):
        raise InputError("Park's vector needs three currents. Record at least two, or use the eewt-trees method.")
    # Taken as if the rotation were A-B-C, like the sequence components, so that a model serves both directions.
    order = [0, 2, 1] if observation.point and observation.point.reversed_rotation else [0, 1, 2]
    features: dict[str, float] = {}
    for quantity, roles, unit, rated in (
        ("current", CURRENTS, "a", motor.rated_current_a if motor else None),
        ("voltage", PHASE_VOLTAGES, "v", motor.rated_voltage_v / math.sqrt(3) if motor else None),
    ):
        if all(role in signals for role in roles):
            phases = np.array([signals[roles[index]] for index in order]) / (rated or 1.0)
            rate_hz = observation.recording.sample_rate_hz
            points = averaged_cycles(phases, rate_hz, observation.frequency_hz, most=MOST_BLOCKS).reshape(3, -1)
            features |= _of_three_phases(points, quantity, roles, "pu" if rated else unit)
    return features


def _of_three_phases(points: FloatArray, quantity: str, roles: tuple[str, ...], unit: str) -> dict[str, float]:
    ellipse = fit_ellipse(clarke(points))
    # About each phase's own mean, as an offset belongs to the probe.
    rms = points.std(axis=1)
    shape = (*ellipse.direction, ellipse.eccentricity, unbalance(rms))
    return {
        **{f"{quantity}_{name}": value for name, value in zip(_AVERAGED_PER_QUANTITY, shape, strict=True)},
        f"{quantity}_rms_{unit}": float(rms.mean()),
        **{f"{role}_rms_{unit}": float(value) for role, value in zip(roles, rms, strict=True)},
    }


def unbalance(rms: FloatArray) -> float:
    """Return the largest deviation of three RMS values from their mean, as a share of that mean (Eq. 3)."""
    mean = rms.mean()
    return float(np.abs(rms - mean).max() / mean) if mean else 0.0


def with_history(own: Mapping[str, float], history: History) -> dict[str, float]:
    """Add the means over the previous six records, or as many as there are. With none, the record's own values."""
    recent = history[-HISTORY:]
    means = {
        PREVIOUS + name: fmean([record[name] for record in recent if name in record] or [value])
        for name, value in own.items()
        if name in _AVERAGED
    }
    return {**own, **means}


def is_park_feature(name: str) -> bool:
    """Say whether a column is one of the paper's."""
    return name.removeprefix(PREVIOUS) in _AVERAGED or name.startswith(("current_rms_", "voltage_rms_"))
