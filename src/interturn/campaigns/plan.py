"""From a campaign to the list of its records."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, product
from typing import Any

import numpy as np

from interturn.campaigns.design import Campaign
from interturn.campaigns.draws import Place, generator, is_draw, resolve
from interturn.core.data.recording import Kind
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.simulation import Scenario, random_motor, random_pm_motor
from interturn.simulation.engine import Setup
from interturn.simulation.run import prepare
from interturn.simulation.settings import build_scenario, flatten, override
from interturn.simulation.shaft import slip

_FIRST_TIME = datetime(2025, 1, 6, 8, tzinfo=UTC)
_PAUSE_RECORDS = 30  # between runs, while the taps are changed


@dataclass(frozen=True)
class Record:
    """One recording to make, and where it stands among the others."""

    name: str
    motor: Motor
    motor_id: str
    scenario: Scenario
    kind: Kind
    time: datetime | None
    groups: dict[str, str]


def campaign_motors(campaign: Campaign) -> dict[str, Motor]:
    """Return the named motors and then the random ones, by `motor_id`."""
    draw = random_pm_motor if campaign.random_machine == "pm" else random_motor
    drawn = [
        draw(np.random.default_rng([campaign.seed, index]), power_kw=campaign.random_power_kw)
        for index in range(campaign.random_motors)
    ]
    return {
        f"m{number}-{re.sub(r'[^A-Za-z0-9.-]+', '-', motor.name)[:60] or 'motor'}": motor
        for number, motor in enumerate([*campaign.motors, *drawn], 1)
    }


def plan_campaign(campaign: Campaign, limit: int | None = None) -> list[Record]:
    """Return the records, or the first `limit` of them, refusing any that cannot be simulated.

    Each motor takes its runs in a random order, so that no name, time or session says anything of the fault.
    """
    runs = [
        dict(zip(sweep, values, strict=True))
        for sweep in campaign.sweeps
        for values in product(*sweep.values())
        for _ in range(sweep.get("repeats", [1])[0])
    ]
    for run in runs:
        run.pop("repeats", None)
    each = [_runs_of(campaign, runs, index, *motor) for index, motor in enumerate(campaign_motors(campaign).items())]
    return list(islice((record for turn in zip(*each, strict=True) for run in turn for record in run), limit))


def _runs_of(
    campaign: Campaign, runs: list[dict[str, Any]], index: int, motor_id: str, motor: Motor
) -> Iterator[list[Record]]:
    order = generator("order", (campaign.seed, index, 0, 0, 0), "motor").permutation(len(runs))
    for position, swept in enumerate(runs[chosen] for chosen in order):
        places = [
            (campaign.seed, index, position // campaign.runs_per_session, position, record)
            for record in range(campaign.records_per_run)
        ]
        try:
            records = [_record(campaign, motor_id, motor, swept, place) for place in places]
        except InputError as error:
            raise InputError(f"In the campaign, {motor.name} with {_label(swept) or 'no sweep'}: {error}") from error
        yield records


def _record(campaign: Campaign, motor_id: str, motor: Motor, swept: dict[str, Any], place: Place) -> Record:
    _, index, session, run, record = place
    seed = int(generator("seed", place, "record").integers(2**32))
    settings = {key: resolve(key, value, place) for key, value in override(campaign.scenario, swept).items()}
    scenario = build_scenario(flatten(settings) | {"seed": seed})
    if campaign.kind == "cycle":
        scenario = _locked(motor, scenario)
    # Find an impossible short or a stall now, and not hours into the campaign.
    if isinstance(setup := prepare(motor, scenario), Setup):
        slip(setup, np.array([0, scenario.duration_s]))

    point = _label({key: value for key, value in swept.items() if not key.startswith("fault.")}) or "fixed"
    fault = (
        _label(scenario.fault.model_dump(exclude_defaults=True) | {"phase": scenario.fault.phase})
        if scenario.fault
        else ""
    )
    swept_fault = _label({key: value for key, value in swept.items() if key.startswith("fault.")}) if fault else "sound"
    groups = {
        "scenario": f"{motor_id} {swept_fault} {point}",
        "condition": fault or f"sound {point}",
        "operating_point": point,
        "session": f"{motor_id} session {session + 1}",
    }
    tick = run * (campaign.records_per_run + _PAUSE_RECORDS) + record
    time = _FIRST_TIME + timedelta(seconds=tick * campaign.interval_s) if campaign.interval_s else None
    name = f"m{index + 1}-{run * campaign.records_per_run + record + 1:06d}"
    return Record(name, motor, motor_id, scenario, campaign.kind, time, groups)


def first_frequency_hz(motor: Motor, scenario: Scenario) -> float:
    """Return the frequency at which a record of averaged cycles starts."""
    setup = prepare(motor, scenario)
    if isinstance(setup, Setup):
        return scenario.supply.frequency_hz or motor.rated_frequency_hz
    frequency_hz = abs(float(setup.first.supply_rad_s[0])) / math.tau
    if setup.drive.cycle or setup.drive.record in ("trace", "commands") or frequency_hz < 1:
        raise InputError('An averaged cycle needs the terminals of a drive at a steady speed. Use kind = "waveform".')
    return frequency_hz


def _locked(motor: Motor, scenario: Scenario) -> Scenario:
    """Return the scenario as a logger samples it: whole cycles, with a whole number of points in each."""
    frequency_hz = first_frequency_hz(motor, scenario)
    points = round(scenario.sample_rate_hz / frequency_hz)
    if points < 4:
        raise InputError("An averaged cycle needs 4 points or more. Raise sample_rate_hz.")
    cycles = max(round(scenario.duration_s * frequency_hz), 1)
    return scenario.model_copy(update={"sample_rate_hz": points * frequency_hz, "duration_s": cycles / frequency_hz})


def _label(settings: dict[str, Any]) -> str:
    """Spell settings the same way whatever their order, and whether 1 was written as 1 or 1.0."""
    return " ".join(f"{key.removeprefix('fault.')}={_word(value)}" for key, value in sorted(settings.items()))


def _word(value: object) -> str:
    if isinstance(value, dict) and is_draw(value):
        return "drawn"
    return f"{value:g}" if isinstance(value, float) else str(value)
