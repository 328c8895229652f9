"""A decision in words: a headline, the reason, and what to do next."""

from collections.abc import Sequence
from typing import NamedTuple

from interturn.core.findings.measurement import Measurement
from interturn.core.findings.results import Event, Odds, Reference
from interturn.core.machine.motor import Motor
from interturn.core.support.quantities import amperes, number
from interturn.diagnosis.quality.refusal import Refusal, clamp_trouble
from interturn.methods.sequence import Decision, ampere_turns_pct, bolted_turn_pct
from interturn.methods.sequence.assumptions import ASSUMED_UNBALANCE, RIVAL
from interturn.methods.sequence.explanations import worded_for
from interturn.methods.sequence.fitting import promised_limit_a

_AGAINST: dict[Reference, str] = {
    "nameplate": "a sound motor of this kind",
    "record": "the rest of this recording",
    "baseline": "this motor's baseline",
}
_STOP = "Stop the motor as soon as the process allows, since a short can fail to earth within minutes or weeks."
_SURGE_TEST = "If that finds nothing, surge-test the winding."
_MOST_TESTS = 3
_RETEST = (
    "Record again within a month, warm and at the same load. If the change is still there, stop the motor for a "
    "winding-resistance and surge test."
)
_WORTH_A_LOOK = 0.002
_MAGNETS = "The magnets drive the short whenever the shaft turns, even with the drive off, so keep the shaft still."


class Words(NamedTuple):
    headline: str
    reason: str
    next_step: str


def odds(decision: Decision) -> tuple[Odds, ...]:
    """Return the explanations that have a probability of 1% or more."""
    return tuple(
        Odds(name=name, words=_words(name, decision), probability=round(probability, 4))
        for name, probability in decision.probabilities.items()
        if probability >= 0.01
    )


def describe(decision: Decision, motor: Motor | None) -> Words:
    """Put a `healthy`, `suspect` or `fault` decision into words."""
    residual = decision.residual
    reason = (
        f"Against {_AGAINST[residual.reference]}, {amperes(decision.size_a)} of negative-sequence current (I2) is "
        f"unexplained, where {amperes(residual.threshold_a)} is allowed."
    )
    if decision.verdict == "healthy":
        headline, next_step = _healthy(decision, motor)
        return Words(headline, reason, next_step)
    likely = [name for name, share in decision.probabilities.items() if share >= RIVAL and name != "sound"]
    listed = [f"{_words(name, decision)} ({_percent(decision.probabilities[name])})" for name in likely]
    if listed:
        reason += f" The evidence fits {_either(listed)}."
    headline, next_step = _flagged(decision, likely or ["scatter"])
    if decision.refitted and residual.reference == "baseline" and next(iter(decision.probabilities)) == "sound":
        on = f" on phase {decision.phase}" if decision.phase else ""
        headline, next_step = f"The stator has changed since its earlier visits, perhaps by a small short{on}", _RETEST
    if motor and motor.machine == "pm" and decision.could_be_short:
        next_step += f" {_MAGNETS}"
    return Words(headline + _when(decision.events), reason, next_step)


def why_withheld(decision: Decision, measurement: Measurement) -> Refusal:
    """Say why a record that shows no fault cannot be called healthy."""
    if decision.withheld == "dead_clamp":
        refusal = clamp_trouble(
            f"The {measurement.dead_clamp} clamp is dead",
            "It reads next to nothing, while the other two show that its line carries current.",
        )
        refusal.next_step += " To judge by the two live clamps alone, name just those as the currents."
        refusal.parameter = "channels"
        return refusal
    if decision.withheld == "clipped":
        reason = f"{measurement.clipped_share:.0%} of a current's samples are cut off, which would hide a short."
        return Refusal("sensor_fault", "The currents are clipped", reason, "Record again on a higher range.")
    if decision.withheld == "no_ratio":
        refusal = Refusal(
            "running",
            "Without the voltages' ratio, an asymmetry cannot be explained",
            "It would be the motor's own if the voltages are named rightly, and could be the supply's if line and "
            "phase voltages are mixed up. Their true size would tell.",
            "Give the ratio of the probes or voltage transformers as the scale, and name each channel as the phase or "
            "line voltage that it is.",
        )
        refusal.parameter = "scale"
        return refusal
    if decision.withheld == "current_control":
        return Refusal(
            "running",
            "On a drive, the currents alone cannot vouch for the stator",
            "A drive that controls the current keeps it balanced, and a short then shows only in the voltages.",
            "Record the voltages as well, or the drive's own trace. If the supply is the mains or a plain V/f drive, "
            "state that with the nameplate.",
        )
    return Refusal(
        "unusable",
        "The recording could hide even a large short",
        "Noise, the clamps' errors or the supply's unbalance leave too much room.",
        "Record for longer, with matched clamps on a range that fits the current, and give the nameplate.",
    )


