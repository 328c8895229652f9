"""From a motor and a scenario to a recording with its truth."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pkgutil import resolve_name

from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.simulation.engine import Engine, Progress, Setup, Waveforms
from interturn.simulation.scenario import Asymmetry, Scenario
from interturn.simulation.sensors import measure
from interturn.simulation.truth import Running, Simulation, assemble_truth
from interturn.simulation.vector.plan import Plan, is_vector_driven
from interturn.simulation.vector.run import simulate_drives

# Named, not imported: the field engines need an extra.
ENGINES = {
    "circuit": "interturn.simulation.circuit.run:run_circuit",
    "field": "interturn.simulation.field.engines:run_field",
    "tables": "interturn.simulation.field.engines:run_tables",
}
_LEAST_CAGE_SLIP = 0.001


def find_engine(name: str) -> Engine:
    """Return the engine of this name."""
    if name not in ENGINES:
        raise InputError(f"There is no engine '{name}'. Use one of {', '.join(ENGINES)}.")
    engine: Engine = resolve_name(ENGINES[name])
    return engine


def simulate(
    motor: Motor, scenario: Scenario | None = None, *, engine: str = "circuit", progress: Progress | None = None
) -> Simulation:
    """Simulate a motor; by default for one second, sound, at rated load. `progress` is called with (done, total)."""
    run = find_engine(engine)
    setup = prepare(motor, scenario or Scenario(), engine)
    if isinstance(setup, Plan):
        return next(simulate_drives([setup], progress))
    asymmetry = setup.scenario.asymmetry
    if engine == "circuit" or not (asymmetry.leakage_pct or asymmetry.turns_pct):
        waveforms = run(setup, progress)
    else:
        waveforms = _with_asymmetry(run, setup, progress)
    return finish(setup, waveforms, engine)


def simulate_many(cases: Iterable[tuple[Motor, Scenario]], *, engine: str = "circuit") -> Iterator[Simulation]:
    """Yield what `simulate` gives for each motor and scenario. Vector drives in a row are stepped together."""
    for driven, run in groupby(cases, key=lambda case: engine == "circuit" and is_vector_driven(*case)):
        if driven:
            yield from simulate_drives(Plan.of(*case) for case in run)
        else:
            yield from (simulate(*case, engine=engine) for case in run)


def prepare(motor: Motor, scenario: Scenario, engine: str = "circuit") -> Setup | Plan:
    """Work a scenario out for a motor, refusing one that cannot be simulated."""
    if motor.machine == "synchronous":
        raise InputError("A wound-field synchronous machine cannot be simulated. Give a cage or a PM motor.")
    if motor.machine is None and motor.rated_slip < _LEAST_CAGE_SLIP:
        raise InputError('This nameplate has no slip. State machine = "pm" or machine = "cage" in the motor file.')
    driven = engine == "circuit" and is_vector_driven(motor, scenario)
    return Plan.of(motor, scenario) if driven else Setup.of(motor, scenario)


def finish(setup: Setup, waveforms: Waveforms, engine: str) -> Simulation:
    """Record an engine's waveforms with the scenario's sensors, and measure their truth."""
    motor, scenario = setup.motor, setup.scenario
    running = Running(setup.source.angle_rad, setup.circuit.stator_resistance_ohm)
    truth = assemble_truth(motor, scenario, setup.short, running, waveforms, engine)
    return Simulation(measure(motor, scenario, waveforms), truth, waveforms)


def _with_asymmetry(run: Engine, setup: Setup, progress: Progress | None) -> Waveforms:
    """Run an engine that builds only symmetrical motors, and add the small difference that asymmetry makes."""
    symmetrical = replace(setup, scenario=setup.scenario.model_copy(update={"asymmetry": Asymmetry()}))
    waveforms, circuit = run(symmetrical, progress), find_engine("circuit")
    difference_a = circuit(setup, None).currents_a - circuit(symmetrical, None).currents_a
    note = "The currents of the built-in asymmetry come from the circuit engine."
    return replace(waveforms, currents_a=waveforms.currents_a + difference_a, notes=(*waveforms.notes, note))
