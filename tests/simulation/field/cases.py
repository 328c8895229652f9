"""The machines that the field model is checked on, and the measurements that its benchmarks and tests share."""

import math

import numpy as np

from interturn import Motor, Scenario
from interturn.simulation.engine import Setup
from interturn.simulation.field.engines import record, start_field
from interturn.simulation.field.meshing.mesh import Core, Region, Ring, build_mesh
from interturn.simulation.field.meshing.winding import Loops
from interturn.simulation.field.solving.iron import AIR_RELUCTIVITY
from interturn.simulation.field.solving.problem import Machine, Problem
from interturn.simulation.field.solving.solver import FieldModel
from interturn.simulation.field.survey import eddy_loss_w_per_m3
from interturn.simulation.run import finish

# TEAM Workshop problem 30a, three-phase, as tabulated in github.com/Wells-Group/TEAM30. By speed in rad/s:
# torque in N·m, RMS voltage of one turn, rotor loss and the steel's part of it in W, all for one metre.
TEAM_30A = {
    0: (3.825857, 0.637157, 1455.644, 17.40541),
    200: (6.505013, 0.845368, 1179.541, 16.98615),
    400: (-3.89264, 1.477981, 120.0092, 1.383889),
    600: (-5.75939, 0.76176, 1314.613, 17.87566),
    800: (-3.59076, 0.617891, 1548.24, 16.88702),
    1000: (-2.70051, 0.575699, 1710.686, 14.32059),
    1200: (-2.24996, 0.556196, 1878.926, 12.01166),
}

# Johan Gyselinck's motor, from GetDP's example im_3kW, which gives 7.72 A and 24.4 to 25.8 N·m at 1420 rpm.
GETDP_CURRENT_A, GETDP_TORQUES_NM = 7.72, (24.4, 25.8)
GYSELINCK = {
    "name": "im_3kW",
    "rated_power_kw": 3,
    "rated_voltage_v": 220 * math.sqrt(3),
    "rated_current_a": 6.7,
    "rated_frequency_hz": 50,
    "rated_speed_rpm": 1420,
    "connection": "star",
    "turns_per_phase": 204,
    "circuit": {"stator_resistance_ohm": 2.2},
    "geometry": {
        "outer_diameter_mm": 150,
        "bore_diameter_mm": 92,
        "air_gap_mm": 0.47,
        "shaft_diameter_mm": 31.75,
        "length_mm": 127,
        "stator": {
            "slots": 36,
            "opening_width_mm": 2.5,
            "opening_depth_mm": 1,
            "body_depth_mm": 15.3,
            "radii_mm": (2.33, 3.18),
        },
        "rotor": {
            "slots": 32,
            "opening_width_mm": 2,
            "opening_depth_mm": 1,
            "body_depth_mm": 14.25,
            "radii_mm": (2.13, 1.04),
        },
        "winding": {"end_inductance_mh": 0.87},
        "cage": {"conductivity_ms_per_m": 26.7, "ring_resistance_uohm": 0.836, "ring_inductance_nh": 4.8},
        "iron": {"brauer": (0.0596, 3.504, 123)},
    },
}


def with_fineness(motor, fineness):
    described = motor.model_dump()
    return Motor.model_validate(described | {"geometry": described["geometry"] | {"mesh_fineness": fineness}})


def settled(motor, **scenario):
    """Return a field run of the sound motor one cycle before time 0, so that a short forked off has time to settle."""
    run = start_field(Setup.of(motor, Scenario(**scenario)))
    run.advance(-run.steps - round(1 / (motor.rated_frequency_hz * run.step_s)))
    return run


def branch(run, scenario):
    """Return what `simulate` would, from a settled run."""
    setup = Setup.of(run.setup.motor, scenario)
    waveforms = record(run.fork(setup))
    return finish(setup, waveforms, "field")


def spectral_line(current_a, near_hz, rate_hz=5000, within_hz=20):
    """Return the frequency and the RMS amplitude of the highest peak near a frequency."""
    window = np.hanning(current_a.size)
    spectrum = np.abs(np.fft.rfft(current_a * window, 50 * rate_hz)) * math.sqrt(2) / window.sum()
    frequencies_hz = np.arange(spectrum.size) / 50
    peak = np.argmax(spectrum * (np.abs(frequencies_hz - near_hz) < within_hz))
    return frequencies_hz[peak], spectrum[peak]


