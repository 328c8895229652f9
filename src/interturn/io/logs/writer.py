"""A meter's log as a plain table, which reads back with no options."""

import polars as pl

from interturn.core.data.readings import MeterLog


def log_frame(log: MeterLog) -> pl.DataFrame:
    """Return the table, leaving out what the meter did not report."""
    readings = log.readings
    names = ["Ia", "Ib", "Ic", *(["Va", "Vb", "Vc"] if log.phase_named_voltages else ["Vab", "Vbc", "Vca"]), "pf", "Hz"]
    values = [*readings.currents_a.T, *readings.voltages_v.T, readings.power_factor, readings.frequency_hz]
    columns = [pl.Series(name, column, nan_to_null=True) for name, column in zip(names, values, strict=True)]
    time = pl.Series("time (s)", readings.time_s)
    if log.dated:
        time = (time * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms", "UTC")).alias("time")
    return pl.DataFrame([time, *(column for column in columns if column.null_count() < len(column))])
