"""Turn columns into channels with roles, in amperes and volts."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from interturn.core.data.recording import CURRENTS, PHASE_ROLES, Channel, Recording, Role, commands_voltages, unit_of
from interturn.core.errors import AdvisedError, InputError
from interturn.io.channels.names import Assignment, commanded_voltages, is_commanded, is_derived, recognise
from interturn.io.channels.suggestion import suggest_roles
from interturn.io.channels.trace import axis_unit, full_turn, recognise_trace
from interturn.io.channels.units import base_unit, split_unit
from interturn.io.profile import Profile
from interturn.io.table import Column

UNITLESS_TIME = "The time has no unit and was taken for seconds. If it is not, give the sample rate."
_MOST_LISTED = 24
_HIGHEST_MV = 2


@dataclass(frozen=True)
class Plan:
    """The role of each column that has one and the factor that brings it to amperes or volts, by column index."""

    uses: dict[int, tuple[Role, float]]
    notes: tuple[str, ...]
    commanded_voltages: bool

    def channels(self, columns: Sequence[Column]) -> tuple[Channel, ...]:
        return tuple(self._channel(index, column) for index, column in enumerate(columns))

    def _channel(self, index: int, column: Column) -> Channel:
        if index not in self.uses:
            return Channel(column.name, column.values, column.unit)
        role, factor = self.uses[index]
        return Channel(column.name, column.values if factor == 1 else column.values * factor, unit_of(role), role)


def find_roles(columns: Sequence[Column]) -> tuple[Assignment, list[str]]:
    """Give the roles that the names show, of the phases and of a drive's trace, and say what was assumed."""
    trace = recognise_trace(columns)
    taken = {index for index, _ in trace.values()}
    # Blanked, so that `Id` in amperes is not taken for a phase's current that has no letter.
    rest = [
        Column("", column.values, "rad", bare=True) if index in taken else column
        for index, column in enumerate(columns)
    ]
    phases, notes = recognise(rest, guess_currents="id" not in trace)
    if phases and not any(role.startswith("v") for role in phases | trace) and (asked := commanded_voltages(rest)):
        return phases | trace | asked, [note for note in notes if "voltages" not in note]
    return phases | trace, notes


def make_plan(columns: Sequence[Column], profile: Profile, source: str) -> Plan:
    """Decide the roles: those that the user named, or else those that the names show."""
    assignment, notes = (_named(columns, profile.channels, source), []) if profile.channels else find_roles(columns)
    uses: dict[int, tuple[Role, float]] = {}
    in_volts = []
    for role, (index, sign) in assignment.items():
        column, ratio = columns[index], profile.ratio(role)
        if role == "theta":
            uses[index] = role, ratio or _radians_per_unit(column, source, notes)
            continue
        written, is_rms = axis_unit(column) if role in ("id", "iq", "vd", "vq") else (column.unit, False)
        unit, factor = base_unit(written)
        if is_rms and ratio is None:
            factor *= math.sqrt(2)
            notes.append(f"Multiplied {column.name} by √2, from RMS to peak.")
        if column.unit == "MV" and (unit_of(role) == "A" or np.any(np.abs(column.values) > _HIGHEST_MV)):
            factor = 1e-3
            notes.append(f"Read the MV of {column.name} as millivolts, since megavolts are impossible there.")
        uses[index] = role, sign * factor * (ratio or 1)
        if sign < 0:
            notes.append(f"Reversed {column.name} to give {role}.")
        if ratio is None and unit not in ("", unit_of(role)):
            in_volts.append((column.name, unit, role))
    if in_volts:
        names, (_, unit, role) = ", ".join(name for name, _, _ in in_volts), in_volts[0]
        notes.append(
            f"Read {names} as 1 {unit_of(role)} per {unit}, so their size may be wrong. "
            f"Give the probe ratio, such as {role[0]}=100."
        )
    commanded = commands_voltages(assignment) or any(
        role.startswith("v") and is_commanded(columns[index]) for role, (index, _) in assignment.items()
    )
    if commanded:
        notes.append("The voltages are taken for those that a drive's controller asked for, not measured ones.")
    if ratios := [f"{role} by {ratio:g}" for role in assignment if (ratio := profile.ratio(role))]:
        notes.append(f"Multiplied {', '.join(ratios)}.")
    return Plan(uses, tuple(notes), commanded)


def _radians_per_unit(angle: Column, source: str, notes: list[str]) -> float:
    turn = full_turn(angle)
    if turn is None:
        raise AdvisedError(
            f"The angle {angle.name} in {source} is in {angle.unit or 'counts'}. "
            "Give the radians in one of those as its ratio.",
            "scale",
            "theta=6.283185/65536",
        )
    if turn != math.tau:
        notes.append(f"Read {angle.name} as an angle of {turn:g} to a turn.")
    return math.tau / turn


