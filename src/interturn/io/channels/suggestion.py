"""Suggest roles that the names leave open, but only those that the units, names and signals support.

A wrong suggestion is worse than none: three voltages taken for currents are well balanced, and so read as healthy.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from interturn.core.data.recording import CURRENTS, PHASE_VOLTAGES, ROLES, Role
from interturn.io.channels.names import candidate_sets, is_derived, words_of
from interturn.io.channels.units import base_unit
from interturn.io.table import Column
from interturn.io.timebase.clock import rises

_PROBE_ROWS = 1 << 17
_MOST_COLUMNS = 256
_PURITY = 0.7
"""The share of a channel's power at its strongest frequency, from which it counts as a wave. A sawtooth has 0.61."""
_LARGEST_CLAMP_V = 40.0
"""RMS. A channel in volts, or in no unit, that is larger may well be the supply itself."""
_LAG_DEG = (3, 100)
"""How far a motor's current lags its voltage."""
_HINTS = {
    "A": re.compile(r"\b(?:cur|amp|clamp|ct|strom|i(?!n\b|nput|ndex|dx|d\b|q\b|tem))"),
    "V": re.compile(r"\b(?:spann|tens|vt|v(?!al|ar|el|ib|ec)|u(?!n))"),
}


@dataclass(frozen=True)
class _Wave:
    """A column that alternates, by its strongest frequency."""

    index: int
    line: int
    phasor: complex
    rms: float
    quantity: str
    """ "A" or "V" where its unit or its name says so. A unit of volts does not, since a clamp puts out volts."""


def suggest_roles(columns: Sequence[Column]) -> dict[Role, str]:
    """Return the names of the likely currents, and of the voltages with them; or nothing if the data does not tell."""
    waves = [wave for index, column in enumerate(columns[:_MOST_COLUMNS]) if (wave := _wave(index, column))]
    voltages = {role: index for role, (index, sign) in next(iter(candidate_sets(columns, "V")), {}).items() if sign > 0}
    sets = _three_phase_sets([wave for wave in waves if wave.index not in voltages.values()])
    if named := candidate_sets(columns, "A"):
        currents = {role: index for role, (index, _) in named[0].items()}
    else:
        chosen = _currents(sets, [wave for wave in waves if wave.index not in voltages.values()])
        currents = {role: wave.index for role, wave in zip(CURRENTS, chosen, strict=False)}
        others = [found for found in sets if found != chosen and found[0].quantity != "A"]
        if chosen and not voltages and len(others) == 1 and (others[0][0].quantity or _lags(chosen, others[0])):
            voltages = {role: wave.index for role, wave in zip(PHASE_VOLTAGES, others[0], strict=True)}
    found = currents | voltages if currents else {}
    return {role: columns[found[role]].name for role in ROLES if role in found}


def _wave(index: int, column: Column) -> _Wave | None:
    unit, factor = base_unit(column.unit)
    values = column.values[:_PROBE_ROWS]
    known = np.isfinite(values)
    if is_derived(column) or unit not in ("", "A", "V") or known.sum() < 8 or rises(values):
        return None
    with np.errstate(all="ignore"):
        values = np.where(known, values - values[known].mean(), 0) * factor
        spectrum = np.fft.rfft(values * np.hanning(values.size))
        power = np.abs(spectrum) ** 2
        line = int(power[1:].argmax()) + 1
        if not power[max(0, line - 2) : line + 3].sum() > _PURITY * power.sum() or np.unique(values).size < 3:
            return None
    words = "" if column.bare else words_of(column.name)
    hints = [quantity for quantity, pattern in _HINTS.items() if pattern.search(words)]
    quantity = "A" if unit == "A" else hints[0] if len(hints) == 1 else ""
    return _Wave(index, line, complex(spectrum[line]), float(values.std()), quantity)


def _belong_together(waves: Sequence[_Wave]) -> bool:
    """Phases have one frequency and about one size, and are 120° apart, or 60° where a clamp is reversed."""
    sizes = [wave.rms for wave in waves]
    if len({(wave.line, wave.quantity) for wave in waves}) > 1 or max(sizes) > 2 * min(sizes):
        return False
    apart = [abs(np.angle(one.phasor / other.phasor, deg=True)) for one, other in combinations(waves, 2)]
    return all(30 < angle < 155 for angle in apart)


def _three_phase_sets(waves: list[_Wave]) -> list[list[_Wave]]:
    """Find the sets among neighbouring columns, or among every other column where currents and voltages take turns."""
    sets, rest = [], waves
    while len(rest) >= 3:
        found = next((three for three in (rest[:3], rest[:5:2]) if len(three) == 3 and _belong_together(three)), [])
        sets += [found] if found else []
        rest = [wave for wave in rest[1:] if wave not in found]
    return sets


def _currents(sets: list[list[_Wave]], waves: list[_Wave]) -> list[_Wave]:
    if marked := [found for found in sets if found[0].quantity == "A"]:
        return marked[0]
    if marked_waves := [wave for wave in waves if wave.quantity == "A"]:
        return marked_waves if len(marked_waves) <= 3 else []
    unmarked = [found for found in sets or [waves] if found and not found[0].quantity and _belong_together(found)]
    if len(sets) == 2:
        unmarked = [found for found in unmarked if any(_lags(found, other) for other in sets)]
    unmarked = [found for found in unmarked if len(found) <= 3 and found[0].rms < _LARGEST_CLAMP_V]
    return unmarked[0] if len(unmarked) == 1 else []


def _lags(currents: Sequence[_Wave], voltages: Sequence[_Wave]) -> bool:
    lags = [np.angle(one.phasor / other.phasor, deg=True) for one, other in zip(voltages, currents, strict=False)]
    return currents[0].line == voltages[0].line and bool(_LAG_DEG[0] < np.median(lags) < _LAG_DEG[1])
