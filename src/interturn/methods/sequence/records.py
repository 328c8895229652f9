"""Decide on a whole record, or on a run of records, by every reference that applies."""

import math
from collections.abc import Sequence
from dataclasses import replace

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Change, Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Event, Verdict
from interturn.core.machine.motor import Motor
from interturn.core.types import Connection
from interturn.features.machines import as_driven, may_control_current
from interturn.features.prior import is_oriented, scale_current_a
from interturn.features.residual import explain, misfit
from interturn.methods.sequence import assumptions as assume
from interturn.methods.sequence.decision import Decision, conclude, unseen_supply_a
from interturn.methods.sequence.drives import of_drive
from interturn.methods.sequence.evidence import Evidence, Setting, of_change, of_state
from interturn.methods.sequence.geometry import degrees
from interturn.methods.sequence.reference import from_baseline, from_nameplate

_GRAVITY: dict[Verdict, int] = {"healthy": 0, "inconclusive": 0, "suspect": 1, "fault": 2}
_LOAD_BAND = 0.2  # of rated current
_MOST_BANDS = 4
_OUT_OF_RANGE = "The baseline never saw this load, voltage or frequency, so its limit is wider here."
_OTHER_INSTRUMENT = "The sample rate or the channels' names are not the baseline's, so the instrument may be another."


def decide(
    measurement: Measurement, motor: Motor | None, baseline: Baseline | None, *, connection: Connection | None = None
) -> Decision:
    """Weigh the explanations of each state and each change of a record. The gravest verdict and the finest limit stand.

    `motor` defaults to the baseline's. `connection` serves where no nameplate states one.
    """
    setting = _setting(measurement, motor, baseline, connection)
    runs = [_points_of_a_run(measurement)] if measurement.points[0].drive else [[each] for each in measurement.points]
    states = [_of_states(points, setting) for points in runs]
    return _with_changes(states, measurement.changes, measurement, setting)


def decide_run(
    measurements: Sequence[Measurement],
    motor: Motor | None,
    baseline: Baseline | None,
    *,
    connection: Connection | None = None,
) -> Decision:
    """Weigh the explanations of several records, oldest first, that share one cause.

    A short stays as the load changes, while a joint's or a clamp's asymmetry follows it. Records whose hook-up differs
    from the newest one's are left out. The size and the limit are those at the newest record's load.
    """
    newest = measurements[-1]
    setting = _setting(newest, motor, baseline, connection)
    wanted = _hookup(newest.points[0], setting)
    points = [point for each in measurements for point in _points_of_a_run(each) if _hookup(point, setting) == wanted]
    changes = [change for each in measurements for change in each.changes]
    return _with_changes([_of_states(_by_load(points, setting), setting)], changes, newest, setting)


def _points_of_a_run(measurement: Measurement) -> list[OperatingPoint]:
    """Return the main point, after any others of a drive that turn its way."""
    main, *others = measurement.points
    return [*(point for point in others if point.drive and point.reversed_rotation == main.reversed_rotation), main]


def _evidence(point: OperatingPoint, setting: Setting) -> Evidence:
    if point.drive:
        return of_drive(point, setting)
    motor, baseline = setting.motor, setting.baseline
    return of_state(point, from_baseline(point, motor, baseline) if baseline else from_nameplate(point, motor), setting)


def _setting(
    measurement: Measurement, motor: Motor | None, baseline: Baseline | None, connection: Connection | None
) -> Setting:
    motor = motor or (baseline.motor if baseline else None)
    motor = as_driven(motor) if measurement.points[0].drive else motor
    likeness = measurement.instrument.likeness(baseline.instrument) if baseline else "unknown"
    return Setting(motor, baseline, (motor and motor.connection) or connection, measurement.refitted, likeness)


def _of_states(points: Sequence[OperatingPoint], setting: Setting) -> Decision:
    """Decide by the baseline where it applies. The nameplate may add a finer limit, or a graver verdict."""
    motor, baseline = setting.motor, setting.baseline
    if baseline and not baseline.has_voltages and points[-1].voltage_is_assumed:
        points = [point.without_voltages() for point in points]
    why_not = baseline and misfit(points[-1], motor, baseline)
    unlearnt = setting._replace(baseline=None, instrument="unknown")
    if baseline is None or why_not:
        decision = conclude([_evidence(point, unlearnt) for point in points])
        if decision.verdict == "healthy" and points[-1].voltage_is_assumed:
            # The doubt about the voltages' names may spare a motor a false alarm, but it must not earn it `healthy`.
            trusted = [point.model_copy(update={"read_voltage_v": None}) for point in points]
            if conclude([_evidence(point, unlearnt) for point in trusted]).flagged:
                decision = decision.withhold("no_ratio")
        return replace(decision, notes=(f"The baseline was not used, because {why_not}.",)) if why_not else decision

    learnt = conclude([_evidence(point, setting) for point in points])
    if not learnt.residual.in_range:
        learnt = replace(learnt, notes=(_OUT_OF_RANGE,))
    if setting.instrument == "other" and not setting.refitted:
        learnt = replace(learnt, notes=(*learnt.notes, _OTHER_INSTRUMENT))
    finest_a = assume.SIGMAS * assume.BUILT_IN_OF_RATED * baseline.scale_current_a
    if learnt.verdict == "fault" or (learnt.verdict == "healthy" and learnt.limit_a < finest_a):
        return learnt
    run = [_evidence(point, unlearnt) for point in points]
    size_a, allowed_a = abs(run[-1].residual_a), run[-1].thresholds_a()[1] + unseen_supply_a(run[-1])
    if learnt.verdict == "suspect":
        # A large short is plain whatever the sensors did meanwhile.
        plain = size_a > allowed_a and (decision := conclude(run)).verdict == "fault"
        return decision if plain else learnt
    if learnt.size_a + allowed_a < learnt.limit_a and size_a > allowed_a:
        return conclude(run)  # The baseline knows less here than the nameplate does.
    return replace(learnt, limit_a=min(learnt.limit_a, size_a + allowed_a))