def distinct(columns: Sequence[Column]) -> tuple[Column, ...]:
    """Tell columns of one name apart, as "Ia#1" and "Ia#2"."""
    counts, seen = Counter(column.name for column in columns), Counter[str]()
    renamed = []
    for column in columns:
        seen[column.name] += 1
        renamed.append(
            replace(column, name=f"{column.name}#{seen[column.name]}") if counts[column.name] > 1 else column
        )
    return tuple(renamed)


def require_roles(recording: Recording) -> Recording:
    """Return the recording if one of its channels is known to be a current, and otherwise ask which is."""
    if set(recording.roles) & set(CURRENTS):
        return recording
    source = recording.source or "The recording"
    columns = [Column(channel.name, channel.values, channel.unit) for channel in recording.channels]
    if recording.roles and all(base_unit(column.unit)[0] not in ("", "A") for column in columns):
        raise InputError(
            f"{source} has only voltages: {_listing(columns)}. Record at least one current, "
            "or, if these come from current clamps, name them as the currents.",
            "channels",
        )
    units = [base_unit(column.unit)[0] for column in columns if not is_derived(column)]
    if not {"A", "V"} & set(units) and units.count("") < len(columns) / 4:
        raise InputError(
            f"{source} holds no current waveform, only a trend of RMS values or other quantities: "
            f"{_listing(columns)}. Export all three currents, as averages, or name them if they are here.",
            "channels",
        )
    if recording.has_time_base and recording.sample_rate_hz < 50:
        if UNITLESS_TIME in recording.notes and suggest_roles(columns):
            raise AdvisedError(
                f"{source} holds waveforms, but its time column has no unit and cannot be in seconds. "
                "Give the sample rate in Hz. The example is right if the time is in milliseconds.",
                "rate_hz",
                f"{1000 * recording.sample_rate_hz:.8g}",
            )
        raise InputError(
            f"{source} is a trend log at {recording.sample_rate_hz:.3g} Hz that does not show a motor's three RMS "
            f"currents: {_listing(columns)}. Name them if they are here, as ia=NAME,ib=NAME,ic=NAME.",
            "channels",
        )
    problem = f"{source} does not show which channels are the motor's currents. It has {_listing(columns)}."
    if example := ",".join(f"{role}={name}" for role, name in suggest_roles(columns).items()):
        raise AdvisedError(f"{problem} Check which they are, and name them.", "channels", example)
    raise InputError(f"{problem} Name them, as ia=NAME,ib=NAME,ic=NAME.", "channels")


def _named(columns: Sequence[Column], names: Mapping[Role, str], source: str) -> Assignment:
    assignment = {role: (find_column(columns, name, source), 1.0) for role, name in names.items()}
    if len(set(assignment.values())) < len(assignment):
        raise InputError("One channel was given two roles. Name each channel once.", "channels")
    for pair in ({"id", "iq"}, {"vd", "vq"}):
        if pair & names.keys() and (missing := {*pair, "theta"} - names.keys()):
            raise InputError(f"A drive's trace also needs {' and '.join(sorted(missing))}. Name them too.", "channels")
    for role, (index, _) in assignment.items():
        if columns[index].derived and role in PHASE_ROLES:
            raise InputError(
                f"{columns[index].name} in {source} is a magnitude or an angle, not a waveform. Name another channel.",
                "channels",
            )
    return assignment


def find_column(columns: Sequence[Column], name: str, source: str) -> int:
    """Find a column by its exact name, or else whatever the case and spacing, with or without its unit or group."""

    def plain(text: str) -> str:
        return "".join(split_unit(text)[0].casefold().split())

    exact = [index for index, column in enumerate(columns) if column.name == name]
    found = exact or [index for index, column in enumerate(columns) if plain(column.name) == plain(name)]
    found = found or [
        index
        for index, column in enumerate(columns)
        if f"/{plain(column.name).partition('#')[0]}".endswith((f"/{plain(name)}", f".{plain(name)}"))
        or plain(name).endswith(f"/{plain(column.name)}")
    ]
    unbracketed = plain(re.sub(r"[()\[\]]", " ", name))  # "Current (B)" is listed as "Current B".
    found = found or [index for index, column in enumerate(columns) if plain(column.name) == unbracketed]
    if len(found) > 1:
        names = _listing([columns[index] for index in found])
        raise InputError(f"{source} has several channels called {name}: {names}. Name one of these.", "channels")
    if not found:
        raise InputError(f"{source} has no channel {name[:80]!r}. Choose from: {_listing(columns)}.", "channels")
    return found[0]


def _listing(columns: Sequence[Column]) -> str:
    names = [f"{column.name} ({column.unit})" if column.unit else column.name for column in columns[:_MOST_LISTED]]
    more = f" and {len(columns) - _MOST_LISTED} more" if len(columns) > _MOST_LISTED else ""
    return ", ".join(names) + more
