"""One diagnosis for a whole log: whether a short began, when, where and how large."""

from dataclasses import replace

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.results import Diagnosis, Event, Exhibits, Finding, Timeline
from interturn.core.machine.motor import Motor
from interturn.core.types import Connection
from interturn.diagnosis import diagnose_measurement, diagnose_run
from interturn.features.residual import misfit
from interturn.history import METER, Step
from interturn.history.levels import alarm_level_a
from interturn.logs import wording
from interturn.logs.fitness import Unfit, dead_at_the_end, why_not_healthy, why_unfit
from interturn.logs.following import Followed, Stretch, find_stretches, follow_spells, residual_of
from interturn.logs.preparation import Prepared, prepare
from interturn.logs.screening import Status
from interturn.logs.spells import READINGS_PER_SPELL, without_voltages
from interturn.methods.checks import check_point, leading_step, unassessed

_MOST_IN_A_RUN = 4
_SAME_SIZE = 0.3
_RECENT_SPELLS = 12
_GRAVITY = {"inconclusive": 0, "healthy": 1, "suspect": 2, "fault": 3}


def diagnose_log(
    recording: Recording,
    *,
    motor: Motor | None = None,
    baseline: Baseline | None = None,
    connection: Connection | None = None,
) -> Diagnosis:
    """Follow a recording's `log` as one history. Without a baseline, one is learnt from the log's first part."""
    assert recording.log is not None
    motor = motor or (baseline.motor if baseline else None)
    prepared = prepare(recording.log, motor, baseline)
    notes, timeline = [*recording.notes, *prepared.notes], None
    if unfit := why_unfit(prepared, motor):
        diagnosis = _inconclusive(unfit)
    else:
        if baseline and (why := _why_not(baseline, prepared, motor)):
            notes.append(f"The baseline was not used, because {why}.")
            baseline = None
        followed = follow_spells(prepared.spells, motor, baseline)
        if baseline is None and followed.follower.memory.learner.baseline:
            notes.append("The baseline was learnt from the log's own first part.")
        diagnosis, timeline = (
            _conclude(followed, prepared, connection, given=baseline is not None),
            _timeline(followed, prepared),
        )
    exhibits = Exhibits(recording, timeline=timeline, motor=motor, start_time=recording.start_time)
    # No one measurement stands for a log, so there is none to judge again.
    update = {"source": recording.source, "notes": (*notes, *diagnosis.notes), "measurement": None}
    return diagnosis.model_copy(update={**update, "exhibits": exhibits})


def _why_not(baseline: Baseline, prepared: Prepared, motor: Motor | None) -> str | None:
    if baseline.instrument.sample_rate_hz or baseline.zero_sequence_ratio is not None:
        return "it was learnt from waveforms, whose sensors have other errors than this meter's"
    return misfit(next(iter(prepared.spells)).measurement.points[0], motor, baseline)


def _inconclusive(unfit: Unfit) -> Diagnosis:
    return Diagnosis(
        source="",
        verdict="inconclusive",
        headline=unfit.headline,
        cause="sensor" if unfit.condition == "sensor_fault" else None,
        reason=f"{unfit.headline}. {unfit.reason}",
        next_step=unfit.next_step,
        condition=unfit.condition,
        checks=unassessed(unfit.headline),
        findings=(Finding(method="sequence", summary=f"{unfit.headline}.", abstained=True),),
    )


