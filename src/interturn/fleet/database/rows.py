"""How a history's entries, verdicts and memory are written in the tables."""

import functools
import json
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from interturn.core.findings.checks import Check, flagged
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.results import Diagnosis
from interturn.core.machine.motor import Motor
from interturn.history import Entry, Memory, Step
from interturn.history.learning import Fit
from interturn.methods.checks import CHECKS

Row = dict[str, Any]
_PHASORS = {name: (name.replace("_", "_re_"), name.replace("_", "_im_")) for name in "i1_a i2_a i0_a v2_v v0_v".split()}  # noqa: SIM905
_SCALARS = ("frequency_hz", "v1_v", "noise_a", "noise_v", "reversed_rotation", "derived_line")
_MEMORY, _FIT = TypeAdapter(Memory), TypeAdapter(Fit)
_OK = Check(status="ok", summary="")


def entry_columns(entry: Entry) -> Row:
    """The first point's main fields have columns. All else is JSON, so a new field or check needs no migration."""
    evidence: Row = {"points": [{}]}
    if entry.measurement:
        evidence = entry.measurement.model_dump(mode="json", exclude_defaults=True)
    first = evidence["points"][0]
    row: Row = {name: first.pop(name, None) for name in _SCALARS}
    for name, (real, imaginary) in _PHASORS.items():
        row[real], row[imaginary] = first.pop(name, (None, None))
    if evidence["points"] == [{}]:
        del evidence["points"]
    if attention := flagged(entry.checks):
        evidence["checks"] = {name: check.model_dump(mode="json") for name, check in attention.items()}
    return row | {
        "time": entry.time,
        "alone": entry.diagnosis.model_dump_json(exclude_defaults=True) if entry.diagnosis else None,
        "evidence": json.dumps(evidence, separators=(",", ":")) if evidence else None,
        "figures": _main_figures(entry.checks) or None,
    }


def _main_figures(checks: Mapping[str, Check]) -> dict[str, float | None]:
    assessed = {name: check for name, check in checks.items() if check.status != "not_assessed"}
    figures = {name: check.figures.get(CHECKS[name].main_figure) for name, check in assessed.items()}
    return {name: None if figure is None else round(figure, 2) for name, figure in figures.items()}


def entry_of(row: Row) -> Entry:
    """Return a stored record. Of a check that was `ok`, only that is left."""
    evidence = json.loads(row["evidence"] or "{}")
    checks = dict.fromkeys(row["figures"] or (), _OK)
    checks |= {name: Check.model_validate(check) for name, check in evidence.pop("checks", {}).items()}
    measurement = None
    if row["frequency_hz"] is not None:
        first = evidence.setdefault("points", [{}])[0]
        first |= {name: row[name] for name in _SCALARS if row[name] is not None}
        first |= {name: complex(row[re], row[im]) for name, (re, im) in _PHASORS.items() if row[re] is not None}
        measurement = Measurement.model_validate(evidence)
    diagnosis = Diagnosis.model_validate_json(row["alone"]) if row["alone"] else None
    return Entry(row["time"], measurement, diagnosis, checks, None if row["metered"] else row["digest"])


def verdict_columns(step: Step, by_model: Diagnosis | None = None) -> Row:
    """`by_model` is the record's diagnosis with the motor's model."""
    residual, prediction, opinion = step.residual, None, None
    if by_model:
        predictions = [finding.prediction for finding in by_model.findings if finding.prediction is not None]
        prediction = json.dumps(predictions[-1]) if predictions else None
        if step.overruled_by is by_model:
            opinion = by_model.model_dump_json(exclude={"measurement", "checks"}, exclude_defaults=True)
    return {
        "verdict": step.verdict,
        "condition": step.condition,
        "cause": step.cause,
        "phase": step.phase,
        "prediction": prediction,
        "opinion": opinion,
        "residual_re_a": residual.value_a.real if residual else None,
        "residual_im_a": residual.value_a.imag if residual else None,
        "threshold_a": residual.threshold_a if residual else None,
        "detection_limit_a": step.limit_a,
        "baseline_version": step.version,
    }


def dump_memory(memory: Memory, *, with_fit: bool = True) -> str:
    return _MEMORY.dump_json(memory, exclude=None if with_fit else {"learner": {"fit"}}).decode()


def dump_fit(fit: Fit | None) -> str | None:
    return _FIT.dump_json(fit).decode() if fit else None


def load_memory(text: str | None, fit: str | None = None) -> Memory:
    memory = _MEMORY.validate_json(text) if text else Memory()
    if fit:
        memory.learner.fit = _load_fit(fit)
    return memory


@functools.lru_cache(maxsize=4096)
def _load_fit(text: str) -> Fit:
    return _FIT.validate_json(text)


@functools.lru_cache(maxsize=16384)
def load_nameplate(text: str) -> Motor:
    return Motor.model_validate_json(text)
