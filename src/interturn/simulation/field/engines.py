"""The engines `field` and `tables`."""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from interturn.core.errors import InputError
from interturn.simulation.engine import Progress, Setup, Waveforms
from interturn.simulation.field.inductances.cache import table_for
from interturn.simulation.field.inductances.coupled import TableModel
from interturn.simulation.field.run import Run, cage_warming, coils_of, run_in_steps, step_s
from interturn.simulation.field.solving.problem import Machine, Problem
from interturn.simulation.field.solving.solver import FieldModel
from interturn.simulation.vector.plan import is_vector_driven

_MOST_STEPS = 5e6
_STEPS_AT_ONCE = 250
_MARGIN = 3  # steps beyond each end of the record, for interpolation
_FIELD_NOTE = "The field model leaves out skew, iron loss and friction."
_TABLES_NOTE = "The tables hold the saturation of the sound motor at the starting load, and none of its harmonics."


def run_field(setup: Setup, progress: Progress | None = None) -> Waveforms:
    """Solve the field at every time step."""
    return record(start_field(setup), progress, notes=(_FIELD_NOTE,))


def start_field(setup: Setup) -> Run[FieldModel]:
    """Return the field model at the beginning of its run-in."""
    _check(setup, "field")
    problem = Problem(Machine.of(setup.motor, cage_warming(setup)))
    return Run(setup, partial(FieldModel, problem), run_in_steps(setup))


def run_tables(setup: Setup, progress: Progress | None = None) -> Waveforms:
    """Run coupled circuits whose inductances were taken from the field."""
    _check(setup, "tables")
    drive = setup.scenario.supply.drive
    if setup.scenario.load_change or (drive and drive.final_frequency_hz):
        name = "load_change" if setup.scenario.load_change else "supply.drive.final_frequency_hz"
        raise InputError(f"A table holds for one load and frequency. Leave out {name}, or use the field engine.")
    machine = Machine.of(setup.motor, cage_warming(setup))
    table_h = table_for(setup, lambda share: progress(round(1000 * share), 1001) if progress else None)
    run = Run(setup, partial(TableModel, machine, table_h), run_in_steps(setup))
    return record(run, progress, notes=(_FIELD_NOTE, _TABLES_NOTE))


def record(run: Run[Any], progress: Progress | None = None, notes: tuple[str, ...] = ()) -> Waveforms:
    """Take a run that has not yet reached time 0 to the end of its scenario, and sample it."""
    setup, first = run.setup, run.steps
    last = math.ceil(setup.scenario.duration_s / run.step_s) + _MARGIN
    report = partial(_report, progress, run, first, last) if progress else None
    pieces = [run.advance(min(_STEPS_AT_ONCE, last - done), report) for done in range(first, last, _STEPS_AT_ONCE)]
    course = CubicSpline(np.arange(first + 1, last + 1) * run.step_s, np.hstack(pieces), axis=1)
    times_s, interval_s = setup.times_s, 1 / setup.scenario.sample_rate_hz
    if setup.scenario.supply.drive:
        # A drive's samples are means over their interval, as in the circuit engine.
        area = course.antiderivative()
        rows = (area(times_s + interval_s / 2) - area(times_s - interval_s / 2)) / interval_s
    else:
        rows = course(times_s)
    loop_a = rows[3] * (setup.short.active(times_s) if setup.short else 0)
    return Waveforms(rows[:3], setup.source.voltages_v(times_s, interval_s), loop_a, rows[4], rows[5], notes)


def _report(progress: Progress, run: Run[Any], first: int, last: int) -> None:
    progress(run.steps - first, last - first)


def _check(setup: Setup, engine: str) -> None:
    """Refuse what the engine cannot do, before any long work."""
    scenario = setup.scenario
    if is_vector_driven(setup.motor, scenario):
        raise InputError(f"The {engine} engine has no magnets and no vector drive. Use the circuit engine.")
    coils_of(setup)
    if scenario.start or scenario.asymmetry.leakage_pct or scenario.asymmetry.turns_pct:
        name = "start" if scenario.start else "asymmetry"
        raise InputError(f"The {engine} engine cannot simulate {name}. Leave it out, or use the circuit engine.")
    if scenario.rotor.broken_bars or scenario.rotor.shaft_lines_pct:
        raise InputError(f"The {engine} engine cannot simulate rotor. Leave it out, or use the circuit engine.")
    if scenario.duration_s / step_s(setup) + run_in_steps(setup) > _MOST_STEPS:
        raise InputError(f"This needs over {_MOST_STEPS:,.0f} time steps. Shorten it, or use the circuit engine.")
