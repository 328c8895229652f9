"""The charts of one record: its unexplained I2, its waveforms, and a thumbnail of a column."""

import math
from collections.abc import Sequence

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.findings.results import Residual
from interturn.core.types import FloatArray, Phase
from interturn.fleet.types import TrendPoint
from interturn.server.pages.charts.geometry import Axis, Chart, Point, arc, number_axis

CYCLES_SHOWN = 3
SAMPLES_SHOWN = 600
_SPARK_S = 0.08
_SPARK_SAMPLES = 160


def polar_chart(points: Sequence[TrendPoint], residual: Residual | None) -> tuple[Chart, dict[Phase, Point]]:
    """Return the unexplained I2 in the complex plane, and where to name each winding's sector.

    The sectors and the threshold are those of one record, so a stopped motor shows its history alone.
    """
    sizes_a = [abs(point.residual_a) for point in points]
    reach_a = 1.15 * max(sizes_a + ([1.5 * residual.threshold_a, abs(residual.value_a)] if residual else []))
    scale, unit = (1000, "mA") if reach_a < 2 else (1, "A")
    axis = number_axis(f"Rings: {unit} RMS", [-scale * reach_a, scale * reach_a], most=7)
    chart, names = Chart(axis, axis), {}
    chart.dots("past", [(scale * point.residual_a.real, scale * point.residual_a.imag) for point in points], "History")
    if residual:
        for index, (winding, (start_deg, end_deg)) in enumerate(residual.sectors_deg.items()):
            chart.area(f"sector phase-{index}", [(0, 0), *arc(axis.high, start_deg, end_deg)])
            rim = arc(0.82 * axis.high, start_deg, end_deg)
            names[winding] = rim[len(rim) // 2]
        chart.line("threshold", arc(scale * residual.threshold_a), "Threshold")
        chart.dots("now", [(scale * residual.value_a.real, scale * residual.value_a.imag)], "This record")
    return chart, names


def waveform_charts(recording: Recording, frequency_hz: float) -> list[Chart]:
    """Return the first cycles of the currents, and of the voltages if there are any."""
    samples = min(recording.samples, math.ceil(CYCLES_SHOWN * recording.sample_rate_hz / frequency_hz) + 1)
    if recording.kind == "cycle":
        samples = recording.samples + 1  # It ends where it began.
    shown = range(0, samples, math.ceil(samples / SAMPLES_SHOWN))
    if recording.kind == "cycle":
        positions = [360 * index / recording.samples for index in shown]
        across = Axis("Angle in the averaged cycle", 0, 360, {angle: f"{angle}°" for angle in range(0, 361, 90)})
    else:
        positions = [1000 * index / recording.sample_rate_hz for index in shown]
        across = number_axis("Time (ms)", positions, most=8, tight=True)
    charts = []
    for quantity, currents in (("Current (A)", True), ("Voltage (V)", False)):
        signals = {
            role: values.take(shown, mode="wrap").tolist()
            for role, values in recording.signals.items()
            if (role in CURRENTS) == currents
        }
        if signals:
            every = [value for values in signals.values() for value in values]
            chart = Chart(across, number_axis(quantity, every))
            for role, values in signals.items():
                chart.line(f"phase-{'abc'.index(role[1])}", zip(positions, values, strict=True), role.capitalize())
            charts.append(chart)
    return charts


def spark(values: FloatArray, rate_hz: float | None) -> str:
    """Return the path of a thumbnail: a few cycles of a waveform, or the whole of anything slower."""
    span = round(_SPARK_S * rate_hz) if rate_hz else _SPARK_SAMPLES
    shown = values[:span] if span >= 16 else values
    heights = shown[:: math.ceil(shown.size / _SPARK_SAMPLES)].tolist()
    reach = [height if abs(height) < 1e100 else math.nan for height in heights]
    chart = Chart(Axis("", 0, max(1, len(reach) - 1), {}), number_axis("", reach, tight=True))
    chart.line("main", enumerate(reach))
    return "".join(mark.path for mark in chart.marks)
