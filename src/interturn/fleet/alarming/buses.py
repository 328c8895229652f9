"""One event for what several motors on a bus see together."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import or_, select

from interturn.fleet.alarming.ledger import Ledger, may_be_supply, taken_up, write_log
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import alarms, records
from interturn.history.troubles import SUPPLY_ACTION

TOGETHER = timedelta(minutes=10)
OUTLASTS = timedelta(minutes=30)
JudgedBefore = Callable[[Row], datetime | None]
"""Returns the time of the last record before an alarm's onset in which its motor ran and was judged."""


def _topic(row: Row) -> str:
    topic: str = "supply" if row["kind"] == "motor" else row["topic"]
    return topic


def _last(row: Row) -> datetime:
    last: datetime = row["cleared"] or row["seen"]
    return last


def group_by_event(rows: Sequence[Row], judged_before: JudgedBefore) -> list[list[Row]]:
    """Sort a bus's alarms into supply events, leaving out those that are a motor's own.

    A motor without voltages belongs to an event if its unbalance began with another's, and does not outlast it. So
    does one that was stopped or silent when the event began, and came back unbalanced.
    """
    candidates = [row for row in rows if row["kind"] == "supply" or may_be_supply(row)]
    topics = sorted({_topic(row) for row in candidates})
    by_topic = ([row for row in candidates if _topic(row) == topic] for topic in topics)
    return [group for alike in by_topic for group in _overlapping(_shared(alike, judged_before))]


def _began_together(one: Row, other: Row) -> bool:
    """Each began somewhere between its onset, which may be a wild record's, and the record that raised it."""
    return bool(max(one["onset"], other["onset"]) <= min(one["raised"], other["raised"]) + TOGETHER)


def _shared(candidates: Sequence[Row], judged_before: JudgedBefore) -> list[Row]:
    def lasts_as_long(other: Row, row: Row) -> bool:
        # A motor that stopped during the event clears only when it runs again, so its last sighting counts.
        return bool(other["motor_id"] != row["motor_id"] and row["seen"] <= _last(other) + OUTLASTS)

    def began_with_another(row: Row) -> bool:
        return any(_began_together(row, other) and lasts_as_long(other, row) for other in candidates)

    # Only an event that stands without it can take in a latecomer. Two shorts that began apart are no event.
    founders = [row for row in candidates if row["kind"] == "supply" or began_with_another(row)]

    def missed_the_start(row: Row) -> bool:
        starts = [other["onset"] for other in founders if other["onset"] < row["onset"] and lasts_as_long(other, row)]
        return bool(starts) and (judged_before(row) or row["onset"]) <= max(starts) + TOGETHER

    return founders + [row for row in candidates if row not in founders and missed_the_start(row)]


def _overlapping(shared: Sequence[Row]) -> list[list[Row]]:
    groups: list[list[Row]] = []
    reach = None
    for row in sorted(shared, key=lambda row: (row["onset"], row["motor_id"])):
        if taken_up(row):  # A person has taken it up as the motor's own.
            continue
        if reach is None or row["onset"] > reach + TOGETHER:
            groups.append([])
        groups[-1].append(row)
        reach = max(reach or _last(row), _last(row))
    return groups


def _event_columns(bus: str, members: Sequence[Row]) -> Row:
    measured = [row for row in members if row["kind"] == "supply"]
    count = len({row["motor_id"] for row in members})
    # A motor that stopped or fell silent during the event must not keep it open.
    cleared = max((row["cleared"] for row in members if row["cleared"]), default=None)
    if cleared and any(not row["cleared"] and row["seen"] >= cleared for row in members):
        cleared = None
    guess = "The current unbalance of several motors rose together, which points to the supply. No voltage confirms it."
    what = measured[0]["headline"] if measured else "Supply unbalance"
    return {
        "bus": bus,
        "kind": "supply",
        "topic": _topic(members[0]),
        "cause": "supply",
        "level": "warning",
        "from_start": False,
        "has_voltages": bool(measured),
        "withdrawn": False,
        "onset": members[0]["onset"],
        "raised": min(row["raised"] for row in members),
        "seen": max(row["seen"] for row in members),
        "cleared": cleared,
        "ended": cleared,
        "headline": f"{what} on bus {bus}, seen by {count} motor{'s' * (count > 1)}",
        "evidence": measured[0]["evidence"] if measured else guess,
        "action": measured[0]["action"] if measured else SUPPLY_ACTION,
    }


def regroup(ledger: Ledger, bus: str, since: datetime) -> None:
    """Bring the bus's events from `since` on into line with its motors' alarms."""
    on_bus = alarms.c.bus == bus
    near = ledger.load(on_bus, or_(alarms.c.ended.is_(None), alarms.c.ended >= since - TOGETHER - OUTLASTS))
    known = {row["event_id"] or row["id"] for row in near}
    rows = ledger.load(on_bus, alarms.c.id.in_(known) | alarms.c.event_id.in_(known))
    # An event that a person has closed is over, and keeps the motors' alarms that ended with it.
    settled = {row["id"] for row in rows if row["motor_id"] is None and row["found"]}
    events = {row["id"]: row for row in rows if row["motor_id"] is None and not row["found"]}
    own = [row for row in rows if row["motor_id"] is not None and not (row["event_id"] in settled and row["ended"])]
    placed: dict[int, int] = {}

    def judged_before(row: Row) -> datetime | None:
        mine = records.c.motor_id == row["motor_id"], ~records.c.clock_fault, records.c.verdict != "inconclusive"
        newest = select(records.c.time).where(*mine, records.c.time < row["onset"]).order_by(records.c.time.desc())
        time: datetime | None = ledger.connection.scalar(newest.limit(1))
        return time

    for members in group_by_event([row for row in own if not row["withdrawn"]], judged_before):
        columns = _event_columns(bus, members)
        event_id = min(events.keys() & {row["event_id"] for row in members}, default=None)
        event = ledger.add(**columns) if event_id is None else events.pop(event_id)
        event |= columns
        placed |= {row["id"]: event["id"] for row in members}
    for row in own:
        row["event_id"] = placed.get(row["id"])
    for event in events.values():
        ledger.withdraw(event, "Its motors' records no longer show an event of its own.")


def release(ledger: Ledger, event: Row, by: str) -> list[Row]:
    """Return the motors' alarms that end with an event that a person has just closed.

    One who found the supply sound has handed an unbalance that no voltage confirmed back to its motor.
    """
    members = ledger.load(alarms.c.event_id == event["id"])
    for row in members:
        if row["kind"] == "motor" and not row["cleared"] and event["found"] != "supply":
            row["event_id"] = None
            write_log(row, "reopened", ledger.now, by, "The supply was found sound, so this is the motor's own.")
    return [row for row in members if row["event_id"]]


def regroup_changed(ledger: Ledger) -> None:
    """Regroup each bus on which something has changed that may be the supply."""
    since: dict[str, datetime] = {}
    for old, row in ledger.changed():
        if row["bus"] and (row["kind"] == "supply" or may_be_supply(row) or row["event_id"]):
            onset: datetime = min(row["onset"], old["onset"])
            since[row["bus"]] = min(since.get(row["bus"], onset), onset)
    for bus, time in since.items():
        regroup(ledger, bus, time)
