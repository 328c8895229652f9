"""Recognise currents and voltages by their names and units."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from interturn.core.data.recording import CURRENTS, LINE_VOLTAGES, PHASE_VOLTAGES, Role
from interturn.io.channels.units import base_unit
from interturn.io.table import Column

Assignment = dict[Role, tuple[int, float]]
"""For each role, the index of its column and the sign to give it."""

_SCHEMES = ("abc", "123", "uvw", "rst", "ryb")
_WORDS = {
    "A": "currents?+|curr?+|amps?+|strom|courant|corriente|corrente|ток|电流|i",
    "V": "voltages?+|volts?+|spannung|tension|tensión|tensione|tensão|voltaje|напряжение|电压|v|u",
}
_LABEL = "[abc123uvwrsty0]"
_PHASE = r"(?:(?:phase|fase|ph|line|l) ?)?"
_LABELS = rf"{_PHASE}(?P<first>{_LABEL})(?: ?l?(?P<second>{_LABEL})| ?[neg])??"
_PATTERNS = [
    (quantity, re.compile(rf"(?<!\w){pattern}(?!\w)"))
    for template in (
        rf"(?:WORD) ?{_PHASE}(?P<first>[abc123uvwrsty]) ?l?(?P<second>[abc123uvwrsty])",
        rf"(?:WORD) ?(?:(?:abc|uvw|s) ?)??{_PHASE}(?P<first>{_LABEL})(?: ?[neg]|(?<=\D)\d)?",
        # Run together, a label and one letter are likelier a word, such as "rev" or "ai".
        rf"(?![a-z]{{2,3}}(?!\w)){_LABELS} ?(?:phase |相)?(?:WORD)",
    )
    for quantity, words in _WORDS.items()
    for pattern in [template.replace("WORD", words)]
]
_RESPELLINGS = (
    (rf"\b([vu]) ?(l?{_LABEL}) \1 ?(l?{_LABEL})\b", r"\1 \2 \3"),  # Va-Vb
    (rf"(?<={_LABEL}) to {_PHASE}(?={_LABEL}\b)", " "),  # Voltage A to B
    (r"\b([ivu][abc])s\b", r"\1"),  # The stator's ias, ibs and ics of the textbooks
    (r"\b([iv][abc])([wxyz])$", r"terminal\2 \1"),  # IAW and VAY, as SEL's relays have them
    (r"^ct ?(?:\d (?=[abc]$))?([abc123])$", r"i \1"),
    (r"^vt(\d) (?=[uv])", r"transformer\1 "),
    (r"^vt ?(?:\d (?=[abc]$))?([abc123])$", r"v \1"),  # PT1 is as often a pressure or a temperature.
    (r"\b(r(?=ed\b)|y(?=ellow\b)|b(?=lue\b))\w+", r"\1"),
)
_DERIVED = re.compile(
    r"rms|(?<![a-z])(?:angle|ang|mag|magnitude|phasor|avg|average|mean|thd|freq|frequency|max|min|peak|harm|harmonic|"
    r"unused|ref|cmd|setpoint|demand|seq|sequence|eff|diff|unbalance)(?![a-z])"
)
_WORD_LIKE = re.compile(r"(?!i[abc]$)[a-z]{2,3}|[vu] ?\d")
_COMMANDED = re.compile(r"(?i)(?:ref(?:erence)?|cmd|command(?:ed)?|demand)(?![a-z])|\*")
_CYRILLIC_PHASES = str.maketrans("авс", "abc")
_ONLY_PHASE = re.compile(rf"{_PHASE}({_LABEL})(?: ?n)?")
_NO_PHASE = re.compile(r"\bi ?s? ?(?:[dq]s?|dc|alpha|beta)\b|\b[dq] axis\b")
_LETTERED = re.compile(rf"(?:(?:channel|kanal|canal|ch) ?)?{_ONLY_PHASE.pattern}")
_NO_QUANTITY = re.compile(r"(?:col|column|var|untitled|unnamed|value|data|signal|y)? ?\d*")


@dataclass(frozen=True)
class _Reading:
    """What one name says: "J1 Vab" is quantity "V", labels "ab", in the group "j1"."""

    quantity: str
    labels: str
    group: str
    by_chance: bool = False
    """It may be an ordinary word, as in "is running" or "use count", unless the other phases are there too."""


def is_derived(column: Column) -> bool:
    """Say whether a column is a magnitude, an angle or a statistic rather than a waveform."""
    return column.derived or bool(_DERIVED.search(f"{column.name} {column.unit}".lower()))


def commanded_voltages(columns: Sequence[Column]) -> Assignment:
    """Find the three voltages that a drive's controller asked for, such as "Va ref"."""
    stripped = [replace(column, name=_COMMANDED.sub(" ", column.name)) for column in columns]
    sets = candidate_sets(stripped, "V")
    return sets[0] if len(sets) == 1 and len(sets[0]) == 3 else {}


