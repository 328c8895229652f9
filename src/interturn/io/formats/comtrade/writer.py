"""Write a record in 16-bit binary, which every viewer opens."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from interturn.core.data.recording import PHASE_ROLES, Channel, Recording
from interturn.core.support.files import atomic_path
from interturn.io.formats.comtrade.config import row_type

_FULL_SCALE = 32767
_MISSING = -32768
_LARGEST_STAMP = 2**32 - 2


def write_comtrade(recording: Recording, channels: Mapping[str, Channel], path: Path, *, device: str) -> None:
    """Write a 1999 .cfg with its .dat, or a 2013 .cff. `channels` are keyed by the names to give them."""
    single = path.suffix.lower() == ".cff"
    stamp_us = max(1.0, np.ceil(recording.duration_s * 1e6 / _LARGEST_STAMP))
    rows = np.zeros(recording.samples, row_type("BINARY", len(channels), 0))
    rows["number"] = np.arange(1, recording.samples + 1)
    rows["stamp"] = np.rint(np.arange(recording.samples) * (1e6 / recording.sample_rate_hz / stamp_us))
    lines = [f"interturn,{device},{2013 if single else 1999}", f"{len(channels)},{len(channels)}A,0D"]
    for index, (name, channel) in enumerate(channels.items()):
        known = np.isfinite(channel.values)
        step = float(np.abs(channel.values[known]).max(initial=0)) / _FULL_SCALE or 1.0
        rows["analog"][:, index] = np.where(known, np.rint(channel.values / step), _MISSING)
        phase = channel.role[1:].upper() if channel.role in PHASE_ROLES else ""
        label = f"{index + 1},{_field(name)},{phase},,{_field(channel.unit)}"
        lines.append(f"{label},{step!r},0,0,{-_FULL_SCALE},{_FULL_SCALE},1,1,P")
    start = (recording.start_time or datetime.fromtimestamp(0, UTC)).astimezone(UTC).strftime("%d/%m/%Y,%H:%M:%S.%f")
    lines += [f"{_line_frequency_hz(recording):.0f}", "1", f"{float(recording.sample_rate_hz)!r},{recording.samples}"]
    lines += [start, start, "BINARY", f"{stamp_us:g}"]
    if single:
        sections = [f"--- file type: {name} ---" for name in ("CFG", "INF", "HDR", f"DAT BINARY: {rows.nbytes}")]
        lines = [sections[0], *lines, "0,0", "F,0", *sections[1:]]
    text = "".join(f"{line}\r\n" for line in lines).encode()
    with atomic_path(path) as scratch:
        scratch.write_bytes(text + rows.tobytes() if single else text)
        if not single:
            with atomic_path(path.with_suffix(".DAT" if path.suffix.isupper() else ".dat")) as data:
                data.write_bytes(rows.tobytes())


def _field(text: str) -> str:
    return re.sub(r"[,\r\n]", " ", text)


def _line_frequency_hz(recording: Recording) -> float:
    """The strongest frequency of the first phase, which viewers need to draw phasors."""
    values = next(iter(recording.signals.values()), recording.channels[0].values)[:1_000_000]
    values = np.nan_to_num(values, posinf=0, neginf=0)
    if values.size < 2:
        return 0.0
    size = max(values.size, int(min(4 * recording.sample_rate_hz, 1 << 20)))
    spectrum = np.abs(np.fft.rfft((values - values.mean()) * np.hanning(values.size), size))
    return float(np.argmax(spectrum)) * recording.sample_rate_hz / size
