"""What probes at the terminals, and the drive's own trace, show of a course."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interturn.core.data.recording import CURRENTS, PHASE_VOLTAGES, Recording, Role
from interturn.core.types import FloatArray
from interturn.simulation.engine import Waveforms
from interturn.simulation.vector.plan import Plan
from interturn.simulation.vector.plant import forward_axes
from interturn.simulation.vector.stepping import Course, run_in_steps

Samples = NDArray[Any]


def terminals(plan: Plan, course: Course) -> Waveforms:
    """Return means over each sample's interval. Unless the pulses are asked for, a filter has taken them out."""
    scenario, width = plan.scenario, plan.drive.carrier_hz / plan.scenario.sample_rate_hz
    places = run_in_steps(plan) + np.arange(scenario.samples) * width

    def sampled(values: Samples) -> Samples:
        return _mean(values, places + 0.5, max(width, 1))

    currents_a = _phases(plan, sampled(course.current_a))
    if plan.drive.record == "pulses":
        before, now, after = (_ripple_vs(plan, course, places + shift * width) for shift in (-0.5, 0, 0.5))
        voltages_v = _phases(plan, _mean(course.voltage_v, places, width)) + (after - before) * scenario.sample_rate_hz
        currents_a += now * (1 / plan.machine.ld_h + 1 / plan.machine.lq_h) / 2
    else:
        voltages_v = _phases(plan, _mean(course.voltage_v, places, max(width, 1)))
    fraction = plan.short.fraction(np.arange(scenario.samples) / scenario.sample_rate_hz) if plan.short else 1
    speed_rpm = sampled(course.speed_rad_s) * 30 / math.pi / plan.machine.pole_pairs
    return Waveforms(currents_a, voltages_v, sampled(course.shorted_a) / fraction, sampled(course.torque_nm), speed_rpm)


def trace(plan: Plan, course: Course) -> Recording:
    """Return the controller's own values at every so many steps, as near to the scenario's rate as that allows."""
    drive, first = plan.drive, run_in_steps(plan)
    every = max(round(drive.carrier_hz / plan.scenario.sample_rate_hz), 1)
    kept = slice(first, first + max(round(plan.scenario.duration_s * drive.carrier_hz), 1), every)
    current_a, voltage_v, angle_rad = course.current_dq_a[kept], course.voltage_dq_v[kept], course.angle_rad[kept]
    signals: dict[Role, Samples]
    if drive.record == "commands":
        lines = *_phases(plan, current_a * np.exp(1j * angle_rad)), *_phases(plan, course.command_v[kept])
        signals = dict(zip(CURRENTS + PHASE_VOLTAGES, lines, strict=True))
    else:
        if plan.scenario.supply.rotation == "ACB":
            current_a, voltage_v, angle_rad = current_a.conj(), voltage_v.conj(), math.tau - angle_rad
        signals = {"id": current_a.real, "iq": current_a.imag, "vd": voltage_v.real, "vq": voltage_v.imag}
        signals["theta"] = angle_rad
    source = f"simulated {plan.motor.name or 'motor'}"
    return replace(Recording.from_arrays(signals, drive.carrier_hz / every, source=source), commanded_voltages=True)


def _phases(plan: Plan, vector: Samples) -> FloatArray:
    return np.array((forward_axes(plan).conj()[:, None] * vector).real)


def _mean(held: Samples, places: FloatArray, width: float) -> Samples:
    """Return the means around these places, counted in steps, of values that each hold for one step."""
    area = np.concatenate([[0], np.cumsum(held, dtype=np.result_type(held, np.float64))])
    edges = np.arange(area.size)
    return np.asarray((np.interp(places + width / 2, edges, area) - np.interp(places - width / 2, edges, area)) / width)


def _ripple_vs(plan: Plan, course: Course, places: FloatArray) -> FloatArray:
    """Return the integral of the pulses less their mean. It is zero where the drive samples, between periods."""
    whole, part = np.divmod(np.maximum(places, 0), 1)
    wanted_v = _phases(plan, course.voltage_v[whole.astype(int)])
    duty = np.clip(0.5 + (wanted_v - (wanted_v.max(axis=0) + wanted_v.min(axis=0)) / 2) / plan.link_v, 0, 1)
    poles_vs = (np.clip(part - (1 - duty) / 2, 0, duty) - duty * part) * plan.link_v / plan.drive.carrier_hz
    return np.asarray(poles_vs - poles_vs.mean(axis=0))
