"""Combine the sequence method, the checks and any trained model into one diagnosis."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.errors import InputError, InterturnError
from interturn.core.findings.baseline import Baseline, load_baseline
from interturn.core.findings.checks import Check, Checks
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.method import History, Method, Observation
from interturn.core.findings.results import Cause, Diagnosis, Exhibits, Finding
from interturn.core.machine.motor import Motor, load_motor
from interturn.core.support.files import PathLike
from interturn.core.types import Connection
from interturn.diagnosis.quality.refusal import Refusal
from interturn.diagnosis.stages import ONE_CURRENT, Measured, measure
from interturn.diagnosis.stretches import Stretch
from interturn.diagnosis.tracking.steady import FEWEST_CYCLES, close_runs
from interturn.diagnosis.with_model import with_finding
from interturn.diagnosis.wording import describe, odds, why_withheld
from interturn.features.machines import as_driven
from interturn.methods.checks import Checked, check_point, leading_step, run_checks, unassessed
from interturn.methods.sequence import Decision, ampere_turns_pct, bolted_turn_pct, decide, decide_run
from interturn.methods.sequence.severity import measure_severity

_SUPPLY_LIMIT = 0.021  # EN 50160 allows a public supply 2% of unbalance.
_NOTABLE_ZERO_SEQUENCE = 0.03
_LONGEST_OBSERVATION_S = 60.0
_LONGEST_EXHIBIT_S = 5.0
_NO_SAMPLES = Finding(method="model", summary="The judged stretch has too few whole cycles at hand.", abstained=True)


def references(
    motor: Motor | PathLike | None, baseline: Baseline | PathLike | None
) -> tuple[Motor | None, Baseline | None]:
    """Load whichever is given as a path. The nameplate defaults to the baseline's."""
    learnt = load_baseline(baseline) if isinstance(baseline, str | os.PathLike) else baseline
    nameplate = load_motor(motor) if isinstance(motor, str | os.PathLike) else motor
    if not isinstance(nameplate, Motor | None):
        raise InputError("A nameplate must be a Motor, or the path of its file.", "motor")
    if not isinstance(learnt, Baseline | None):
        raise InputError("A baseline must be a Baseline, or the path of its file.", "baseline")
    return nameplate or (learnt.motor if learnt else None), learnt


def diagnose(
    recording: Recording | Iterable[Recording],
    *,
    motor: Motor | PathLike | None = None,
    baseline: Baseline | PathLike | None = None,
    model: Method | None = None,
    history: History = (),
    connection: Connection | None = None,
    refitted: bool = False,
) -> Diagnosis:
    """Say whether a recording shows an inter-turn short, and check the rest of the motor.

    `recording` may be the consecutive pieces of a long one. `motor` defaults to the baseline's, and `connection` serves
    where no nameplate states one. `refitted` says that the clamps and probes were put on afresh since the baseline.
    `history` is the `features` of a model's findings on the same motor's earlier records, oldest first. Data that
    cannot be judged gives an `inconclusive` diagnosis, not an error.
    """
    motor, baseline = references(motor, baseline)
    measured = measure(recording, motor, refitted=refitted, known_hz=baseline.frequency_range_hz if baseline else None)
    first, result, samples = measured.first, measured.result, measured.samples
    decision = decide(result, motor, baseline, connection=connection) if isinstance(result, Measurement) else None
    stretch = samples.stretch(decision, _LONGEST_OBSERVATION_S) if samples else None
    observation = _observation(stretch, motor, baseline, history)
    checked = _checked(measured, observation, motor)
    if isinstance(result, Refusal):
        diagnosis = _inconclusive(result, first.source, measured.notes)
    else:
        assert decision is not None
        diagnosis = _worded(decision, result, motor, first.source, measured.notes, connection)
    if model and (result is ONE_CURRENT or (decision and decision.withheld in (None, "current_control", "no_ratio"))):
        diagnosis = with_finding(diagnosis, model.assess(observation) if observation else _NO_SAMPLES)
    shown = stretch.recording if stretch else first
    exhibits = Exhibits(
        shown.between(0, _LONGEST_EXHIBIT_S) if shown.duration_s > _LONGEST_EXHIBIT_S else shown,
        stretch.start_s if stretch else 0.0,
        samples.timeline(decision) if samples else None,
        motor,
        rotor_spectrum=checked.rotor_spectrum,
        start_time=first.start_time,
    )
    return _with_checks(diagnosis, checked.checks, exhibits=exhibits)


