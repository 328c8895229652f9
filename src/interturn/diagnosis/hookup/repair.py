"""Work out how the channels were really connected, and correct what is unambiguous."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from interturn.core.data.recording import CURRENTS, LINE_VOLTAGES, Role
from interturn.core.machine.motor import Motor
from interturn.core.support.quantities import number
from interturn.core.types import WINDINGS, ComplexArray, FloatArray, Phase
from interturn.diagnosis.hookup.clamps import NAMES, Clamps, check_clamps
from interturn.diagnosis.hookup.level import fits_nameplate, lacks_ratio
from interturn.diagnosis.hookup.probes import Probes, check_probes
from interturn.diagnosis.quality.refusal import clamp_trouble
from interturn.dsp.phasors import TO_SEQUENCES, TURN
from interturn.features.machines import machine_kind
from interturn.features.prior import expected_lag_rad, is_motoring

_SWAPS = ([0, 2, 1], [2, 1, 0], [1, 0, 2])
_USUAL_LAG_DEG = (18.0, 88.0)
_LAG_TOLERANCE_DEG = 22.0
_MAY_BE_A_GENERATOR = (
    "The power factor is not a cage motor's: the machine is generating or synchronous, or the currents are paired "
    "with the wrong voltages. The result holds in each case, but no phase can be named."
)


@dataclass
class Hookup:
    """Matrices that take the channels, as phasors or as samples, to lines A, B and C."""

    currents: FloatArray
    voltages: FloatArray | None = None
    voltage_sum: ComplexArray | None = None
    """The row that gives `OperatingPoint.v0_v`."""
    derived_row: int | None = None
    derived_voltage: Phase | None = None
    rescaled: bool = False
    """Whether the currents' sum was spent on finding a clamp's range."""
    dead_clamp: str | None = None
    reversed_rotation: bool = False
    assumes_no_zero_sequence: bool = False
    read_voltage_v: float | None = None
    """As in `OperatingPoint`."""
    corrections: list[str] = field(default_factory=list)
    """Mistakes that were found."""
    notes: list[str] = field(default_factory=list)

    @property
    def derived_line(self) -> Phase | None:
        return None if self.derived_row is None else WINDINGS["star"][self.derived_row]

    def sequences(self, phasors: ComplexArray) -> ComplexArray:
        """Return rows I0, I1, I2 and, with voltages, V1, V2 and V0 (zero if it is unknown)."""
        return self.to_sequences() @ phasors

    def to_sequences(self) -> ComplexArray:
        """Return the matrix that takes the channels to `sequences`."""
        to_sequences = TO_SEQUENCES[[0, 2, 1]] if self.reversed_rotation else TO_SEQUENCES
        matrix: ComplexArray = to_sequences @ self.currents
        if self.voltages is not None:
            zero = np.zeros(matrix.shape[1]) if self.voltage_sum is None else self.voltage_sum
            matrix = np.concatenate([matrix, to_sequences[1:] @ self.voltages, zero[None]])
        return matrix

    def drop_voltages(self, why: str) -> None:
        self.voltages = self.read_voltage_v = None
        self.corrections.append(f"The voltages were not used, because {why}")

    def reorder_currents(self, order: list[int]) -> None:
        self.currents = self.currents[order]
        self.derived_row = None if self.derived_row is None else order.index(self.derived_row)


def _spread(matrix: FloatArray, columns: tuple[Role, ...], roles: list[Role]) -> FloatArray:
    """Widen a matrix over three roles to one over all the channels."""
    return matrix @ np.array([[column == role for role in roles] for column in columns], dtype=np.float64)


def _rotation(lines: ComplexArray) -> float:
    """Return 1 for a balanced A-B-C set, −1 for A-C-B, and 0 for a single-phase one."""
    _, forward, backward = np.abs(TO_SEQUENCES @ lines).tolist()
    return float((forward - backward) / (forward + backward or 1))


def hookup_of(clamps: Clamps, probes: Probes, roles: list[Role]) -> Hookup:
    """Return the hook-up as the clamps and the probes each show it, before they are held against each other."""
    return Hookup(
        currents=_spread(clamps.matrix(), CURRENTS, roles),
        voltages=None if probes.matrix is None else _spread(probes.matrix, probes.roles, roles),
        derived_row=clamps.derived,
        derived_voltage=probes.derived,
        rescaled=any(abs(factor) != 1 for factor in clamps.factors),
        dead_clamp=None if clamps.dead is None else NAMES[clamps.dead],
        assumes_no_zero_sequence=probes.assumes_no_zero_sequence,
        corrections=clamps.corrections + probes.corrections,
        notes=probes.notes,
    )


def voltage_sum_row(probes: Probes, roles: list[Role], *, reversed_rotation: bool) -> ComplexArray:
    """Return `Hookup.voltage_sum` for three probes."""
    assert probes.measured is not None
    # Line voltages are √3 larger and 30° ahead, so their sum is scaled to act on V2 as that of phases does.
    to_phase = (1j if reversed_rotation else -1j) / math.sqrt(3) if probes.roles == LINE_VOLTAGES else 1 + 0j
    return np.asarray(_spread(probes.measured, probes.roles, roles) * to_phase / 3, dtype=np.complex128)


def find_hookup(channels: Mapping[Role, complex], frequency_hz: float, motor: Motor | None) -> Hookup:
    """Check two or three currents, and any voltages, from their phasors while the motor runs steadily."""
    roles, phasors = list(channels), np.array(list(channels.values()))
    clamps = check_clamps([channels.get(role) for role in CURRENTS])
    probes = check_probes(channels)
    hookup = hookup_of(clamps, probes, roles)
    hookup.reversed_rotation = _rotation(hookup.currents @ phasors) < 0
    if hookup.voltages is not None:
        as_measured = hookup.voltages
        opposed = hookup.reversed_rotation != (_rotation(as_measured @ phasors) < 0)
        if opposed and clamps.derived is not None and -1 in clamps.factors:
            raise clamp_trouble(
                "The two currents do not fit the voltages",
                "Either one clamp is reversed and two are swapped, or the motor has a gross fault; a third would tell.",
            )
        _match_rotation(hookup, phasors)
        # Swapping phase voltages back leaves their sum as it was.
        is_kept = hookup.voltages is as_measured or (hookup.voltages is not None and probes.roles != LINE_VOLTAGES)
        if probes.measured is not None and is_kept:
            hookup.voltage_sum = voltage_sum_row(probes, roles, reversed_rotation=hookup.reversed_rotation)
    turned = False
    if hookup.voltages is not None:
        sequences = hookup.sequences(phasors).tolist()
        _check_voltage_balance(hookup, sequences)
        if motor and hookup.voltages is not None:
            _check_voltage_level(hookup, sequences, probes.roles, frequency_hz, motor)
        turned = hookup.voltages is not None and _check_pairing(hookup, sequences, motor)

    backwards = [
        NAMES[line] for line, factor in enumerate(clamps.factors) if (factor < 0) != turned and line != clamps.derived
    ]
    if len(backwards) == 3:
        hookup.corrections.insert(
            0, "All three clamps are reversed, if the machine is motoring; the sign was corrected."
        )
    elif backwards:
        verb = "clamp is" if len(backwards) == 1 else "clamps are"
        hookup.corrections.insert(0, f"The {' and '.join(backwards)} {verb} reversed; the sign was corrected.")
    if hookup.dead_clamp:
        hookup.corrections.append(
            f"The {hookup.dead_clamp} clamp is dead, so that current was derived from the others."
        )
    if hookup.reversed_rotation:
        hookup.notes.append("The rotation is A-C-B. Phases are named as the channels are.")
    return hookup


def _match_rotation(hookup: Hookup, phasors: ComplexArray) -> None:
    """If currents and voltages rotate opposite ways, undo the swap in whichever set runs A-C-B."""
    assert hookup.voltages is not None
    currents, voltages = hookup.currents @ phasors, hookup.voltages @ phasors
    of_currents, of_voltages = _rotation(currents), _rotation(voltages)
    if abs(of_currents) < 0.2 or of_currents * of_voltages > 0:
        hookup.reversed_rotation = of_voltages < 0
        return
    for order in _SWAPS:
        pair = (currents[order], voltages) if of_currents < 0 else (currents, voltages[order])
        if is_motoring(complex((TO_SEQUENCES[1] @ pair[0]) * (TO_SEQUENCES[1] @ pair[1]).conjugate())):
            swapped = " and ".join("ABC"[line] for line in range(3) if order[line] != line)
            if of_currents < 0:
                hookup.reorder_currents(order)
            else:
                hookup.voltages = hookup.voltages[order]
            hookup.reversed_rotation = False
            hookup.corrections.append(
                f"Currents and voltages rotate opposite ways. The {'clamps' if of_currents < 0 else 'voltage leads'} "
                f"on {swapped} were taken as swapped, and were swapped back."
            )
            return
    hookup.drop_voltages("they rotate the other way from the currents. Two leads or clamps are swapped.")


def _check_voltage_balance(hookup: Hookup, sequences: list[complex]) -> None:
    _, i1_a, i2_a, v1_v, v2_v, _ = map(abs, sequences)
    if math.isclose(i1_a, v1_v, rel_tol=1e-6):
        raise clamp_trouble("The currents are copies of the voltages", "The same signals were given both roles.")
    # A running motor answers an unbalanced supply with several times as much unbalance in its currents.
    if v2_v > 0.05 * v1_v and i2_a * v1_v < 2 * v2_v * i1_a:
        hookup.drop_voltages(f"they are {v2_v / v1_v:.0%} unbalanced while the currents are not. Check the probes.")


def _check_voltage_level(
    hookup: Hookup, sequences: list[complex], roles: tuple[Role, ...], frequency_hz: float, motor: Motor
) -> None:
    """Scale voltages that lack their ratio, which changes neither V2/V1 nor an angle. Leave out others that are off."""
    assert hookup.voltages is not None
    current_a, line_v = abs(sequences[1]), math.sqrt(3) * abs(sequences[3])
    if fits_nameplate(line_v, frequency_hz, motor):
        return
    read = f"{number(line_v)} V between lines"
    if lacks_ratio(line_v, roles, current_a, frequency_hz, motor):
        ratio = motor.rated_voltage_v / line_v
        hookup.voltages = ratio * hookup.voltages
        hookup.voltage_sum = None if hookup.voltage_sum is None else ratio * hookup.voltage_sum
        hookup.notes.append(
            f"The voltages read {read}, so they lack their ratio and were scaled to the rated voltage. "
            "Give the probe ratio for the voltage, the power and a finer limit."
        )
    else:
        hookup.drop_voltages(
            f"{read} does not fit the nameplate. Check the probes' ratio, and whether these are phase or line voltages."
        )
    hookup.read_voltage_v = line_v


def _check_pairing(hookup: Hookup, sequences: list[complex], motor: Motor | None) -> bool:
    """Undo a shifted pairing or a reversal of every clamp, if only that explains the power factor.

    Returns whether the currents' sign was turned.
    """
    _, i1_a, _, v1_v, *_ = sequences
    current_a = i1_a * cmath.rect(1, -cmath.phase(v1_v))
    if not machine_kind(motor).has_cage_power_factor:
        return False  # Its power factor can be anything, and so checks nothing.
    if is_motoring(current_a):
        return False
    low_deg, high_deg = _USUAL_LAG_DEG
    if motor:
        usual_deg = math.degrees(expected_lag_rad(abs(current_a), motor))
        low_deg, high_deg = max(10, usual_deg - _LAG_TOLERANCE_DEG), min(95, usual_deg + _LAG_TOLERANCE_DEG)
    readings = {"reversed": -current_a, "ahead": current_a / TURN, "behind": current_a * TURN}
    readings["generating"] = -current_a.conjugate()
    fits = [name for name, reading in readings.items() if low_deg <= -math.degrees(cmath.phase(reading)) <= high_deg]

    if fits == ["reversed"]:
        hookup.currents = -hookup.currents
        return True
    # Without a nameplate, a synchronous machine would explain a shift as well.
    if motor and fits in (["ahead"], ["behind"]):
        order = [1, 2, 0] if (fits == ["ahead"]) != hookup.reversed_rotation else [2, 0, 1]
        hookup.reorder_currents(order)
        hookup.corrections.append(
            f"The currents were paired with the wrong voltages: {NAMES[order[0]]} belongs to Va. "
            "They were paired anew, and phases are named as the voltages are."
        )
    else:
        hookup.notes.append(_MAY_BE_A_GENERATOR)
    return False