def _with_changes(
    states: list[Decision], changes: Sequence[Change], measurement: Measurement, setting: Setting
) -> Decision:
    decisions, events = list(states), []
    for change in changes:
        step = conclude([of_change(change, setting)])
        if step.flagged:
            decisions.append(replace(step, notes=states[0].notes))
            events.append(_event(step, change))
        # A step shows what a state cannot: that a sensor changed, or that I1 fell as a generator's does.
        if not change.brief and step.verdict != "fault" and step.cause != "sensor":
            state = _of_states([change.during], setting)
            if state.flagged:
                decisions.append(state if step.phase or not step.flagged else replace(state, phase=None))
    gravest = max(decisions, key=_weight)
    return _vouch(replace(gravest, events=tuple(events)) if events else gravest, measurement, setting.motor)


def _weight(decision: Decision) -> tuple[int, bool, float]:
    """Sorts by verdict, then by the finer limit. Flagged ones sort by whether they name a short or a sensor, then by
    the residual less what its reference allows."""
    if not decision.flagged:
        return 0, False, -decision.limit_a
    is_telling = decision.could_be_short or decision.cause != "unknown"
    return (
        _GRAVITY[decision.verdict],
        is_telling,
        decision.size_a - (0 if decision.change else decision.residual.threshold_a),
    )


def _event(step: Decision, change: Change) -> Event:
    return Event(
        start_s=change.start_s,
        end_s=change.end_s,
        from_start=change.from_start,
        to_end=change.to_end,
        cause=step.cause or "unknown",
        phase=step.phase,
        residual_a=step.size_a,
        angle_deg=degrees(step.residual.value_a),
    )


def _vouch(decision: Decision, measurement: Measurement, motor: Motor | None) -> Decision:
    """Withhold a verdict that the record cannot earn."""
    point = decision.point
    if measurement.dead_clamp and decision.verdict != "fault":
        return decision.withhold("dead_clamp")
    if measurement.clipped_share > assume.HEAVY_CLIPPING and decision.verdict != "fault" and not decision.events:
        return decision if decision.excess > 2 else decision.withhold("clipped")
    if decision.flagged:
        return decision
    if point.v1_v is None and may_control_current(motor, point.frequency_hz):
        return decision.withhold("current_control")
    # Without a nameplate, the supply's part was reckoned on a higher rated current than the rest.
    limit_a = decision.limit_a - (0 if motor else (1 - assume.IDLE_SHARE) * decision.unseen_supply_a)
    return (
        decision.withhold("too_coarse")
        if limit_a >= assume.COARSEST_LIMIT * scale_current_a(point, motor)
        else decision
    )


def _hookup(point: OperatingPoint, setting: Setting) -> tuple[object, ...]:
    """Return what must agree between records for their evidence to have one shape."""
    motor, baseline = setting.motor, setting.baseline
    return (
        (point.i0_a is None, point.v1_v is None, point.v0_v is None, bool(point.aliased), point.from_magnitudes),
        (point.derived_line, point.derived_voltage, point.reversed_rotation, is_oriented(point, motor), point.drive),
        (baseline and misfit(point, motor, baseline), motor and abs(point.i1_a) > 1.25 * motor.rated_current_a),
    )


def _by_load(points: list[OperatingPoint], setting: Setting) -> list[OperatingPoint]:
    """Average records of like load, since they share their reference's errors. The newest one's comes last."""
    width_a = _LOAD_BAND * scale_current_a(points[-1], setting.motor)
    bands: dict[tuple[int, int], list[OperatingPoint]] = {}
    for point in reversed(points):
        load_a = point.i1_a.real if point.drive else abs(point.i1_a)  # A drive may brake.
        band = round(load_a / width_a), round(10 * math.log(point.frequency_hz / points[-1].frequency_hz))
        bands.setdefault(band, []).append(point)
    return [_mean(band, setting) for band in list(bands.values())[:_MOST_BANDS]][::-1]


def _mean(points: list[OperatingPoint], setting: Setting) -> OperatingPoint:
    count = len(points)
    if count == 1:
        return points[0]
    names = ("frequency_hz", "i1_a", "i2_a", "i0_a", "v1_v", "v2_v", "v0_v", "noise_a", "noise_v")
    mean = {
        name: sum(getattr(point, name) for point in points) / count
        for name in names
        if getattr(points[0], name) is not None
    }
    # Errors such as a meter's rounding repeat from record to record, so noise averages only as far as a half.
    kept = max(0.5, count**-0.5)
    residuals_a = [explain(point, setting.motor, setting.baseline).residual_a for point in points]
    centre_a = sum(residuals_a) / count
    scatter_a = math.sqrt(sum(abs(each - centre_a) ** 2 for each in residuals_a) / count / (count - 1))
    mean |= {"noise_a": max(kept * mean["noise_a"], scatter_a), "noise_v": kept * mean["noise_v"]}
    return points[0].model_copy(update=mean)