def measure_and_check(recording: Recording, motor: Motor | None) -> tuple[Measurement | Diagnosis, Checks]:
    """Do the part of `diagnose` that needs no reference. What cannot be measured gets its diagnosis at once."""
    measured = measure(recording, motor)
    stretch = measured.samples.stretch(None, _LONGEST_OBSERVATION_S) if measured.samples else None
    result, checks = measured.result, _checked(measured, _observation(stretch, motor, None, ()), motor).checks
    return _inconclusive(result, "", measured.notes) if isinstance(result, Refusal) else result, checks


def diagnose_measurement(
    measurement: Measurement, *, motor: Motor | None = None, baseline: Baseline | None = None, source: str = ""
) -> Diagnosis:
    """Judge the `measurement` of an earlier diagnosis anew, for example against another baseline."""
    motor, baseline = references(motor, baseline)
    diagnosis = _worded(decide(measurement, motor, baseline), measurement, motor, source, ())
    return _with_checks(diagnosis, check_point(measurement.points[0], motor))


def diagnose_run(
    measurements: Sequence[Measurement],
    *,
    motor: Motor | None = None,
    baseline: Baseline | None = None,
    source: str = "",
    connection: Connection | None = None,
) -> Diagnosis:
    """Judge several records of one motor, oldest first, that share one cause. The checks are the newest one's."""
    motor, baseline = references(motor, baseline)
    decision = decide_run(measurements, motor, baseline, connection=connection)
    diagnosis = _worded(decision, measurements[-1], motor, source, (), connection)
    return _with_checks(diagnosis, check_point(measurements[-1].points[0], motor))


def unreadable(source: str, error: InterturnError) -> Diagnosis:
    """Return the diagnosis that stands for a file that could not be read."""
    step = "Put that right, and try again."
    refusal = Refusal("unusable", "The file could not be read", error.message, step, error.parameter)
    return _with_checks(_inconclusive(refusal, source, ()), unassessed(refusal.headline))


def observe(
    recording: Recording, *, motor: Motor | None = None, baseline: Baseline | None = None, history: History = ()
) -> Observation:
    """Return the checked, steady stretch that `diagnose` would hand to a model. Raises InputError if there is none."""
    motor, baseline = references(motor, baseline)
    measured = measure(recording, motor, known_hz=baseline.frequency_range_hz if baseline else None)
    result, why = measured.result, "Too few cycles in a row are whole."
    decision = decide(result, motor, baseline) if isinstance(result, Measurement) else None
    stretch = measured.samples.stretch(decision, _LONGEST_OBSERVATION_S) if measured.samples else None
    if observation := _observation(stretch, motor, baseline, history):
        return observation
    if refusal := measured.refusal:
        why = f"{refusal.headline}. {refusal.reason} {refusal.next_step}"
    raise InputError(f"{recording.source or 'The recording'} cannot be used. {why}")


def _observation(
    stretch: Stretch | None, motor: Motor | None, baseline: Baseline | None, history: History
) -> Observation | None:
    """Return what a method needs, or None if no whole stretch of samples is at hand."""
    if stretch is None:
        return None
    recording = stretch.recording
    if recording.kind != "cycle":
        finite = np.isfinite(sum(recording.signals.values()))
        if 0 < np.count_nonzero(finite) < finite.size:
            run = max(close_runs(np.flatnonzero(finite)), key=len)
            recording = recording.between(run[0] / recording.sample_rate_hz, (run[-1] + 1) / recording.sample_rate_hz)
        if recording.duration_s * stretch.frequency_hz < FEWEST_CYCLES - 1:
            return None
    return Observation(recording, stretch.frequency_hz, stretch.point, motor, baseline, history)


def _checked(measured: Measured, observation: Observation | None, motor: Motor | None) -> Checked:
    result = measured.result
    if observation:
        return run_checks(observation)
    if isinstance(result, Refusal):
        return Checked(unassessed(result.headline), None)
    return Checked(check_point(result.points[0], motor), None)


