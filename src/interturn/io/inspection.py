"""Describe what a file holds and what was assumed in reading it, even where it could not be diagnosed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

import numpy as np
from pydantic import Field

from interturn.core.data.recording import Kind, Recording, Role
from interturn.core.errors import AdvisedError, InputError
from interturn.core.types import FloatArray, Frozen
from interturn.io.channels.roles import distinct, require_roles
from interturn.io.channels.suggestion import suggest_roles
from interturn.io.profile import Profile
from interturn.io.reading import Paths, open_tables, recordings
from interturn.io.table import Request, Table


class ChannelFacts(Frozen):
    name: str
    unit: str
    role: Role | None
    head: list[float | None]
    """The first three values, in `unit`. A missing one is None."""
    samples: int
    derived: bool = Field(default=False, exclude=True)
    """A magnitude or an angle, which cannot be a phase's current or voltage."""


class Facts(Frozen):
    source: str
    sample_rate_hz: float | None
    samples: int
    """Those recorded, not counting gaps."""
    missing_samples: int
    duration_s: float | None
    start_time: datetime | None
    kind: Kind
    channels: list[ChannelFacts]
    notes: list[str]
    needs: list[str]
    """What the user must still give before the file can be diagnosed."""
    suggested: dict[Role, str] = {}
    """Where no current is known: the channels that the units, names and signals point to. Empty if they do not."""
    hook_up: list[str] = []


@dataclass(frozen=True)
class Inspection:
    facts: Facts
    first_piece: Recording
    """The whole recording, unless it is a long one. Without a known rate, it has one sample a second."""
    needs: tuple[InputError, ...]
    """`facts.needs`, each with the parameter that settles it."""


def inspect(path: Paths, options: Profile) -> Inspection:
    """Read a file, a piece at a time, and gather its facts."""
    return inspect_tables(*open_tables(path, Request(options.channels, in_pieces=True)), options)


def inspect_tables(tables: Iterator[Table], source: str, options: Profile) -> Inspection:
    """Gather the facts of evenly sampled pieces. Missing roles or a missing rate are needs, and no errors."""
    table = next(tables)
    needs = []
    if not (table.rate_hz or options.rate_hz or options.kind == "cycle"):
        needs.append(InputError("There is no time column, so the sample rate is unknown. Give it in Hz.", "rate_hz"))
        options = options.model_copy(update={"rate_hz": 1.0})
    rate_known = not needs
    pieces = recordings(chain([table], tables), source, options)
    first = next(pieces)
    suggested: dict[Role, str] = {}
    try:
        require_roles(first)
    except InputError as error:
        needs.append(error)
        suggested = suggest_roles(distinct(table.columns)) if isinstance(error, AdvisedError) else {}
    rows, recorded, counts, notes = 0, 0, np.zeros(len(first.channels), dtype=int), dict[str, None]()
    for piece in chain([first], pieces):
        known = np.array([np.isfinite(channel.values) for channel in piece.channels])
        rows, recorded, counts = (
            rows + piece.samples,
            recorded + int(known.any(axis=0).sum()),
            counts + known.sum(axis=1),
        )
        notes |= dict.fromkeys(piece.notes)
    channels = [
        _channel(channel.name, channel.unit, channel.role, channel.values, count, column.derived)
        for channel, column, count in zip(first.channels, table.columns, counts.tolist(), strict=True)
    ]
    channels += [
        _channel(item.column.name, item.column.unit, None, item.column.values, item.samples, False)
        for item in table.aside
    ]
    facts = Facts(
        source=source,
        sample_rate_hz=first.sample_rate_hz if rate_known else None,
        samples=recorded,
        missing_samples=rows - recorded,
        duration_s=rows / first.sample_rate_hz if rate_known else None,
        start_time=first.start_time,
        kind=first.kind,
        channels=channels,
        notes=list(notes),
        needs=[need.message for need in needs],
        suggested=suggested,
    )
    return Inspection(facts, first, tuple(needs))


def _channel(name: str, unit: str, role: Role | None, values: FloatArray, samples: int, derived: bool) -> ChannelFacts:
    head = [value if math.isfinite(value) else None for value in values[:3].tolist()]
    return ChannelFacts(name=name, unit=unit, role=role, head=head, samples=samples, derived=derived)
