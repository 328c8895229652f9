from dataclasses import asdict

import numpy as np
import pytest

from interturn.core.circuit import (
    Circuit,
    FullCircuit,
    air_gap_power_w,
    estimate_circuit,
    estimate_magnets,
    estimate_turns,
    negative_impedance_ohm,
    typical_negative_impedance_pu,
)
from interturn.core.machine.motor import Motor, load_motor

NAMEPLATES = [
    (0.18, 400, 0.62, 50, 1350),
    (0.56, 230, 3, 60, 1725),
    (15, 400, 27, 50, 2940),
    (100, 300, 230, 400, 11900),
    (250, 690, 255, 50, 990),
    (5000, 11000, 330, 50, 297),
]


def motor_of(plate, connection="star", **more):
    keys = ("rated_power_kw", "rated_voltage_v", "rated_current_a", "rated_frequency_hz", "rated_speed_rpm")
    return Motor(**dict(zip(keys, plate, strict=True)), connection=connection, **more)


@pytest.mark.parametrize("connection", ["star", "delta"])
@pytest.mark.parametrize("plate", NAMEPLATES)
def test_estimate_reproduces_the_nameplate(plate, connection):
    motor = motor_of(plate, connection)
    circuit = estimate_circuit(motor)
    current_a = motor.winding_voltage_v / circuit.impedance_ohm(motor.rated_slip)
    crossing_w = 3 * (motor.winding_voltage_v * current_a.real - abs(current_a) ** 2 * circuit.stator_resistance_ohm)
    assert abs(current_a) == pytest.approx(motor.winding_current_a, rel=1e-6)
    assert crossing_w == pytest.approx(air_gap_power_w(motor, 1, motor.rated_frequency_hz), rel=1e-6)
    assert 3 < motor.winding_voltage_v / abs(circuit.impedance_ohm(2)) / motor.winding_current_a < 8


@pytest.mark.parametrize("plate", [(7.5, 400, 11.2, 50, 1500), (7.5, 400, 60, 50, 1450), (3, 400, 6.3, 50, 1100)])
def test_a_doubtful_nameplate_still_gives_a_physical_circuit(plate):
    assert all(0 < value < np.inf for value in asdict(estimate_circuit(motor_of(plate))).values())


@pytest.mark.parametrize("name", list(Circuit.model_fields))
def test_a_given_value_is_kept(name):
    value = 1.2 * getattr(estimate_circuit(motor_of(NAMEPLATES[2])), name)
    assert getattr(estimate_circuit(motor_of(NAMEPLATES[2], circuit=Circuit(**{name: value}))), name) == value


def test_slip_inverts_power_when_motoring_and_generating_and_ends_at_breakdown():
    circuit, slips = FullCircuit(1.5, 2, 1, 3, 60), np.array([-0.05, 0, 0.03])
    current_a = 230 / circuit.impedance_ohm(slips, 0.8)
    power_w = 3 * (230 * current_a.real - abs(current_a) ** 2 * 1.5)
    assert circuit.slip(power_w, 230, 0.8) == pytest.approx(slips)
    assert np.isnan(circuit.slip([2e4, 1e9], 230)).all()


def test_copper_gains_a_fifth_from_20_to_71_degrees():
    circuit = FullCircuit(1.5, 2, 1, 3, 60)
    assert circuit.at(71).stator_resistance_ohm / circuit.at(20).stator_resistance_ohm == pytest.approx(1.2)


@pytest.mark.parametrize("name", ["celma-3kw", "delta-2.2kw"])
def test_guessed_turns_are_near_the_published_ones(name):
    motor = load_motor(name)
    assert estimate_turns(motor) == motor.turns_per_phase
    assert 0.7 < estimate_turns(motor.model_copy(update={"turns_per_phase": None})) / motor.turns_per_phase < 1.5


# MATLAB's preset four-pole machines, as listed in the Modelica Buildings library (InductionMotors.Data):
# hp, volts, hertz, Rs, Rr, Ls (= Lr), Lm.
PUBLISHED = [
    (5, 400, 50, 1.405, 1.395, 0.178039, 0.1722),
    (10, 400, 50, 0.7384, 0.7402, 0.127145, 0.1241),
    (20, 400, 50, 0.2147, 0.2205, 0.065181, 0.06419),
    (50, 400, 50, 0.08233, 0.0503, 0.027834, 0.02711),
    (150, 400, 50, 0.02155, 0.01231, 0.010606, 0.01038),
    (200, 400, 50, 0.01379, 0.007728, 0.007842, 0.00769),
    (10, 460, 60, 0.6837, 0.451, 0.152752, 0.1486),
    (20, 460, 60, 0.2761, 0.1645, 0.078331, 0.07614),
    (50, 460, 60, 0.09961, 0.05837, 0.031257, 0.03039),
]


def test_the_estimate_of_z2_against_published_circuits():
    ratios = []
    for hp, volts, hertz, rs, rr, ls, lm in PUBLISHED:
        leakage, magnetising = 2 * np.pi * hertz * np.array([ls - lm, lm])
        true = FullCircuit(rs, leakage, rr, leakage, magnetising)
        slip = float(true.slip(1.06 * 746 * hp, volts / 3**0.5))
        current_a = volts / 3**0.5 / abs(true.impedance_ohm(slip))
        motor = motor_of((0.746 * hp, volts, current_a, hertz, 30 * hertz * (1 - slip)))
        estimate = negative_impedance_ohm(motor, hertz)
        ratios.append(true.impedance_ohm(2) / estimate)
        by_size = typical_negative_impedance_pu(motor.rated_power_kw) * motor.base_impedance_ohm
        assert by_size == pytest.approx(estimate, rel=0.1)
    assert 0.8 < np.median(np.abs(ratios)) < 1.2
    assert np.abs(np.log(np.abs(ratios))).max() < np.log(2)
    assert np.abs(np.angle(ratios, deg=True)).max() < 15


def test_a_pm_nameplate_sets_z2_and_the_flux():
    plate = (2.2, 370, 4.3, 75, 1500)
    motor = motor_of(plate, "delta", machine="pm", ld_mh=36, lq_mh=51, back_emf_v=314.5)
    assert negative_impedance_ohm(motor, 50).imag == pytest.approx(2 * np.pi * 50 * 0.0435)
    assert estimate_magnets(motor).flux_vs == pytest.approx(0.545, rel=0.001)
    assert estimate_magnets(motor_of(plate, machine="pm")).flux_vs == pytest.approx(0.545, rel=0.05)


@pytest.mark.parametrize(
    "more", [{"ld_mh": 36}, {"machine": "pm", "ld_mh": 0.036}, {"machine": "pm", "back_emf_v": 0.545}]
)
def test_pm_values_in_the_wrong_unit_or_on_another_machine_are_refused(more):
    with pytest.raises(ValueError, match=r"ld_mh|back_emf_v"):
        motor_of((2.2, 370, 4.3, 75, 1500), **more)
