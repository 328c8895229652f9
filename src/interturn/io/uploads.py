"""Several files that were sent to us together: a COMTRADE pair, or the parts of one recording."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from interturn.core.data.recording import Kind, Recording
from interturn.io.inspection import Inspection, inspect_tables
from interturn.io.profile import ChannelMap, Profile, Scale, combine
from interturn.io.reading import open_sources, recordings
from interturn.io.source import Source
from interturn.io.table import Request

Upload = tuple[str, bytes]
"""A file's name and its content."""


def group_uploads(names: Sequence[str]) -> list[list[str]]:
    """Group the names by recording: a .cfg with its .dat, and any other file alone."""
    groups: dict[str, list[str]] = {}
    for name in names:
        is_half = PurePath(name).suffix.lower() in (".cfg", ".dat")
        groups.setdefault(f"{name[:-4].lower()}.cfg" if is_half else name, []).append(name)
    return list(groups.values())


def read_uploads(
    files: Sequence[Upload],
    *,
    rate_hz: float | None = None,
    channels: ChannelMap | None = None,
    kind: Kind = "waveform",
    scale: Scale | None = None,
) -> Recording:
    """Read untrusted files as one recording, with the guards of `read_bytes` and the options of `read`."""
    options = combine(None, rate_hz, channels, kind, scale)
    return next(recordings(*open_sources(_sources(files), Request(options.channels)), options))


def inspect_uploads(files: Sequence[Upload], options: Profile | None = None) -> Inspection:
    """List every column of untrusted files with its first values, and the roles that the data suggests."""
    options = options or Profile()
    return inspect_tables(*open_sources(_sources(files), Request(options.channels)), options)


def _sources(files: Sequence[Upload]) -> list[Source]:
    alone = tuple(Source.of_bytes(data, name) for name, data in files)
    return [replace(source, neighbours=alone) for source in alone]
