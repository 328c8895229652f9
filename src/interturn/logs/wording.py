"""What a log adds to the words of a diagnosis: when it began, and what the limit covers."""

from interturn.core.data.readings import moment
from interturn.core.findings.results import Diagnosis
from interturn.core.support.quantities import amperes
from interturn.logs.following import Stretch
from interturn.logs.preparation import Prepared
from interturn.logs.screening import Status
from interturn.methods.sequence.assumptions import ASSUMED_UNBALANCE

_FEWEST_UNJUDGED = 10


def flagged(diagnosis: Diagnosis, stretch: Stretch, count: int, prepared: Prepared) -> dict[str, str]:
    """Return the headline and the reason, with the stretch's times."""
    span = "from the start of the log" if stretch.from_start else f"from {when(stretch.start_s, prepared)}"
    if not stretch.to_end:
        span += f" to {when(stretch.end_s, prepared)}"
    lasted = "It lasts to the last reading that could be judged." if stretch.to_end else "It then went away."
    again = f" The log has {count} such stretches." if count > 1 else ""
    joint = "; seen" if ", " in diagnosis.headline or " or " in diagnosis.headline else ","
    return {"headline": f"{diagnosis.headline}{joint} {span}", "reason": f"{diagnosis.reason} {lasted}{again}"}


def healthy(diagnosis: Diagnosis, by_nameplate: Diagnosis | None, prepared: Prepared) -> dict[str, str]:
    """Return the headline, the reason and the next step. `by_nameplate` is None where a baseline was given."""
    spells = prepared.spells
    first, last = when(spells.start_s[0], prepared), when(spells.end_s[-1], prepared)
    judged = f"{len(prepared.usable):,} readings from {first} to {last}"
    headline = f"No stator short above {_limit(diagnosis)}"
    learnt = diagnosis.residual is not None and diagnosis.residual.reference == "baseline"
    if not learnt:
        reason = f"The unbalance of {judged} is no more than sound motors show."
    elif by_nameplate is None:
        reason = f"The unbalance of {judged} is what the baseline expects."
    else:
        headline += " began in this log"
        if (by_nameplate.detection_limit_a or 0) > 1.1 * (diagnosis.detection_limit_a or 0):
            headline += f"; one there from the start could hide up to {_limit(by_nameplate, unit=False)}"
        reason = f"The log's first part served as the baseline, and the unbalance of {judged} kept to it."
    if not prepared.has_voltages:
        headline += f", if the supply is balanced to {ASSUMED_UNBALANCE:.0%}"
    later = prepared.status[prepared.log.readings.time_s > spells.end_s[-1]]
    if (later != Status.STOPPED).sum() >= _FEWEST_UNJUDGED:
        headline += f". The readings after {last} could not be judged"
    step = "Nothing to do. Judge later logs against a baseline learnt from this one."
    if by_nameplate is None:
        step = "Nothing to do. Keep judging new logs against this baseline."
    if not prepared.has_voltages:
        step += " Add the three voltages between the lines for a much finer limit."
    return {"headline": headline, "reason": reason, "next_step": step}


def when(time_s: float, prepared: Prepared) -> str:
    """A time as the log would give it: by the clock if it has dates, and otherwise from its first row."""
    times_s = prepared.log.readings.time_s
    span_s = times_s[-1] - times_s[0]
    if prepared.log.dated:
        return f"{moment(time_s):%Y-%m-%d %H:%M}" + f":{moment(time_s):%S}" * bool(span_s < 30 * len(times_s))
    since_s = time_s - times_s[0]
    return f"{since_s / 3600:.2f} h" if span_s > 3600 else f"{since_s:.4g} s"


def _limit(diagnosis: Diagnosis, *, unit: bool = True) -> str:
    if diagnosis.detection_limit_pct is not None:
        return f"{diagnosis.detection_limit_pct:.1f}%" + " ampere-turns" * unit
    return amperes(diagnosis.detection_limit_a or 0, 2) + " of I2" * unit
