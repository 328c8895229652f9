"""The voltages of the mains or of a drive."""

import math

import numpy as np
from numpy.typing import ArrayLike

from interturn.core.circuit import estimate_circuit
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray, FloatArray
from interturn.simulation.scenario import Scenario

_POSITIVE = np.exp(-2j * np.pi / 3 * np.arange(3))


class Source:
    """A `Supply` as functions of time. They hold before time 0 too, for engines that need a run-in."""

    def __init__(self, motor: Motor, scenario: Scenario) -> None:
        self._motor = motor
        self._supply = supply = scenario.supply
        self._on_s = scenario.start.at_s if scenario.start else -math.inf
        self._first_hz = supply.frequency_hz or motor.rated_frequency_hz
        self.direction = 1 if supply.rotation == "ABC" else -1
        self._sequence = _POSITIVE**self.direction
        self._angles = np.random.default_rng([scenario.seed, 0]).uniform(0, math.tau, 51)
        # The boost makes up for the stator's resistance, which would starve the flux at low speed.
        self._boost_pu = 0.0
        if supply.drive:
            drop_v = estimate_circuit(motor).stator_resistance_ohm * motor.winding_current_a
            self._boost_pu = drop_v / motor.winding_voltage_v
        course_hz = self.frequency_hz(np.linspace(0, scenario.duration_s))
        self.highest_hz = float(course_hz.max())
        if course_hz.min() < 0.5 or self.highest_hz > 2000:
            raise InputError("The supply drifts out of the range 0.5 to 2,000 Hz. Give a smaller drift_hz_per_s.")

    def frequency_hz(self, times_s: ArrayLike) -> FloatArray:
        return np.asarray(self._first_hz + self._supply.drift_hz_per_s * np.asarray(times_s) + self._ramp(times_s)[0])

    def angle_rad(self, times_s: ArrayLike) -> FloatArray:
        """Return the angle of V1, which is the integral of the frequency."""
        times_s = np.asarray(times_s)
        cycles = (self._first_hz + self._supply.drift_hz_per_s * times_s / 2) * times_s + self._ramp(times_s)[1]
        return np.asarray(math.tau * cycles + math.radians(self._supply.angle_deg))

    def level_pu(self, times_s: ArrayLike) -> FloatArray:
        """Return V1 over its rated value, without the fluctuation."""
        level = np.full(np.shape(times_s), self._supply.level_pct / 100)
        if self._supply.drive:
            frequency_pu = np.minimum(self.frequency_hz(times_s) / self._motor.rated_frequency_hz, 1)
            level *= frequency_pu + self._boost_pu * (1 - frequency_pu)
        return level

    def harmonics(self, times_s: FloatArray) -> dict[int, ComplexArray]:
        """Return each order's complex voltage, shape (3, times). The sum of the real parts is the smooth voltage."""
        supply, angle = self._supply, self.angle_rad(times_s)
        swing = supply.fluctuation_pct / 100 * np.sin(math.tau * supply.fluctuation_hz * times_s + self._angles[0])
        peak_v = math.sqrt(2 / 3) * self._motor.rated_voltage_v * self.level_pu(times_s) * (1 + swing)
        peak_v *= times_s >= self._on_s
        unbalance = supply.unbalance_pct / 100 * np.exp(1j * math.radians(supply.unbalance_deg))
        unbalance = unbalance * (np.maximum(times_s, 0) >= supply.unbalance_start_s)
        sequence = self._sequence[:, None]
        orders = {1: (sequence + sequence.conj() * unbalance) * (peak_v * np.exp(1j * angle))}
        for order, percent in supply.harmonics_pct.items():
            orders[order] = sequence**order * (
                percent / 100 * peak_v * np.exp(1j * (order * angle + self._angles[order]))
            )
        return orders

    def voltages_v(self, times_s: FloatArray, step_s: float | None = None) -> FloatArray:
        """Return the line-to-neutral voltages, shape (3, times).

        A drive's pulses are averaged over `step_s` around each time, which keeps their area exact whatever the step.
        Without `step_s` they are left out, and only the wanted voltage remains.
        """
        smooth = np.sum([voltage.real for voltage in self.harmonics(times_s).values()], axis=0)
        if self._supply.drive is None or step_s is None:
            return np.asarray(smooth)
        return self._pulses(smooth, times_s * self._supply.drive.carrier_hz, step_s * self._supply.drive.carrier_hz)

    def _pulses(self, wanted_v: FloatArray, periods: FloatArray, width: float) -> FloatArray:
        """Compare with a triangular carrier. Times and the averaging width are in carrier periods."""
        link_v = math.sqrt(2) * self._motor.rated_voltage_v * max(self._supply.level_pct / 100, 1) * 1.05
        centred = wanted_v - (wanted_v.max(axis=0) + wanted_v.min(axis=0)) / 2
        duty = np.clip(0.5 + centred / link_v, 0, 1)

        def time_on(until: FloatArray) -> FloatArray:
            whole, part = np.divmod(until, 1)
            return np.asarray(whole * duty + np.clip(part - (1 - duty) / 2, 0, duty))

        poles = link_v * (time_on(periods + width / 2) - time_on(periods - width / 2)) / width
        return np.asarray(poles - poles.mean(axis=0))

    def _ramp(self, times_s: ArrayLike) -> tuple[FloatArray | float, FloatArray | float]:
        """Return the hertz and the cycles that a drive's ramp has added."""
        drive = self._supply.drive
        if drive is None or drive.final_frequency_hz is None:
            return 0.0, 0.0
        elapsed_s = np.asarray(times_s) - drive.ramp_start_s
        ramped_s = np.clip(elapsed_s, 0, drive.ramp_s)
        added_hz = (drive.final_frequency_hz - self._first_hz) * ramped_s / drive.ramp_s
        return added_hz, added_hz * (elapsed_s - ramped_s / 2)
