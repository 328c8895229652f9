"""A campaign's manifest, and the motor files that it names."""

import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from interturn.campaigns.design import Campaign
from interturn.campaigns.plan import Record, campaign_motors
from interturn.core.machine.fault import CASES, case_class
from interturn.core.machine.motor import BUILT_IN, Motor, load_motor
from interturn.core.support.files import write_text
from interturn.io.lists.rows import write_csv
from interturn.simulation import Truth, nameplate
from interturn.simulation.settings import flatten


def write_manifest(folder: Path, campaign: Campaign, entries: Sequence[tuple[str, Record, Truth]]) -> Path:
    """Write a row for each file with its record and truth, and return the manifest's path."""
    motors = {}
    driven = all(record.scenario.vector for _, record, _ in entries)
    for index, (motor_id, motor) in enumerate(campaign_motors(campaign).items()):
        # A random motor's true circuit is part of the answer: no user would have it.
        known = motor if index < len(campaign.motors) else _as_known(motor)
        if driven:
            known = known.model_copy(update={"supply": "vector"})
        motors[motor_id] = _motor_reference(folder, motor_id, known)
    rows = [_row(file, motors[record.motor_id], record, truth) for file, record, truth in entries]
    path = folder / "manifest.csv"
    write_csv(pl.DataFrame(rows, infer_schema_length=None), path)
    return path


def _as_known(motor: Motor) -> Motor:
    return nameplate(motor).model_copy(update={"turns_per_phase": motor.turns_per_phase})


def _motor_reference(folder: Path, motor_id: str, motor: Motor) -> str:
    if motor.name in BUILT_IN and motor == load_motor(motor.name):
        return motor.name
    values = flatten(motor.model_dump(mode="json", exclude_defaults=True))
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    write_text(folder / "motors" / f"{motor_id}.toml", "".join(lines))
    return f"motors/{motor_id}.toml"


def _row(file: str, motor: str, record: Record, truth: Truth) -> dict[str, object]:
    scenario = record.scenario
    history = {"motor_id": record.motor_id, "time": record.time.isoformat()} if record.time else {}
    row = {
        "file": file,
        "motor": motor,
        "kind": record.kind,
        **history,
        "origin": "simulated",
        "faulty": int(truth.faulty),
        "phase": truth.phase,
        "turns": float(truth.turns),
        "shorted_pct": truth.shorted_pct,
        "fault_resistance_ohm": truth.fault_resistance_ohm,
        "loop_current_a": truth.loop_current_a,
        "ampere_turns_pct": truth.ampere_turns_pct,
        "severity_index": truth.severity_index,
        **{case.replace("-", "_"): case_class(case, truth.turns) for case in CASES},
        "load": scenario.load if scenario.speed_rpm is None or scenario.vector else None,
        "temperature_c": scenario.temperature_c,
        "supply_level_pct": scenario.supply.level_pct,
        "supply_unbalance_pct": scenario.supply.unbalance_pct,
        **record.groups,
    }
    return {name: float(f"{value:.6g}") if isinstance(value, float) else value for name, value in row.items()}