def is_commanded(column: Column) -> bool:
    """Say whether a column's name marks it as what a controller asked for."""
    return bool(_COMMANDED.search(column.name))


def tells_role(name: str) -> bool:
    """Say whether a name is that of a phase's current or voltage."""
    return _read_name(name[-200:], "", "") is not None


def recognise(columns: Sequence[Column], *, guess_currents: bool = True) -> tuple[Assignment, list[str]]:
    """Give roles to the columns where that is unambiguous, and say what was assumed."""
    currents, voltages = candidate_sets(columns, "A"), candidate_sets(columns, "V")
    assignment = currents[0] if len(currents) == 1 else {}
    notes = []
    if not currents and guess_currents:
        assignment = _unnamed_currents(columns)
        if assignment:
            names = ", ".join(columns[index].name for index, _ in assignment.values())
            notes.append(f"Took {'columns' if len(assignment) > 1 else 'column'} {names} for {', '.join(assignment)}.")
    if len(voltages) == 1:
        assignment = assignment | voltages[0]
    elif assignment and (voltages or any(base_unit(column.unit)[0] == "V" for column in columns)):
        notes.append("The voltages are not used, because their roles are unclear. Name the channels to use.")
    return assignment, notes


def candidate_sets(columns: Sequence[Column], quantity: str) -> list[Assignment]:
    """Return the fullest sets of currents ("A") or of voltages ("V") that the names suggest."""
    readings = {
        index: reading
        for index, column in enumerate(columns)
        if (reading := _read(column)) and reading.quantity == quantity
    }
    if not readings:
        return []
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for index, reading in readings.items():
        groups[reading.group][index] = reading.labels
    # Beside plain Ia, Ib and Ic, a set such as "Ia filtered" is no rival.
    if plain := [found for found in _sets(groups[""], quantity) if len(found) == 3]:
        return plain[:1]
    sets = [found for group in groups.values() for found in _sets(group, quantity)]
    if max(map(len, sets), default=0) < 2:  # As in "CH1 Ia", "CH2 Ib", where the rest of each name differs.
        sets = _sets({index: reading.labels for index, reading in readings.items()}, quantity) or sets
    sets = [
        found for found in sets if not all(readings[index].by_chance for index, _ in found.values()) or len(found) > 1
    ]
    fullest = [found for found in sets if len(found) == max(map(len, sets))]
    phase_sets = [found for found in fullest if not found.keys() & set(LINE_VOLTAGES)]
    return phase_sets if phase_sets and len(fullest[0]) == 3 else fullest


def _sets(labels: dict[int, str], quantity: str) -> list[Assignment]:
    """Read one group's labels in the lettering that explains most of them."""
    present = list(labels.values())
    if "0" in present and "3" not in present and {"1", "2"} & set(present):
        labels = {index: label for index, label in labels.items() if not label.isdigit()}  # Sequence components.
    found = []
    for line in (False, True) if quantity == "V" else (False,):
        matches = max((_lettered(labels, scheme, quantity, line=line) for scheme in _SCHEMES), key=len)
        assignment = {role: (index, sign) for index, role, sign in matches}
        if matches and len(assignment) == len(matches):
            found.append(assignment)
    return found


def _lettered(labels: dict[int, str], scheme: str, quantity: str, *, line: bool) -> list[tuple[int, Role, float]]:
    meanings: dict[str, tuple[Role, float]] = {}
    # Schneider's relays write U21 and U32 for what others call U12 and U23.
    backwards_sign = 1.0 if {"21", "32"} <= set(labels.values()) else -1.0
    for place, letter in enumerate(scheme):
        if line:
            following = scheme[(place + 1) % 3]
            meanings[letter + following] = LINE_VOLTAGES[place], 1.0
            meanings[following + letter] = LINE_VOLTAGES[place], backwards_sign
        else:
            meanings[letter] = (CURRENTS if quantity == "A" else PHASE_VOLTAGES)[place], 1.0
    return [(index, *meanings[label]) for index, label in labels.items() if label in meanings]


