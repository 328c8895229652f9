"""The circuit engine's broken bar against the field model with one bar's resistance raised."""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import print_table
from interturn import load_motor
from interturn.simulation import Rotor, Scenario, simulate
from interturn.simulation.engine import Setup
from interturn.simulation.field.engines import record
from interturn.simulation.field.meshing.mesh import Region
from interturn.simulation.field.run import Run, run_in_steps
from interturn.simulation.field.solving.problem import Machine, Problem, ring_incidence
from interturn.simulation.field.solving.solver import FieldModel

MOTOR = load_motor("celma-3kw")
RAISED = 1000


class OneBadBar(FieldModel):
    """A resistance in series with one bar. The model renumbers its bars as they turn, so the resistance moves on."""

    def __init__(self, problem, step_s, loop_count):
        super().__init__(problem, step_s, loop_count)
        machine, self._sound = problem.machine, self._fixed
        in_bars = machine.mesh.region == Region.BAR
        self._ohm_per_m = (RAISED - 1) * problem.bars / (machine.conductivity_s_per_m * problem.areas_m2)[in_bars].sum()
        self._incidence = ring_incidence(problem.bars)
        self._rings = np.nonzero(np.triu(self._incidence.T @ self._incidence))
        places = np.hstack([self._sound.coords, np.array(self._rings) + problem.nodes + problem.bars])
        values = np.append(self._sound.data, np.zeros(self._rings[0].size))
        self._fixed = sparse.coo_array((values, tuple(places)), shape=self._sound.shape)

    def _turn_to(self, angle_rad):
        place = super()._turn_to(angle_rad)
        bar = self._incidence[self._pitches % self.problem.bars]
        self._fixed.data[self._sound.data.size :] = -self._ohm_per_m / self._rate * np.outer(bar, bar)[self._rings]
        return place


def sidebands_db(waveforms):
    """Return the lower and upper sidebands against the fundamental, by a joint fit of the three lines."""
    vector = np.exp(2j * np.pi / 3 * np.arange(3)) @ waveforms.currents_a
    times_s = np.arange(vector.size) / 5000
    slip = 1 - waveforms.speed_rpm.mean() * MOTOR.pole_pairs / 3000
    lines = np.exp(2j * np.pi * 50 * np.outer(times_s, [1, 1 - 2 * slip, 1 + 2 * slip]))
    sizes = np.abs(np.linalg.lstsq(lines, vector)[0])
    return 20 * np.log10(sizes[1:] / sizes[0])


def main():
    inertia_kg_m2 = 0.03
    motor = MOTOR.model_copy(update={"geometry": MOTOR.geometry.model_copy(update={"inertia_kg_m2": inertia_kg_m2})})
    inertia_s = inertia_kg_m2 * (motor.rated_speed_rpm * np.pi / 30) ** 2 / (2000 * motor.rated_power_kw)
    rows = []
    for name, settings in (
        ("Held at 1465 rpm", {"speed_rpm": 1465}),
        ("Free, at rated load", {"inertia_s": inertia_s}),
    ):
        setup = Setup.of(motor, Scenario(duration_s=0.43, **settings))  # one beat of the sidebands
        field = record(Run(setup, partial(OneBadBar, Problem(Machine.of(motor))), run_in_steps(setup)))
        circuit = simulate(motor, Scenario(duration_s=0.43, rotor=Rotor(broken_bars=1, bars=28), **settings)).waveforms
        levels = np.array([sidebands_db(field), sidebands_db(circuit)]).T.ravel()
        rows.append([name, *(f"{level:.1f} dB" if level > -60 else "below -60 dB" for level in levels)])
    print_table(["Shaft", "Lower: field", "Lower: circuit", "Upper: field", "Upper: circuit"], rows)


if __name__ == "__main__":
    main()