def _with_checks(diagnosis: Diagnosis, checks: Checks, exhibits: Exhibits | None = None) -> Diagnosis:
    diagnosis = _voltages_first(diagnosis, checks["voltage"])
    next_step = leading_step(diagnosis.verdict, diagnosis.next_step, checks)
    return diagnosis.model_copy(update={"checks": checks, "next_step": next_step, "exhibits": exhibits})


def _voltages_first(diagnosis: Diagnosis, voltage: Check) -> Diagnosis:
    """Lead with the remedy for voltages that were left out, which may be truly wrong. Only a fault is more urgent."""
    point = diagnosis.measurement.points[0] if diagnosis.measurement else None
    if point is None or point.read_voltage_v is None or point.v1_v or diagnosis.verdict == "fault":
        return diagnosis
    next_step = f"{voltage.summary}, so they were not used. {voltage.next_step} Then diagnose this recording again."
    if diagnosis.verdict == "suspect" or diagnosis.parameter:
        next_step += f" Meanwhile: {diagnosis.next_step[:1].lower()}{diagnosis.next_step[1:]}"
    return diagnosis.model_copy(update={"next_step": next_step, "parameter": diagnosis.parameter or "scale"})


def _inconclusive(refusal: Refusal, source: str, notes: tuple[str, ...]) -> Diagnosis:
    return Diagnosis(
        source=source,
        verdict="inconclusive",
        headline=refusal.headline,
        cause=refusal.cause,
        reason=f"{refusal.headline}. {refusal.reason}",
        next_step=refusal.next_step,
        parameter=refusal.parameter,
        condition=refusal.condition,
        findings=(Finding(method="sequence", summary=f"{refusal.headline}.", abstained=True),),
        notes=notes,
    )


def _confidence(decision: Decision) -> Literal["high", "medium", "low"]:
    residual, odds = decision.residual, decision.probabilities
    if decision.verdict == "healthy":
        learnt = residual.reference == "baseline" and residual.in_range
        return "low" if decision.excess > 0.8 else "high" if learnt else "medium"
    if decision.verdict == "suspect":
        return "low" if odds["sound"] + odds["scatter"] > 0.05 else "medium"
    return "high" if sum(odds.get(name, 0) for name in ("short", "joint", "open_line")) > 0.99 else "medium"


def _worded(
    decision: Decision,
    measurement: Measurement,
    motor: Motor | None,
    source: str,
    measured_notes: tuple[str, ...],
    connection: Connection | None = None,
) -> Diagnosis:
    motor = as_driven(motor) if decision.point.drive else motor
    if decision.withheld:
        refused = _inconclusive(why_withheld(decision, measurement), source, measured_notes)
        return refused.model_copy(update={"measurement": measurement})
    words, point, verdict = describe(decision, motor), decision.point, decision.verdict
    notes = [*measured_notes, *decision.notes]
    cause: Cause | None = decision.cause
    if not point.drive and point.v1_v and point.v2_v and abs(point.v2_v) > _SUPPLY_LIMIT * point.v1_v:
        cause = cause or "supply"
    if (share := abs((point.i0_a or 0) / point.i1_a)) > _NOTABLE_ZERO_SEQUENCE:
        notes.append(
            f"The currents do not sum to zero (I0 is {share:.0%} of I1), most often because the clamps differ."
        )
    if motor is None:
        notes.append("Without a nameplate, severity is in amperes, and it is unknown whether one turn would be seen.")
    if not (connection or (motor and motor.connection)):
        notes.append("The connection is not stated, so a star winding was assumed.")
    sized = verdict != "healthy" and cause not in ("sensor", "open_phase")
    return Diagnosis(
        source=source,
        verdict=verdict,
        headline=words.headline,
        cause=cause,
        phase=decision.phase,
        severity=measure_severity(decision, motor) if sized else None,
        events=decision.events,
        detection_limit_a=decision.limit_a,
        detection_limit_pct=ampere_turns_pct(decision.limit_a, motor) if motor else None,
        bolted_turn_pct=bolted_turn_pct(motor, point) if motor else None,
        confidence=_confidence(decision),
        reason=words.reason,
        next_step=words.next_step,
        point=point,
        residual=decision.residual,
        explanations=odds(decision),
        measurement=measurement,
        findings=(
            Finding(
                method="sequence", summary=f"{words.headline}.", verdict=verdict, cause=cause, phase=decision.phase
            ),
        ),
        notes=tuple(notes),
    )
