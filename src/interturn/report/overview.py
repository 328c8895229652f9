"""The whole motor at a glance: what most needs attention, every part's grade, and what was not assessed."""

from typing import NamedTuple

from interturn.core.findings.checks import Status
from interturn.core.findings.results import Diagnosis, Verdict
from interturn.methods.checks import CHECKS
from interturn.methods.checks.priority import STATOR_STATUS, WORST_FIRST, leading_check

STATOR = "Stator"
NEVER_ASSESSED = {"Bearings": "They need a vibration test", "Insulation": "It needs a resistance test to earth"}
TONES: dict[Status, Verdict] = {status: verdict for verdict, status in STATOR_STATUS.items()}
CHECK_COLUMNS: dict[str, tuple[str, str | None]] = {
    **{f"{name}_status": (name, None) for name in CHECKS},
    **{method.main_figure: (name, method.main_figure) for name, method in CHECKS.items()},
    "speed_rpm": ("rotor", "speed_rpm"),
    "power_kw": ("load", "power_kw"),
    "power_factor": ("load", "power_factor"),
    "current_unbalance_pct": ("unbalance", "current_unbalance_pct"),
}
"""A table's columns, each with its check and its figure."""


class Part(NamedTuple):
    """The stator, a check, or something that no current shows."""

    subject: str
    status: Status
    badge: str
    """The stator's verdict, or a check's status in words."""
    headline: str
    next_step: str = ""

    @property
    def tone(self) -> Verdict:
        """The name of its colour, and of its class in a page."""
        return TONES[self.status]


def title(check_name: str) -> str:
    """A later release may have stored a check that this one does not know."""
    return CHECKS[check_name].title if check_name in CHECKS else check_name.replace("_", " ").capitalize()


def lead(diagnosis: Diagnosis) -> Part:
    """Return the part that most needs attention, with the next step for the whole motor."""
    name = leading_check(diagnosis.verdict, diagnosis.checks)
    part = _check(diagnosis, name) if name else _stator(diagnosis)
    return part._replace(next_step=diagnosis.next_step)


def parts(diagnosis: Diagnosis) -> list[Part]:
    """Return every part: those that need attention, worst first, then the stator, the sound and the unassessed."""
    names = diagnosis.checks or CHECKS
    found = [_stator(diagnosis), *(_check(diagnosis, name) for name in names)]
    found += [Part(subject, "not_assessed", "not assessed", why) for subject, why in NEVER_ASSESSED.items()]
    order = {"act": 0, "watch": 1, "ok": 2, "not_assessed": 3}
    return sorted(found, key=lambda part: min(order[part.status], 2 if part.subject == STATOR else 3))


def urgency(diagnosis: Diagnosis) -> tuple[int, int, bool, float, float, int]:
    """A sort key: the gravest status, the worst stator, an open phase, the largest asymmetry, the most urgent check."""
    severity = diagnosis.severity
    share, size_a = (severity.ampere_turns_pct or 0, severity.residual_a) if severity else (0, 0)
    whole, stator = (WORST_FIRST.index(part.status) for part in (lead(diagnosis), _stator(diagnosis)))
    name = leading_check(diagnosis.verdict, diagnosis.checks)
    place = list(CHECKS).index(name) if name in CHECKS else len(CHECKS)
    return whole, stator, diagnosis.cause != "open_phase", -share, -size_a, place


def check_columns(diagnosis: Diagnosis) -> dict[str, str | float | None]:
    """Return a value, or None, for each of `CHECK_COLUMNS`."""
    return {
        column: (check.figures.get(figure) if figure else check.status)
        if (check := diagnosis.checks.get(name))
        else None
        for column, (name, figure) in CHECK_COLUMNS.items()
    }


def _stator(diagnosis: Diagnosis) -> Part:
    return Part(STATOR, STATOR_STATUS[diagnosis.verdict], diagnosis.verdict, diagnosis.headline)


def _check(diagnosis: Diagnosis, name: str) -> Part:
    check = diagnosis.checks.get(name)
    if check is None:
        return Part(title(name), "not_assessed", "not assessed", "The check was not run")
    return Part(title(name), check.status, check.status.replace("_", " "), check.summary, check.next_step)
