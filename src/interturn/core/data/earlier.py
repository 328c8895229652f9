"""Which of a manifest's rows are another row's history."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import groupby

from interturn.core.data.dataset import Entry


def earlier_rows(entries: Sequence[Entry], rows: Iterable[int], depth: int) -> dict[int, list[int]]:
    """For each of `rows` that has any, the last `depth` of them with its motor and an earlier time, oldest first."""
    by_motor = defaultdict(list)
    for row in rows:
        entry = entries[row]
        if entry.motor_id and entry.time:
            # Equal times are ordered by content, as row order must never matter.
            by_motor[entry.motor_id].append((entry.time, entry.start_s or 0.0, str(entry.path), row))
    earlier = {}
    for records in by_motor.values():
        past: deque[int] = deque(maxlen=depth)
        for _, simultaneous in groupby(sorted(records), key=lambda record: record[0]):
            now = [row for *_, row in simultaneous]
            earlier.update({row: list(past) for row in now if past})
            past.extend(now)
    return earlier