def negative_sequence_a(waveforms, cycles, samples_per_cycle=100):
    """Return I2 of the last whole cycles, as an RMS phasor from Va. The window keeps slot harmonics out."""
    count = cycles * samples_per_cycle
    kernel = np.sin(np.pi * np.arange(count) / count) ** 2 * np.exp(-2j * np.pi * np.arange(count) / samples_per_cycle)
    currents, voltage = waveforms.currents_a[:, -count:] @ kernel, waveforms.voltages_v[0, -count:] @ kernel
    return currents @ np.exp(-2j * np.pi / 3 * np.arange(3)) / 3 * math.sqrt(8) / count * abs(voltage) / voltage


def team_problem(fineness=1.0):
    """Return TEAM 30a, meshed out to 2 m because its stator lets flux escape."""
    band_nodes = 12 * round(15 * fineness)

    def rings(radii_mm, slot_rad, slot, tooth, relative_spacing):
        return [Ring(r / 1000, slot_rad, r / 1000 * relative_spacing / fineness, slot, tooth) for r in radii_mm]

    def layers(from_mm, to_mm, count, spaced=np.linspace):
        return spaced(from_mm, to_mm, round(count * fineness) + 1)[1:]

    fine, half_rad, sector_rad = math.tau / 180, math.pi / 24, math.radians(22.5)
    rotor = rings([30, *layers(30, 20, 10)], half_rad, Region.BAR, Region.BAR, fine)
    rotor += rings(20.3 - layers(0.3, 20.1, 16, np.geomspace), half_rad, Region.ROTOR_IRON, Region.ROTOR_IRON, 2 * fine)
    stator = rings([32, *layers(32, 52, 12, np.geomspace)], sector_rad, Region.COIL, Region.SLOT_AIR, fine)
    stator += rings(layers(52, 57, 3), sector_rad, Region.STATOR_IRON, Region.STATOR_IRON, fine)
    stator += rings(layers(57, 2000, 20, np.geomspace), sector_rad, Region.SLOT_AIR, Region.SLOT_AIR, 3 * fine)
    mesh = build_mesh(Core(12, rotor), Core(6, stator), band_nodes)
    steel = np.isin(mesh.region, (Region.ROTOR_IRON, Region.STATOR_IRON))
    conductivity = 3.72e7 * (mesh.region == Region.BAR) + 1.6e6 * (mesh.region == Region.ROTOR_IRON)
    return Problem(Machine(mesh, 1.0, AIR_RELUCTIVITY / np.where(steel, 30, 1), conductivity))


def team_results(problem, speed_rad_s, steps_per_cycle=150, cycles=7):
    """Return the four figures of `TEAM_30A`, from the last cycle."""
    mesh, supply_rad_s, step_s = problem.machine.mesh, math.tau * 60, 1 / (60 * steps_per_cycle)
    # A large resistance makes each winding, of one turn in two opposite sectors, a source of current.
    turns = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0], [-1, 0, 0], [0, 0, 1], [0, -1, 0]])
    loops = Loops(turns, 1e4 * np.eye(3), np.zeros((3, 3)), np.eye(3))
    sector_m2 = math.pi * (0.052**2 - 0.032**2) / 8
    peak_v = 1e4 * 3.1e6 * math.sqrt(2) * sector_m2 * np.exp(-2j * np.pi / 3 * np.arange(3))
    model = FieldModel(problem, step_s, 3)
    model.start(loops, peak_v, supply_rad_s, 1 - speed_rad_s / supply_rad_s)
    rows = []
    for step in range(1, cycles * steps_per_cycle + 1):
        time_s = step * step_s
        _, torque_nm = model.step(loops, (peak_v * np.exp(1j * supply_rad_s * time_s)).real, speed_rad_s * time_s)
        if step > (cycles - 1) * steps_per_cycle:
            heat_w = eddy_loss_w_per_m3(problem, model.rates) * problem.areas_m2
            voltage_v = model.rates[: problem.nodes] @ problem.sides @ turns[:, 0]
            rows.append([torque_nm, voltage_v**2, heat_w.sum(), heat_w[mesh.region == Region.ROTOR_IRON].sum()])
    torque_nm, square_v2, rotor_w, steel_w = np.mean(rows, axis=0)
    return np.array([torque_nm, math.sqrt(square_v2), rotor_w, steel_w])
