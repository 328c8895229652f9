"""Decide whether columns are a log, and which of them are the motor's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from interturn.core.data.recording import CURRENTS, LINE_VOLTAGES, PHASE_VOLTAGES, Role
from interturn.core.errors import AdvisedError, InputError
from interturn.io.channels.names import candidate_sets
from interturn.io.channels.roles import find_column
from interturn.io.logs import is_magnitude, names
from interturn.io.logs.names import Triple
from interturn.io.logs.series import Series, Timing
from interturn.io.table import Column

_SLOWEST_WAVEFORM_HZ = 50.0
_MOST_LISTED = 24


@dataclass(frozen=True)
class Choice:
    """Indexes of columns. What the log does not have is empty."""

    currents: Triple
    voltages: Sequence[int]
    voltage_roles: Sequence[Role]
    current_angles: Sequence[int]
    voltage_angles: Sequence[int]
    phase_voltage_angles: Sequence[int]
    power_factors: Sequence[int]
    power: Sequence[int]
    frequency: Sequence[int]
    distortions: Sequence[int]
    notes: tuple[str, ...]


def choose(series: Sequence[Series], timing: Timing, named: Mapping[Role, str], source: str) -> Choice | None:
    """Return the motor's columns, or None if these are waveforms or show no three currents."""
    columns = [item.column for item in series]
    if named:
        sets = [_named(columns, named, CURRENTS, source)] if set(CURRENTS) <= set(named) else []
    else:
        sets = names.magnitude_sets(columns, CURRENTS)
    if not sets or not _is_log(series, sets[0], timing, named=bool(named)):
        if len({item.time_s.size for item in series}) > 1 or series[0].time_s is not series[-1].time_s:
            _refuse_tags(series, source)
        return None
    if len(sets) > 1:
        raise _several_motors(columns, sets, source)
    others = [found for found in names.magnitude_sets(columns, CURRENTS) if found != sets[0]]

    def own(indexes: Sequence[int]) -> list[int]:
        return _closest(columns, indexes, sets[0], others)

    def own_set(found: list[Triple]) -> Sequence[int]:
        firsts = own([triple[0] for triple in found])
        return next(triple for triple in found if triple[0] == firsts[0]) if len(firsts) == 1 else ()

    voltages: Sequence[int] = ()
    for roles in (LINE_VOLTAGES, PHASE_VOLTAGES):
        if named and set(roles) <= set(named):
            voltages = _named(columns, named, roles, source)
        elif not named:
            voltages = own_set(names.magnitude_sets(columns, roles))
        if voltages:
            break
    unclear = not voltages and (any(role[0] == "v" for role in named) if named else candidate_sets(columns, "V"))
    return Choice(
        currents=sets[0],
        voltages=voltages,
        voltage_roles=roles,
        current_angles=own_set(names.angle_sets(columns, CURRENTS)),
        voltage_angles=own_set(names.angle_sets(columns, roles)) if voltages else (),
        phase_voltage_angles=own_set(names.angle_sets(columns, PHASE_VOLTAGES)),
        power_factors=own(names.power_factors(columns))[:3],
        power=own(names.active_powers(columns))[:1],
        frequency=own(names.frequencies(columns))[:1],
        distortions=own(names.current_distortions(columns))[:3],
        notes=("The voltages are not used, because they are not one clear set of three. Name the channels to use.",)
        * bool(unclear),
    )


def _named(columns: Sequence[Column], named: Mapping[Role, str], roles: Sequence[Role], source: str) -> Triple:
    first, second, third = (find_column(columns, named[role], source) for role in roles)
    if len({first, second, third}) < 3:
        raise InputError("One channel was given two roles. Name each channel once.", "channels")
    return first, second, third


def _is_log(series: Sequence[Series], currents: Triple, timing: Timing, *, named: bool) -> bool:
    """Tell RMS values from waveforms, which a converter's offset may keep above zero."""
    columns = [item.column for item in series]
    if not all(is_magnitude(columns[index].values) or np.isnan(columns[index].values).all() for index in currents):
        return False
    slow = timing.timed and _is_slow(series[currents[0]])
    if slow and timing.unit_known:
        return True
    # A relay's record may hold magnitudes beside the waveforms, which tell more.
    waveforms = [index for found in candidate_sets(columns, "A") for index, _ in found.values()]
    if not named and not all(is_magnitude(columns[index].values) for index in waveforms):
        return False
    if names.is_marked(columns[currents[0]]) or ((slow or not timing.timed) and names.power_factors(columns)):
        return True
    if not slow or len({columns[index].values.size for index in currents}) > 1:
        return slow
    # Three waveforms add up to a constant, while three RMS values rise and fall together with the load.
    values = np.array([columns[index].values for index in currents])
    return bool(np.nanstd(values.sum(axis=0)) > np.nanstd(values, axis=1).max() * 1.2)


def _is_slow(series: Series) -> bool:
    time_s = series.time_s[np.isfinite(series.time_s)]
    return time_s.size == 1 or bool(time_s.size > 1 and (time_s.size - 1) < _SLOWEST_WAVEFORM_HZ * np.ptp(time_s))


def _closest(columns: Sequence[Column], indexes: Sequence[int], currents: Triple, others: list[Triple]) -> list[int]:
    """Keep the columns whose names are most like those of these currents, and no more like another motor's."""
    kinships = {index: names.kinship(columns, (index, *currents)) for index in indexes}
    return [
        index
        for index, kinship in kinships.items()
        if kinship == max(kinships.values())
        and all(names.kinship(columns, (index, *other)) <= kinship for other in others)
    ]


def _several_motors(columns: Sequence[Column], sets: list[Triple], source: str) -> InputError:
    voltages = names.magnitude_sets(columns, LINE_VOLTAGES)
    own = _closest(columns, [triple[0] for triple in voltages], sets[0], sets[1:])
    indexes = [*sets[0], *next((triple for triple in voltages if [triple[0]] == own), ())]
    pairs = zip(CURRENTS + LINE_VOLTAGES, indexes, strict=False)
    return AdvisedError(
        f"{source} has {len(sets)} sets of currents, which begin with "
        f"{', '.join(columns[found[0]].name for found in sets[:_MOST_LISTED])}. Name those of one motor.",
        "channels",
        ",".join(f"{role}={columns[index].name}" for role, index in pairs),
    )


def _refuse_tags(series: Sequence[Series], source: str) -> None:
    """A long table that is slow can be nothing but a log, so say what it lacks."""
    if all(map(_is_slow, series)) and min(item.time_s.size for item in series) > 1:
        tags = ", ".join(item.column.name[:60] for item in series[:_MOST_LISTED])
        raise InputError(
            f"{source} does not show which of its tags are a motor's three RMS currents. It has {tags}. "
            "Name them, as ia=TAG,ib=TAG,ic=TAG, with vab, vbc and vca if they are there.",
            "channels",
        )
