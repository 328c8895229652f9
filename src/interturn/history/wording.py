"""What an episode says: a headline, the evidence and an action."""

from dataclasses import replace
from datetime import datetime

from interturn.core.findings.results import Cause
from interturn.history.entries import Step
from interturn.history.episodes import Episode
from interturn.history.rules import Persistence
from interturn.methods.sequence import Decision
from interturn.methods.sequence.explanations import worded_for

_LEADERS: dict[Cause, str] = {"inter_turn": "short", "connection": "joint"}
_ACTIONS: dict[Cause, str] = {
    "inter_turn": "Plan a stop, and confirm with a surge test. Avoid starts until then: a short can run away quickly.",
    "connection": "Look for a hot terminal, contactor pole or fuse with a thermal camera, and remake the joint.",
    "open_phase": "Stop the motor, and check the fuses, the contactor and the terminals.",
    "unknown": "Check the sensors and the terminals. If they are sound, plan a stop and surge-test the winding.",
}
_FROM_START = (
    "Check the sensors and the terminals, then surge-test the winding. If all is sound, accept the motor as it is."
)


def persisted(rule: Persistence) -> str:
    return f"It was seen {rule.hits} times within {rule.window} records." if rule.window > 1 else ""


def describe(
    episode: Episode, step: Step, decision: Decision | None, witnesses: tuple[datetime, ...], ground: str
) -> Episode:
    """Name a motor's episode by `decision`, which may rest on several records, or else by the step alone."""
    own, named = step.diagnosis(), decision or step
    # A sensor may lead while a short remains possible. The episode is then the motor's, with its cause left open.
    cause: Cause = named.cause if named.cause in _ACTIONS and named.cause else "unknown"
    rivals = _rivals(decision, cause) if decision else ()
    agrees = (own.verdict, own.cause, own.phase) == (named.verdict, named.cause, named.phase)
    episode = replace(episode, cause=cause, verdict=named.verdict, phase=named.phase, rivals=rivals)
    headline, action = _headline(episode) if decision else own.headline, own.next_step if agrees else _ACTIONS[cause]
    evidence = [ground, own.reason if agrees else "", *step.left_out]
    if decision is not step.decision and decision:
        evidence.append(f"The cause is judged from {len(witnesses)} records at different loads.")
    if decision and rivals and not agrees:  # The record's own reason names them.
        either = _either([worded_for(decision.point)[name].words.format(on="") for name in rivals])
        evidence.append(f"It could {'also ' * (cause != 'unknown')}be {either}.")
    if episode.from_start and cause != "open_phase":
        headline, action = f"Looks faulty from the start. {headline}", _FROM_START
        evidence.append("No baseline is learnt while it looks like this.")
    text = " ".join(filter(None, evidence))
    return replace(episode, headline=headline, evidence=text, action=action, witnesses=witnesses)


def _rivals(decision: Decision, cause: Cause) -> tuple[str, ...]:
    leader = max(decision.probabilities, key=decision.probabilities.__getitem__)
    names = dict.fromkeys([leader, *decision.rivals, *["short"] * decision.could_be_short])
    return tuple(name for name in names if name not in ("sound", "scatter", _LEADERS.get(cause)))


def _headline(episode: Episode) -> str:
    phase, sure = episode.phase, episode.verdict == "fault"
    if episode.cause == "open_phase":
        return f"Line {phase} is open" if phase else "A line is open"
    if episode.cause == "connection":
        return ("Bad connection" if sure else "Possible bad connection") + f" in line {phase}" * bool(phase)
    if episode.cause == "unknown" and "short" not in episode.rivals:
        return "Unexplained unbalance"
    if episode.cause == "unknown" and sure and "joint" in episode.rivals:
        return "Inter-turn short" + f" on phase {phase}" * bool(phase) + ", or a bad connection"
    certain = sure and episode.cause == "inter_turn"
    return ("Inter-turn short" if certain else "Possible inter-turn short") + f" on phase {phase}" * bool(phase)


def _either(things: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(things[:-1]), things[-1]]))
