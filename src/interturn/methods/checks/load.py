"""The current against the rating, with the power and the power factor."""

from interturn.core.data.recording import CURRENTS
from interturn.core.findings.checks import Check
from interturn.core.support.quantities import amperes, number
from interturn.methods.checks.running import GIVE_NAMEPLATE, CheckMethod, Running, grade, graded

WATCH_PCT = 105.0
ACT_PCT = 115.0
_LIMITS = (
    f"Watch above {WATCH_PCT:g}% of rated current, the most that an overload relay must carry (IEC 60947-4-1). "
    f"Act above {ACT_PCT:g}%, where it must protect a motor with no service factor (NEC 430.32)."
)
_LIMITS_WITH_FACTOR = (
    "Watch above {:g}% of rated current, which is the service factor (NEMA MG 1). Act above {:g}%, ten points further, "
    "as an overload relay must at a factor of 1.15 (NEC 430.32)."
)
_NEXT_STEPS = {
    "watch": "Find out why the current is above the rating: compare the process load and the voltage with their usual "
    "values, and check the overload relay's setting.",
    "act": "Reduce the load now, or stop the motor: this current overheats the winding. Look for a jam, a process "
    "change or a low voltage, and find out why the overload relay has not tripped.",
}
_LABELS = {
    "ia_a": ("Current, A", "A"),
    "ib_a": ("Current, B", "A"),
    "ic_a": ("Current, C", "A"),
    "current_pct": ("Current, of rated", "%"),
    "power_kw": ("Input power", "kW"),
    "power_factor": ("Power factor", ""),
    "output_pct": ("Estimated output, of rated", "%"),
}


def assess(running: Running) -> Check:
    """Grade the heating current. One high line is the concern of the stator's verdict and of the unbalance."""
    motor, power_va, current_a = running.motor, running.power_va, running.current_a
    roles = running.recording.roles if running.recording and running.point is None else CURRENTS
    figures: dict[str, float | None] = dict.fromkeys(_LABELS)
    figures |= {f"{role}_a": line_a for role, line_a in zip(roles, running.currents_a, strict=False)}
    power = ""
    if power_va:
        figures["power_factor"] = factor = abs(power_va.real) / abs(power_va)
        power = f" at a power factor of {factor:.2f}"
    if running.point and running.point.voltage_is_assumed:
        power_va = None
    if power_va:
        figures["power_kw"] = power_kw = power_va.real / 1000
        power = f", {number(power_kw)} kW{power}"
    if motor is None:
        return graded(
            "not_assessed", f"{amperes(current_a)}{power}, with no rating to compare", figures, GIVE_NAMEPLATE
        )
    figures["current_pct"] = current_pct = 100 * current_a / motor.rated_current_a
    if power_va and power_va.real > 0:
        figures["output_pct"] = 100 * running.load_share()
    watch_pct = max(WATCH_PCT, round(100 * (motor.service_factor or 1), 1))
    act_pct = watch_pct + ACT_PCT - WATCH_PCT
    status = grade(current_pct, watch_pct, act_pct)
    summary = f"{'' if status == 'ok' else 'Overload: '}{current_pct:.0f}% of rated current{power}"
    limits = _LIMITS if watch_pct == WATCH_PCT else _LIMITS_WITH_FACTOR.format(watch_pct, act_pct)
    return graded(status, summary, figures, _NEXT_STEPS.get(status, ""), limits)


METHOD = CheckMethod("Load", assess, "current_pct", _LABELS)
