"""Of the stator's verdict and the checks, what most needs attention and what to do first."""

from collections.abc import Mapping

from interturn.core.findings.checks import Check, Status, flagged
from interturn.core.findings.results import Verdict

STATOR_STATUS: dict[Verdict, Status] = {
    "fault": "act",
    "suspect": "watch",
    "inconclusive": "not_assessed",
    "healthy": "ok",
}
WORST_FIRST: tuple[Status, ...] = ("act", "watch", "not_assessed", "ok")


def leading_check(verdict: Verdict, checks: Mapping[str, Check]) -> str | None:
    """Return the name of the check that needs attention before the stator does. A tie goes to the stator."""
    name = next(iter(flagged(checks)), None)
    if name and WORST_FIRST.index(checks[name].status) < WORST_FIRST.index(STATOR_STATUS[verdict]):
        return name
    return None


def attention(verdict: Verdict, checks: Mapping[str, Check]) -> Status:
    """Return the gravest status of the whole motor. A check that was not assessed does not lower it from `ok`."""
    name = leading_check(verdict, checks)
    return checks[name].status if name else STATOR_STATUS[verdict]


def leading_step(verdict: Verdict, stator_step: str, checks: Mapping[str, Check]) -> str:
    """Return the next step for the whole motor: the most urgent first, then every other that cannot wait."""
    name, urgent = leading_check(verdict, checks), flagged(checks)
    acts = [check.next_step for check in urgent.values() if check.status == "act"]
    if name is None:
        # A faulty stator unbalances the currents itself, so without voltages that check adds nothing to its step.
        own = urgent.get("unbalance")
        echo = own.next_step if own and own.figures.get("voltage_unbalance_pct") is None else None
        return " ".join([stator_step, *(f"Also: {_lowered(step)}" for step in acts if step != echo)])
    first, *others = acts or [urgent[name].next_step]
    steps = [first, *(f"Also: {_lowered(step)}" for step in others)]
    if verdict != "healthy":
        steps.append(f"For the stator: {_lowered(stator_step)}")
    return " ".join(steps)


def _lowered(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
