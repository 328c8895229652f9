"""Learn a baseline from recordings, refusing any that does not look sound."""

from collections.abc import Iterable

from interturn.core.data.recording import Recording
from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Measurement
from interturn.core.machine.motor import Motor
from interturn.core.support.files import PathLike
from interturn.core.support.quantities import amperes
from interturn.diagnosis.diagnosing import references
from interturn.diagnosis.quality.refusal import Refusal
from interturn.diagnosis.stages import ONE_CURRENT, Measured, measure
from interturn.diagnosis.wording import describe, why_withheld
from interturn.features.residual import unexplained_i2
from interturn.methods.sequence import decide, fit_baseline

_FEWEST_TO_COMPARE = 4
_MOST_TO_COMPARE = 10
_STRANGER_EXCESS = 2.0


def learn_baseline(
    recordings: Iterable[Recording | Iterable[Recording]], *, motor: Motor | PathLike | None = None
) -> Baseline:
    """Learn what a sound motor shows. Raises InputError, naming the recording, if one looks faulty or miswired."""
    motor, _ = references(motor, None)
    named = [_sound(measure(recording, motor), place, motor) for place, recording in enumerate(recordings, 1)]
    measurements = [measurement for _, measurement in named]
    baseline = fit_baseline(measurements, motor=motor)
    if len(named) >= _FEWEST_TO_COMPARE:
        sizes_a = [abs(unexplained_i2(each.points[0], motor, baseline)) for each in measurements]
        for place in sorted(range(len(named)), key=sizes_a.__getitem__)[-_MOST_TO_COMPARE:][::-1]:
            _check_against_the_rest(*named[place], measurements[:place] + measurements[place + 1 :], motor)
    return baseline


def _sound(measured: Measured, place: int, motor: Motor | None) -> tuple[str, Measurement]:
    name, result = measured.first.source or f"Recording {place}", measured.result
    if result is ONE_CURRENT:
        raise InputError(f"{name} has one current, and a baseline needs two or three. Record another phase as well.")
    if isinstance(result, Refusal):
        raise InputError(f"{name} cannot go into a baseline. {result.headline}. {result.reason} Leave it out.")
    if measured.hookup and measured.hookup.corrections:
        raise InputError(f"{name} looks miswired. {measured.hookup.corrections[0]} Put that right and record again.")
    decision = decide(result, motor, None)
    if decision.withheld and not decision.learnable:
        refusal = why_withheld(decision, result)
        raise InputError(f"{name} cannot go into a baseline. {refusal.headline}. {refusal.next_step}")
    if not decision.learnable:
        headline = describe(decision, motor).headline
        raise InputError(
            f"{name} looks faulty, so it cannot go into a baseline. {headline}. Leave it out, or diagnose it."
        )
    return name, result


def _check_against_the_rest(name: str, measurement: Measurement, rest: list[Measurement], motor: Motor | None) -> None:
    decision = decide(measurement, motor, fit_baseline(rest, motor=motor))
    if decision.flagged and decision.residual.reference == "baseline" and decision.excess > _STRANGER_EXCESS:
        raise InputError(
            f"{name} looks faulty or miswired beside the others: {amperes(decision.size_a)} of its I2 does not fit "
            "them. Leave it out, or diagnose it against a baseline of the rest."
        )