def _read(column: Column) -> _Reading | None:
    if column.bare or is_derived(column):
        return None
    return _read_name(column.name[-200:], base_unit(column.unit)[0], column.phase.lower())


@lru_cache(maxsize=1024)
def _read_name(name: str, unit: str, phase: str) -> _Reading | None:
    if unit not in ("", "A", "V"):
        return None
    words = _usual_spelling(words_of(name))
    for quantity, pattern in _PATTERNS:
        match = pattern.search(words)
        # A current may arrive in volts, through a clamp; a voltage never arrives in amperes.
        if not match or (quantity == "V" and unit == "A"):
            continue
        labels = match["first"] + (match.groupdict().get("second") or "")
        if len(labels) == 1 or (quantity == "V" and labels[0] != labels[1] and _one_scheme(labels)):
            rest = words[: match.start()] + words[match.end() :]
            group = rest.strip() + words[match.end("first") : match.end()].strip(labels)
            return _Reading(quantity, labels, group, not unit and bool(group) and bool(_WORD_LIKE.fullmatch(match[0])))
    if unit and re.fullmatch(r"[abc]{1,2}|l?[123]|[rst]", phase):
        return _Reading(unit, phase.removeprefix("l"), "")
    words = words_of(name.partition("#")[0])
    if unit == "V" and (match := re.fullmatch(r"l([123]) ?l([123])", words)):
        return _Reading(unit, match[1] + match[2], "")
    if unit and (match := _ONLY_PHASE.fullmatch(words)) and (unit == "A" or len(words) > 1):
        return _Reading(unit, match[1], "")
    return None


def _usual_spelling(words: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        words = re.sub(pattern, replacement, words)
    return words


def _one_scheme(labels: str) -> bool:
    return any(set(labels) <= set(scheme) for scheme in _SCHEMES)


def words_of(name: str) -> str:
    """Return a name as lower-case words: "motorCurrent_A" is "motor current a"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    # Russian relays spell the phases in Cyrillic, after a letter for the side of the machine.
    words = re.sub(r"\bi([вн])(?=[авсabc]\b)", r"\1 i", words)
    return re.sub(r"\b[iu]? ?[авс]{1,2}$", lambda match: match[0].translate(_CYRILLIC_PHASES), words)


def _unnamed_currents(columns: Sequence[Column]) -> Assignment:
    """One or three channels in amperes, or that many with nothing to say what else they could be."""
    waveforms = [index for index, column in enumerate(columns) if not is_derived(column)]
    waveforms = [index for index in waveforms if not _NO_PHASE.search(words_of(columns[index].name))]
    chosen = [index for index in waveforms if base_unit(columns[index].unit)[0] == "A"]
    chosen = chosen or [index for index in waveforms if re.fullmatch(_WORDS["A"], words_of(columns[index].name))]
    # Beside V1, V2 and V3, Chauvin Arnoux's analysers call the currents A1, A2 and A3.
    chosen = chosen or [
        index for index in waveforms if re.fullmatch("A[123]", columns[index].name) and not columns[index].unit
    ]
    if not chosen and all(not column.unit and says_nothing(column) for column in columns):
        chosen = waveforms
    if len(chosen) not in (1, 3):
        return {}
    letters = [match[1] for index in chosen if (match := _LETTERED.fullmatch(words_of(columns[index].name)))]
    for scheme in _SCHEMES:
        if sorted(letters) == sorted(scheme):
            chosen = [chosen[letters.index(letter)] for letter in scheme]
    return {role: (index, 1.0) for role, index in zip(CURRENTS, chosen, strict=False)}


def says_nothing(column: Column) -> bool:
    """Say whether a column's name leaves open what it holds, as "Var2" and "L1" do."""
    words = words_of(column.name)
    return column.bare or bool(_ONLY_PHASE.fullmatch(words) or _NO_QUANTITY.fullmatch(words))
