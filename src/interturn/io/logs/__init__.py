"""Meters' and historians' logs of RMS values, from the tables of any format."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from interturn.core.data.recording import Role
from interturn.core.types import FloatArray
from interturn.io.table import Table

_PROBE_ROWS = 2000


def read_log(firsts: Sequence[Table], rest: Iterable[Table], named: Mapping[Role, str], source: str) -> Table | None:
    """Return the log that the first tables of some files hold, as one table with `log` set, or else None.

    The `rest` of their pieces is read only for a log. The columns are those in use, and all others stand aside.
    """
    # Nearly every waveform fails this test, so reading one loads nothing else of this package.
    magnitudes = sum(is_magnitude(column.values) for table in firsts for column in table.columns)
    if not all(table.rows for table in firsts) or not (magnitudes >= 3 or any(table.texts for table in firsts)):
        return None
    from interturn.io.logs.reader import log_table

    return log_table(firsts, rest, named, source)


def is_magnitude(values: FloatArray) -> bool:
    """Say whether values never swing below zero, but for a stopped motor's offset or a code such as -9999."""
    probe = values[:: values.size // _PROBE_ROWS + 1]
    probe = probe[np.isfinite(probe)]
    return bool(probe.size) and len(set(probe[probe < -0.02 * probe.max()].tolist())) <= min(2, probe.size // 8)
