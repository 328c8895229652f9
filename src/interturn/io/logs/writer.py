"""Write a meter's log as a plain table, which reads back with no options."""

from pathlib import Path

import polars as pl

from interturn.core.data.readings import MeterLog
from interturn.core.errors import InputError
from interturn.core.support.files import atomic_path


def write_log(log: MeterLog, path: Path) -> None:
    """Write CSV or Parquet atomically, leaving out what the meter did not report."""
    suffix, readings = path.suffix.lower(), log.readings
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"A meter's log cannot be written to {path}. End the name in .csv or .parquet.")
    names = ["Ia", "Ib", "Ic", *(["Va", "Vb", "Vc"] if log.phase_named_voltages else ["Vab", "Vbc", "Vca"]), "pf", "Hz"]
    values = [*readings.currents_a.T, *readings.voltages_v.T, readings.power_factor, readings.frequency_hz]
    columns = [pl.Series(name, column, nan_to_null=True) for name, column in zip(names, values, strict=True)]
    time = pl.Series("time (s)", readings.time_s)
    if log.dated:
        time = (time * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms", "UTC")).alias("time")
    frame = pl.DataFrame([time, *(column for column in columns if column.null_count() < len(column))])
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        if suffix == ".csv":
            frame.write_csv(stream, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ")
        else:
            frame.write_parquet(stream)
