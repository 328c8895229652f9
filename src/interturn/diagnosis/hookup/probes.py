"""Check the voltage probes, and turn whatever was measured into three phase voltages."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from interturn.core.data.recording import LINE_VOLTAGES, PHASE_VOLTAGES, Role
from interturn.core.types import WINDINGS, FloatArray, Phase

# No supply that a motor runs on differs more than this between its phases.
_AGREEMENT = 1.3
_LINE_TO_PHASE = np.array([[1, 0, -1], [-1, 1, 0], [0, -1, 1]]) / 3


@dataclass
class Probes:
    """How to get Va, Vb and Vc from the channels. `matrix` is None if that cannot be done."""

    roles: tuple[Role, ...] = PHASE_VOLTAGES
    matrix: FloatArray | None = None
    measured: FloatArray | None = None
    """The sign of each channel, if all three are usable and so check each other."""
    derived: Phase | None = None
    """With two usable channels, the voltage that is derived from them."""
    assumes_no_zero_sequence: bool = False
    corrections: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_probes(phasors: Mapping[Role, complex]) -> Probes:
    """Find reversed, dead and mis-ranged probes."""
    counts = {roles: sum(role in phasors for role in roles) for roles in (LINE_VOLTAGES, PHASE_VOLTAGES)}
    roles = LINE_VOLTAGES if counts[LINE_VOLTAGES] >= 2 and counts[PHASE_VOLTAGES] < 3 else PHASE_VOLTAGES
    probes = Probes(roles)
    if counts[roles] < 2:
        if any(counts.values()):
            probes.notes.append("One voltage cannot show the supply's unbalance, so it was not used.")
        return probes

    names = [role.capitalize() for role in roles]
    voltages = [phasors.get(role, 0j) for role in roles]
    sizes = [abs(voltage) for voltage in voltages]
    usual_v = sorted(sizes)[1]
    good = [line for line in range(3) if usual_v / _AGREEMENT < sizes[line] < usual_v * _AGREEMENT]
    if len(good) < 2:
        probes.corrections.append("The voltages differ too much in size to be right, so they were not used.")
        return probes

    # In a balanced set every pair is 120° apart; a reversed probe makes that 60°.
    near = {line: (voltages[line] * voltages[good[0]].conjugate()).real > 0 for line in good[1:]}
    flipped = [good[0]] if len(good) == 3 and all(near.values()) else [line for line in near if near[line]]
    matrix = np.diag([-1.0 if line in flipped else float(line in good) for line in range(3)])
    probes.corrections += [f"The {names[line]} channel is reversed; its sign was corrected." for line in flipped]
    for line in set(range(3)) - set(good):
        matrix[line] = -matrix.sum(axis=0)
        probes.derived = WINDINGS["star" if roles == PHASE_VOLTAGES else "delta"][line]
        probes.assumes_no_zero_sequence = roles == PHASE_VOLTAGES
        if roles[line] in phasors:
            probes.corrections.append(f"{names[line]} is dead or on another range, so it was derived from the others.")
    if probes.assumes_no_zero_sequence:
        probes.notes.append("Two phase voltages were taken to sum to zero with the third. Line voltages are safer.")
    if len(good) == 3:
        probes.measured = matrix.diagonal()
    probes.matrix = _LINE_TO_PHASE @ matrix if roles == LINE_VOLTAGES else matrix
    return probes