def _words(name: str, decision: Decision) -> str:
    is_its_phase = decision.cause in ("inter_turn", "unknown")
    return worded_for(decision.point)[name].words.format(
        on=f" on phase {decision.phase}" if decision.phase and is_its_phase else ""
    )


def _percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _either(choices: Sequence[str]) -> str:
    return choices[0] if len(choices) == 1 else f"{', '.join(choices[:-1])}, or {choices[-1]}"


def _flagged(decision: Decision, likely: list[str]) -> tuple[str, str]:
    """Return the headline and the next step: the leader's remedy, or else the tests that part the leaders."""
    explanations = worded_for(decision.point)
    leader, on = explanations[likely[0]], f" on phase {decision.phase}" if decision.phase else ""
    # A capacitor burns nothing, so it is worth a look before the winding is condemned.
    capacitor = ["capacitor"] if decision.probabilities.get("capacitor", 0) > _WORTH_A_LOOK else []
    if decision.cause != "unknown" and leader.headline:
        steps = [leader.remedy or leader.test, *(explanations[name].test for name in capacitor)]
        return leader.headline.format(on=on, line=decision.phase), " ".join(steps).format(line=decision.phase)

    parted = {*likely[:_MOST_TESTS], *capacitor, *(["short"] if decision.could_be_short else [])}
    next_step = " ".join(each.test for name, each in explanations.items() if name in parted)
    rivals = [_words(name, decision) for name in likely if name != "short"]
    if decision.verdict == "fault":
        own = [_words(name, decision) for name in sorted(likely, reverse=True) if explanations[name].in_motor]
        steps = [_STOP, *(explanations[name].test for name in ("joint", *capacitor)), _SURGE_TEST]
        return f"Fault in the motor: {' or '.join(own)}", " ".join(steps)
    if leader.name == "short":
        return f"Probable short{on}" + (f", unless it is {rivals[0]}" if rivals else ""), next_step
    hint = f" (if a short, then{on})" if on else " (a short is not ruled out)" if decision.could_be_short else ""
    return f"Asymmetry that may come from {rivals[0]}{hint}", next_step


def _when(events: tuple[Event, ...]) -> str:
    if not events:
        return ""
    if len(events) > 1:
        return f", {len(events)} times from {events[0].start_s:.2f} s"
    (event,) = events
    start = "the start" if event.from_start else f"{event.start_s:.2f} s"
    return f", from {start}" + ("" if event.to_end else f" to {event.end_s:.2f} s")


def _size(value_a: float, motor: Motor | None) -> tuple[str, str]:
    """Return a change of I2 as an amount and the name of its measure."""
    if motor is None:
        return amperes(value_a, digits=2), "of I2"
    return f"{number(ampere_turns_pct(value_a, motor), digits=2)}%", "ampere-turns"


def _healthy(decision: Decision, motor: Motor | None) -> tuple[str, str]:
    point, residual = decision.point, decision.residual
    # Nobody vouched for a route's first visit, so whatever it hid is still there.
    new = " new" * (decision.refitted and residual.reference == "baseline")
    headline = "No{} stator short above {} {}".format(new, *_size(decision.limit_a, motor))
    if decision.unseen_supply_a:
        headline += f" if the supply is balanced to {ASSUMED_UNBALANCE:.0%}"
    hidden = False
    if motor:
        turn_pct = bolted_turn_pct(motor, point)
        hidden = turn_pct < ampere_turns_pct(decision.limit_a, motor)
        headline += f" (one bolted turn, about {number(turn_pct, digits=2)}%, would{' not' * hidden} have been seen)"
    next_step = "A short of one turn could still be hiding." if hidden else "Nothing now."
    if decision.refitted:  # Its earlier visits are its baseline, and the promise is for sensors that stay on.
        return headline, f"{next_step} Record again at the next round{'' if point.v1_v else ', with the voltages'}."
    promised_a = promised_limit_a(point, motor)
    if (residual.reference != "baseline" or point.v1_v is None) and promised_a < 0.8 * decision.limit_a:
        means = "a baseline" if point.v1_v else "a baseline with voltages"
        headline += f"; {means} would lower that to about {_size(promised_a, motor)[0]}"
        return (
            headline,
            f"{next_step} To see smaller faults, learn {means} from six recordings across the loads and days.",
        )
    if hidden or not residual.in_range:
        return headline, f"{next_step} Add sound recordings at this operating point, from other days, to the baseline."
    return headline, f"{next_step} Record again at the next round."
