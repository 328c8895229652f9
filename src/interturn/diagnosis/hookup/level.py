"""Tell voltages that lack their probes' ratio from those that may truly be far off the nameplate."""

from interturn.core.data.recording import LINE_VOLTAGES, Role
from interturn.core.machine.motor import Motor
from interturn.features.machines import machine_kind, may_control_current
from interturn.features.prior import idle_current_a

# Of the rated voltage. Below the first a motor has under 4% of its torque, and above the second its iron is deep in
# saturation. Between them lie real undervoltages, wrong links, and √3 either way.
_POSSIBLE_LEVELS = (0.2, 2.0)
_LEAST_OF_IDLE = 0.5  # A motor that truly idles on so low a voltage draws a fifth of its idle current.
_SECONDARY_LINE_V = (90.0, 132.0)  # Voltage transformers give 100 to 120 V between lines, within 10%.


def fits_nameplate(line_v: float, frequency_hz: float, motor: Motor) -> bool:
    """Whether the mains or a V/f drive would give the motor this voltage."""
    speed = frequency_hz / motor.rated_frequency_hz
    return 0.65 * min(1, speed) < line_v / motor.rated_voltage_v < 1.35 * min(1.1, speed + 0.2)


def lacks_ratio(line_v: float, roles: tuple[Role, ...], current_a: float, frequency_hz: float, motor: Motor) -> bool:
    """Whether the only explanation is a ratio common to the probes, with the motor at about its rated voltage."""
    if motor.supply == "vf" or may_control_current(motor, frequency_hz):
        return False  # A drive sets whatever voltage it likes.
    if _POSSIBLE_LEVELS[0] < line_v / motor.rated_voltage_v < _POSSIBLE_LEVELS[1]:
        return False
    if machine_kind(motor).has_cage_power_factor and current_a < _LEAST_OF_IDLE * idle_current_a(motor):
        return False
    # Line voltages under phase names, or the reverse, turn V2/V1 by 60°.
    renamed_v = line_v * 3 ** (0.5 if roles == LINE_VOLTAGES else -0.5)
    return not _SECONDARY_LINE_V[0] < renamed_v < _SECONDARY_LINE_V[1]