def _conclude(followed: Followed, prepared: Prepared, connection: Connection | None, *, given: bool) -> Diagnosis:
    stretches = find_stretches(followed, prepared)
    recent = [step for step in followed.steps if step.verdict != "inconclusive"][-_RECENT_SPELLS:]
    if stretches:
        diagnosis = _flagged(stretches, prepared, connection)
    elif sound := [step for step in recent if step.verdict == "healthy"]:
        found = _by_currents(prepared, sound[-1], connection)
        diagnosis = found or _healthy(sound, prepared, connection, given=given)
    else:
        diagnosis = followed.steps[-1].diagnosis()
    if diagnosis.verdict != "fault" and (unfit := dead_at_the_end(prepared)):
        if diagnosis.verdict != "suspect":
            return _inconclusive(unfit)
        diagnosis = diagnosis.model_copy(update={"notes": (f"{unfit.headline} at the end. {unfit.next_step}",)})
    if diagnosis.verdict == "healthy" and (unfit := why_not_healthy(prepared, followed.steps[-1].motor)):
        return _inconclusive(unfit)
    points = [step.entry.measurement.points[0] for step in followed.steps[-_RECENT_SPELLS:] if step.entry.measurement]
    usual = sorted(points, key=lambda point: abs(point.i1_a))[len(points) // 2]
    checks = check_point(usual, followed.follower.motor, angle_known=bool(prepared.spells.has_power_factor[-1]))
    finding = diagnosis.findings[0].model_copy(update={"summary": f"{diagnosis.headline}."})
    step = diagnosis.next_step
    next_step = leading_step("healthy", step, checks) if diagnosis.verdict == "healthy" else step
    return diagnosis.model_copy(update={"checks": checks, "findings": (finding,), "next_step": next_step})


def _flagged(stretches: list[Stretch], prepared: Prepared, connection: Connection | None) -> Diagnosis:
    """The gravest stretch stands, and of those the largest, or the one that still goes on if it is about as large."""
    judged = [(stretch, _diagnose_stretch(stretch, connection)) for stretch in stretches]
    worst, diagnosis = max(
        judged,
        key=lambda pair: (_GRAVITY[pair[1].verdict], abs(pair[0].residual_a) * (1 + 2 * _SAME_SIZE * pair[0].to_end)),
    )
    events = tuple(_event(stretch, own, stretch.residual_a, prepared) for stretch, own in judged)
    return diagnosis.model_copy(update={"events": events, **wording.flagged(diagnosis, worst, len(events), prepared)})


def _by_currents(prepared: Prepared, reference: Step, connection: Connection | None) -> Diagnosis | None:
    """Where the voltages are lost for good, the currents alone still show a large short that begins afterwards."""
    log, lost_s = prepared.log, prepared.spells.end_s[-1]
    if (prepared.status[log.readings.time_s > lost_s] == Status.NO_VOLTAGES).sum() < 2 * READINGS_PER_SPELL:
        return None
    readings = without_voltages(log.readings, np.ones(len(log.readings), dtype=bool))
    alone = prepare(replace(log, readings=readings, reversed_rotation=prepared.reversed_rotation), reference.motor)
    stretches = find_stretches(follow_spells(alone.spells, reference.motor, None), alone)
    later = [stretch for stretch in stretches if stretch.start_s > lost_s]
    return _flagged(later, alone, connection) if later else None


def _event(stretch: Stretch, diagnosis: Diagnosis, residual_a: complex, prepared: Prepared) -> Event:
    origin_s = prepared.log.readings.time_s[0]
    return Event(
        start_s=stretch.start_s - origin_s,
        end_s=stretch.end_s - origin_s,
        from_start=stretch.from_start,
        to_end=stretch.to_end,
        cause=diagnosis.cause or "unknown",
        phase=diagnosis.phase,
        residual_a=abs(residual_a),
        angle_deg=float(np.degrees(np.angle(residual_a))),
    )


def _diagnose_stretch(stretch: Stretch, connection: Connection | None) -> Diagnosis:
    """Judge together a few spells of the final size, at loads far apart: a joint's size follows the load."""
    size_a = stretch.residual_a
    typical = min(stretch.steps[-5:], key=lambda step: abs(residual_of(step) - size_a))
    run = [typical]
    # By the nameplate every spell has the same built-in error, so several say no more than one.
    if typical.residual and typical.residual.reference == "baseline":
        load_a = _current_a(typical)
        grown = [
            place
            for place, step in enumerate(stretch.steps)
            if abs(_current_a(step) - load_a) < 0.1 * load_a
            and abs(residual_of(step) - size_a) > max(_SAME_SIZE * abs(size_a), typical.residual.threshold_a)
        ]
        since = [step for step in stretch.steps[max(grown, default=0) + 1 :] if step is not typical]
        since.sort(key=_current_a)
        places = np.unique(np.linspace(0, len(since) - 1, min(len(since), _MOST_IN_A_RUN - 1)).round().astype(int))
        run = [*(since[place] for place in places), typical]
    together = _in_words(run, connection)
    return together if together.verdict in ("suspect", "fault") else _in_words([typical], connection)


def _in_words(run: list[Step], connection: Connection | None) -> Diagnosis:
    measurements = [step.entry.measurement for step in run if step.entry.measurement]
    return diagnose_run(measurements, motor=run[-1].motor, baseline=run[-1].baseline, connection=connection)


def _current_a(step: Step) -> float:
    return abs(step.decision.point.i1_a) if step.decision else 0.0


def _healthy(sound: list[Step], prepared: Prepared, connection: Connection | None, *, given: bool) -> Diagnosis:
    """State the size at which the history would have raised an episode, which is more than one spell's limit."""

    def limit_a(step: Step) -> float:
        decision = step.decision
        assert decision is not None
        margin_a = alarm_level_a(step, (), METER) - decision.residual.threshold_a
        return decision.limit_a + max(0.0, margin_a - decision.unseen_supply_a)

    step = sorted(sound, key=limit_a)[len(sound) // 2]
    assert step.entry.measurement is not None
    diagnosis = _in_words([step], connection)
    by_nameplate = None if given else diagnose_measurement(step.entry.measurement, motor=step.motor)
    limits = {"detection_limit_a": limit_a(step), "detection_limit_pct": step.motor and step.pct_per_a * limit_a(step)}
    diagnosis = diagnosis.model_copy(update=limits)
    return diagnosis.model_copy(update=wording.healthy(diagnosis, by_nameplate, prepared))


def _timeline(followed: Followed, prepared: Prepared) -> Timeline:
    spells = prepared.spells
    return Timeline(
        time_s=(spells.start_s + spells.end_s) / 2 - prepared.log.readings.time_s[0],
        frequency_hz=np.full(len(spells), np.nan),
        current_a=np.abs(spells.i1_a),
        residual_a=followed.residuals_a,
        steady=np.ones(len(spells), dtype=bool),
    )
