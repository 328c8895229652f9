"""Find a motor's quantities among the columns of a log.

A name is stripped of what marks it as an RMS value or an average, and is then read like that of a waveform.
Minima and maxima are never used: each phase has its own at another instant.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from interturn.core.data.recording import CURRENTS, LINE_VOLTAGES, PHASE_VOLTAGES, Role
from interturn.io.channels.names import candidate_sets
from interturn.io.table import Column

Sort = Literal["average", "plain", "fundamental", "angle"]
Triple = tuple[int, int, int]
"""The indexes of three columns, in the order of the phases."""

_AVERAGE = r"avg|ave|average|mean|mittel(?:wert)?|moy(?:enne)?|med(?:ia)?|promedio"
_FUNDAMENTAL = r"fund(?:amental)?|fnd|h ?0?1"
_ANGLE = r"(?:phase )?(?:angle|ang|winkel)|deg|phi|arg"
_MAGNITUDE = r"t?rms|mag(?:nitude)?|eff|phasor|inst(?:antaneous)?|c val|ph ph|ph n|l l|l n|line to (?:line|neutral)"
_EXTREME = re.compile(r"\b(?:(?:min|max)(?:imum)?|peak|pk|std(?:dev)?|dem|demand|limit|alarm|sp|setpoint)\b")
_MARKS = re.compile(rf"\b(?:{_AVERAGE}|{_FUNDAMENTAL}|{_ANGLE}|{_MAGNITUDE})\b")
_RUN_TOGETHER = re.compile(r"\b([aiuv](?:[abc]{1,2}n?)?|pf)(t?rms|avg|fnd|fund|deg|mag|ang|eff|thd|min|max)")
_PF = re.compile(r"(?<![A-Z])P\.?F(?=[a-z.]|T?\b)T?")
_RESPELLINGS = (
    (r"\b(?:a phs?|aph) ([abc])\b", r"i \1"),  # SunSpec's AphA, and IEC 61850's A.phsA
    (r"\b(?:ppv phs?|pp ?vph|ph ?v phs?|ph ?vph) ([abc]{1,2})\b", r"v \1"),
    (r"^a l? ?([123])$", r"i \1"),  # Chauvin Arnoux's A1 RMS
    (r"\bl ([123])", r"l\1"),
    (r"\bamps\b", "current"),
    (r"\bvolts\b", "voltage"),
    (r"\b(current|voltage) (?:ln|ll) ", r"\1 "),
)
_PHASE = re.compile(r"\b(?:l ?[123]|[123]|[abc])\b|^(?:pf|dpf|p)[abc]\b")
_TOTAL = re.compile(r"\b(?:total|tot|sum|sys|system|3 ?(?:ph|p|phase)|gesamt)\b|sum\b")
_DISPLACEMENT = re.compile(r"\bdpf|\bcos ?(?:phi|fi|φ|ϕ|\b)|displacement")
_POWER_FACTOR = re.compile(
    r"\bpf(?:[abc]|sum|tot|total)?\b|power ?factor|leistungsfaktor|facteur de puissance|fa[ck]?tor de pot|\bfp\b|λ|"
    + _DISPLACEMENT.pattern
)
_POWER = re.compile(r"\b(?:p|psum|ptot|kw|mw|watts?|power|wirkleistung)\b")
_NOT_ACTIVE_POWER = re.compile(r"react|appar|factor|energy|non|fund|shaft|rated|\b(?:q|s|d|n|k?var?)\b")
_FREQUENCY = re.compile(r"\b(?:freq\w*|fréq\w*|frec\w*|hz)\b|^f$")
_CURRENT_THD = re.compile(
    r"\bthd ?(?:i|a$|curr)|\b(?:i[abc]?|current|amps)\b.*\bthd\b|\bthd\b.*\b(?:i[abc]?|current)\b"
)


def words(name: str) -> str:
    """Return a name as lower-case words and numbers: "Irms_L1Avg" gives "i rms l 1 avg"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z])(?=[A-Z][a-z]{2})", " ", _PF.sub(" pf ", name[-200:])).lower()
    return _RUN_TOGETHER.sub(r"\1 \2 ", " ".join(re.findall(r"\d+|[^\W\d_]+", spaced))).replace("  ", " ").strip()


def is_marked(column: Column) -> bool:
    """Say whether a column's name or format tells that it is no waveform."""
    return column.derived or bool(_MARKS.search(words(f"{column.name} {column.unit}")))


