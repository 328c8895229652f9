"""What a record says of the sensors, the supply and the checks, as trouble that may persist."""

from collections.abc import Iterator, Mapping, Sequence

from interturn.core.findings.checks import Check
from interturn.core.findings.point import OperatingPoint
from interturn.history.entries import Step
from interturn.history.episodes import REFRESH_RECORDS, Tracker, Trouble
from interturn.history.levels import CLEAR_SHARE, exceeds, level_a
from interturn.history.rules import Rules
from interturn.methods.checks import CHECKS

SUPPLY_UNBALANCE_PCT = 2.0
"""What EN 50160 allows a public supply."""
FROZEN = Trouble(
    "sensor",
    "The logger is frozen",
    "It sends the same samples again under new times, so the motor is not being watched.",
    "Restart the logger, and check whatever forwards its records.",
)
SUPPLY_ACTION = "Look for a large single-phase load, a blown capacitor fuse or a bad joint upstream of the bus."
_SENSOR_ACTION = "Check the clamps, probes, leads and logger. With new sensors, renew the baseline."
PROBE_STILL_WRONG = Trouble(
    "sensor",
    "A voltage probe seems to read wrongly",
    "The sum of the three voltages is still as far from the baseline's as when the probe changed.",
    _SENSOR_ACTION,
)
_NEVER_HEALS = ("rotor",)
"""Checks for which a lasting `watch` is worth an alarm too."""


def sensor_trouble(step: Step, supplies_v: Sequence[complex], rules: Rules, tracker: Tracker | None) -> Trouble | None:
    """Say what is wrong with the sensors, if anything is. `tracker` is that of the sensors."""
    if step.verdict == "inconclusive":
        diagnosis = step.diagnosis()
        if diagnosis.cause == "sensor" or diagnosis.condition in ("sensor_fault", "not_a_waveform"):
            return Trouble("sensor", diagnosis.headline, diagnosis.reason, diagnosis.next_step)
    elif step.points_to_sensor and exceeds(step, level_a(step, supplies_v, rules.alarm_margin)):
        if tracker and tracker.episode and tracker.since_worded < REFRESH_RECORDS - 1:  # Words cost a second decision.
            return Trouble("sensor", tracker.episode.headline, tracker.episode.evidence, tracker.episode.action)
        diagnosis = step.diagnosis()
        headline = diagnosis.headline if diagnosis.cause == "sensor" else "A sensor seems to read wrongly"
        return Trouble("sensor", headline, diagnosis.reason, diagnosis.next_step)
    # One record alone only gets a wider limit for these. Against the motor's own past, a channel has been lost.
    if step.decision is None or step.baseline is None or (step.entry.measurement and step.entry.measurement.refitted):
        return None
    point = step.decision.point
    if step.baseline.has_voltages and point.v1_v is None:
        lost = "The voltages, which its baseline needs, are missing or unusable."
    elif step.baseline.zero_sequence_ratio is not None and point.i0_a is None and not point.from_magnitudes:
        lost = "One of the three currents is missing, or no longer agrees with the other two."
    else:
        return None
    return Trouble("sensor", "A channel has been lost", lost, _SENSOR_ACTION)


def supply_trouble(point: OperatingPoint) -> tuple[Trouble | None, bool]:
    """Return the trouble with a point that has voltages, and whether it is calm."""
    unbalance_pct = 100 * abs(point.v2_v or 0) / (point.v1_v or 1)
    if unbalance_pct < SUPPLY_UNBALANCE_PCT:
        return None, unbalance_pct < CLEAR_SHARE * SUPPLY_UNBALANCE_PCT
    return Trouble(
        "supply", "Supply unbalance", f"The voltage unbalance is {unbalance_pct:.1f}%.", SUPPLY_ACTION
    ), False


def check_troubles(checks: Mapping[str, Check]) -> Iterator[tuple[str, Trouble | None, bool]]:
    """Yield each assessed check's name, its trouble and whether it is calm. Unbalance is followed as the supply's."""
    for name, check in checks.items():
        if check.status == "not_assessed" or name == "unbalance":
            continue
        trouble = None
        if check.status == "act" or (check.status == "watch" and name in _NEVER_HEALS):
            headline = check.summary.removesuffix(".")
            of_supply = name in CHECKS and CHECKS[name].of_supply
            trouble = Trouble("supply" if of_supply else "check", headline, check.limits, check.next_step)
        yield name, trouble, check.status == "ok"
