"""Add records to the histories of locked motors, in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, insert, update

from interturn.core.findings.measurement import Measurement
from interturn.fleet.alarming import clocks
from interturn.fleet.alarming.ledger import Ledger
from interturn.fleet.database import rows
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import records, watches, waveforms
from interturn.fleet.database.settings import STALE_MINUTES
from interturn.fleet.histories import loading, saving
from interturn.fleet.histories.replay import ModelOpinions, Outcome, advance, measurements_of
from interturn.fleet.store import take_time
from interturn.history import Entry, Memory
from interturn.history.entries import judge

LONGEST_REPLAY = 600
"""A record that is later than this many others is stored at once, and the history is replayed by `upkeep`."""
STALE_INTERVALS = 5
LONGEST_SILENCE = timedelta(days=90)

_INSERT_RECORDS, _INSERT_WAVEFORMS = insert(records), insert(waveforms)


@dataclass(frozen=True, slots=True)
class NewRecord:
    """An entry to store. One without a waveform is the mean of a meter's readings."""

    entry: Entry
    waveform: bytes | None = None


class Recorder:
    """Collects the work on some motors, and writes it with few statements."""

    def __init__(self, connection: Connection, now: datetime) -> None:
        self.connection = connection
        self.now = now
        self._results: dict[int, tuple[Row, Outcome | None]] = {}
        self._records: list[Row] = []
        self._waveforms: list[Row] = []
        self._ledger: Ledger | None = None

    def heard_from(self, motor: Row, times: Sequence[datetime], misdated: Sequence[datetime]) -> None:
        """Note that a logger has sent something new, with believable `times` and others. Call this after `add`."""
        outcome = self._results.setdefault(motor["id"], (motor, None))[1]
        patience = motor["stale_at"] - (motor["last_received"] or motor["stale_at"])
        if motor["metered"] and motor["records"] < 2 and motor["span_end"]:  # Its pace does not show in records yet.
            patience = 2 * (motor["span_end"] - motor["span_start"])
        elif outcome:  # A meter's record spans five readings already.
            patience = timedelta(seconds=outcome.memory.interval_s) * (1 if motor["metered"] else STALE_INTERVALS)
        least = timedelta(minutes=float(motor["stale_minutes"] or STALE_MINUTES))
        motor["stale_at"] = self.now + max(least, min(patience, LONGEST_SILENCE))
        motor["last_received"] = self.now
        if misdated or motor["clock_calm"] is not None:
            self._ledger = self._ledger or Ledger(self.connection, self.now)
            clocks.follow(self._ledger, motor, times, misdated)

    def set_apart(self, motor: Row, new: Sequence[NewRecord]) -> dict[datetime, Row]:
        """Store records whose times cannot be right. Each gets its verdict, and changes nothing."""
        verdicts = self._alone(motor, rows.load_memory(motor["watch"], motor["fit"]), new)
        self._queue(motor, new, verdicts, clock_fault=True)
        motor["records"] += len(new)
        return verdicts

    def add(
        self, motor: Row, new: Sequence[NewRecord], *, changed_from: datetime | None = None, wait: bool = False
    ) -> dict[datetime, Row]:
        """Store and follow records in order of time, once for each motor, and return their verdicts by time.

        `changed_from` is the start of any change to the stored ones. With `wait`, a replay is left to `upkeep`.
        """
        memory = rows.load_memory(motor["watch"], motor["fit"])
        reached, usable = memory.reached, bool(motor["watch"]) and not changed_from
        late = [record for record in new if not usable or (reached and record.entry.time <= reached)]
        motor["records"] += len(new)
        motor["revision"] += bool(changed_from)
        if since := min(filter(None, [changed_from, *(record.entry.time for record in late[:1])]), default=None):
            counted, start = loading.checkpoint_before(self.connection, motor, since)
            if not wait and motor["records"] - counted <= LONGEST_REPLAY + len(new):
                return self._replay(motor, new, start, late[-1].entry.time if late else None)
            motor["replay_from"] = min(since, motor["replay_from"] or since)
        verdicts, outcome = self._alone(motor, memory, late), None
        if usable and len(late) < len(new):
            outcome = self._advance(motor, memory, new[len(late) :])
            verdicts |= {row["time"]: row for row in outcome.verdicts}
        elif changed_from:  # Its memory may recall records that are gone.
            self.connection.execute(update(watches).where(watches.c.motor_id == motor["id"]).values(watch=""))
        self._queue(motor, new, verdicts)
        self._results[motor["id"]] = motor, outcome
        return verdicts

    def save(self) -> None:
        self.flush()
        if self._results:
            saving.save(self.connection, list(self._results.values()), self.now, self._ledger)

    def flush(self) -> None:
        for statement, queue in ((_INSERT_RECORDS, self._records), (_INSERT_WAVEFORMS, self._waveforms)):
            if queue:
                self.connection.execute(statement, queue)
                queue.clear()

    def _alone(self, motor: Row, memory: Memory, new: Sequence[NewRecord]) -> dict[datetime, Row]:
        """Judge by the newest baseline, outside the history."""
        if not new:
            return {}
        nameplate, fit = rows.load_nameplate(motor["nameplate"]), memory.learner.fit
        version = fit.version if fit else motor["baseline_version"]
        baseline = fit.baseline if fit else loading.stored_baseline(self.connection, motor["id"], version)
        return {each.entry.time: rows.verdict_columns(judge(each.entry, nameplate, baseline, version)) for each in new}

    def _advance(self, motor: Row, memory: Memory, new: Sequence[NewRecord]) -> Outcome:
        def recall(times: Sequence[datetime]) -> list[Measurement]:
            fresh = {record.entry.time: record.entry.measurement for record in new}
            stored = [time for time in times if time not in fresh]
            found = measurements_of(loading.records_at(self.connection, motor["id"], stored), stored)
            fresh.update(zip(stored, found, strict=True))
            return [measurement for time in times if (measurement := fresh[time])]

        model = loading.attached_model(self.connection, motor)
        if model and len(new) > loading.LONG_WITH_A_MODEL:
            take_time(self.connection)
        opinions = ModelOpinions(model, {each.entry.time: each.waveform for each in new}.get) if model else None
        return advance(motor, memory, [record.entry for record in new], recall, opinions=opinions)

    def _replay(
        self, motor: Row, new: Sequence[NewRecord], start: str | None, late: datetime | None
    ) -> dict[datetime, Row]:
        # They stand as stopped until the replay says otherwise.
        verdicts = {each.entry.time: rows.verdict_columns(judge(Entry(each.entry.time), None, None)) for each in new}
        self._queue(motor, new, verdicts)
        self.flush()
        outcome = loading.load_replay(self.connection, motor, start, late).run()
        self._results[motor["id"]] = motor, outcome
        return verdicts | {row["time"]: row for row in outcome.verdicts}

    def _queue(
        self, motor: Row, new: Sequence[NewRecord], verdicts: dict[datetime, Row], *, clock_fault: bool = False
    ) -> None:
        for record in new:
            entry = record.entry
            key = {"motor_id": motor["id"], "time": entry.time}
            kept = {"digest": entry.fingerprint or 0, "clock_fault": clock_fault, "metered": record.waveform is None}
            self._records.append(rows.entry_columns(entry) | verdicts[entry.time] | key | kept)
            if record.waveform:
                self._waveforms.append(key | {"data": record.waveform})