def magnitude_sets(columns: Sequence[Column], roles: Sequence[Role]) -> list[Triple]:
    """Return every set of magnitudes for these three roles, of the best sort that the log has."""
    sorts: tuple[Sort, ...] = ("average", "plain", "fundamental")
    return next((found for sort in sorts if (found := _sets(columns, roles, sort))), [])


def angle_sets(columns: Sequence[Column], roles: Sequence[Role]) -> list[Triple]:
    return _sets(columns, roles, "angle")


def has_voltages(columns: Sequence[Column]) -> bool:
    return bool(magnitude_sets(columns, LINE_VOLTAGES) or magnitude_sets(columns, PHASE_VOLTAGES))


def power_factors(columns: Sequence[Column]) -> list[int]:
    """Return the columns of the power factor: that of the fundamental if there is one, and the total before phases."""
    found = _matching(columns, _POWER_FACTOR)
    found = [index for index in found if _DISPLACEMENT.search(words(columns[index].name))] or found
    return _totals(columns, found) or found


def active_powers(columns: Sequence[Column]) -> list[int]:
    """Return the columns that hold the active power of all three phases."""
    found = [
        index
        for index in _matching(columns, _POWER)
        if columns[index].unit.lower() in ("", "w", "kw", "mw") and not _NOT_ACTIVE_POWER.search(_tail(columns[index]))
    ]
    return _totals(columns, found)


def frequencies(columns: Sequence[Column]) -> list[int]:
    return _matching(columns, _FREQUENCY)


def current_distortions(columns: Sequence[Column]) -> list[int]:
    return [index for index in _matching(columns, _CURRENT_THD) if columns[index].unit in ("", "%")]


def kinship(columns: Sequence[Column], indexes: Sequence[int]) -> int:
    """Count the letters that names share at their start and at their end, where a motor's tag stands."""
    ends = ([columns[index].name.lower()[::step] for index in indexes] for step in (1, -1))
    return sum(
        1 for names in ends for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    )


def _sets(columns: Sequence[Column], roles: Sequence[Role], sort: Sort) -> list[Triple]:
    unused = Column("", columns[0].values, bare=True)
    bare = [_stripped(column) if _sort(column) == sort else unused for column in columns]
    triples: list[Triple] = []
    # The fullest sets come first, and may hide others: phase voltages hide those between lines.
    while found := [item for item in candidate_sets(bare, "A" if roles == CURRENTS else "V") if len(item) == 3]:
        for item in found:
            if set(item) == set(roles):
                triples.append((item[roles[0]][0], item[roles[1]][0], item[roles[2]][0]))
            for index, _ in item.values():
                bare[index] = unused
        if triples:
            break
    return triples


def _sort(column: Column) -> Sort | None:
    name = words(column.name)
    if _EXTREME.search(name):
        return None
    if column.unit.lower().startswith(("°", "deg", "rad")) or re.search(rf"\b(?:{_ANGLE})\b", name):
        return None if column.unit.lower() in ("°c", "°f", "degc", "degf") else "angle"
    if re.search(rf"\b(?:{_FUNDAMENTAL})\b", name):
        return "fundamental"
    return "average" if re.search(rf"\b(?:{_AVERAGE})\b", name) else "plain"


def _stripped(column: Column) -> Column:
    name = " ".join(_MARKS.sub(" ", words(column.name)).split())
    for pattern, replacement in _RESPELLINGS:
        name = re.sub(pattern, replacement, name)
    return replace(column, name=name, unit="" if _sort(column) == "angle" else plain_unit(column), derived=False)


def plain_unit(column: Column) -> str:
    """Return "kV" for "kV rms"."""
    return re.sub(r"(?i)[ _]?(?:t?rms|eff|~)$", "", column.unit)


def _matching(columns: Sequence[Column], pattern: re.Pattern[str]) -> list[int]:
    names = [words(f"{column.name} {column.unit}") for column in columns]
    return [index for index, name in enumerate(names) if pattern.search(name) and not _EXTREME.search(name)]


def _totals(columns: Sequence[Column], indexes: list[int]) -> list[int]:
    return [index for index in indexes if _TOTAL.search(tail := _tail(columns[index])) or not _PHASE.search(tail)]


def _tail(column: Column) -> str:
    """Return a name from its quantity on, without the tag of the motor, whose letters and numbers are no phases."""
    name = words(re.split(r"[.:/\\>]", column.name)[-1]) or words(column.name)
    found = _POWER_FACTOR.search(name) or re.search(r"(?:\w+ )?power", name)
    return name[found.start() :] if found else name
