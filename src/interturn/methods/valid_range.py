"""The conditions that a model was trained on, outside which it abstains."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from interturn.core.machine.motor import Motor
from interturn.core.types import Frozen
from interturn.methods.extractor import Conditions
from interturn.methods.loads import MARGIN, SeenLoads

Span = tuple[float, float]

# How far beyond the training data a quantity may lie, as a ratio. 50 Hz and 60 Hz differ by 1.2.
FREQUENCY_MARGIN = 1.08
RATING_MARGIN = 1.2
VOLTAGE_MARGIN = 1.2
CURRENT_MARGIN = 1.5


class ValidRange(Frozen):
    """The least and greatest of each quantity in training. None where no recording had it."""

    frequency_hz: Span
    current_a: Span
    voltage_v: Span | None = None
    rated_power_kw: Span | None = None
    rated_current_a: Span | None = None
    motor: Motor | None = None
    """The one motor of every training recording, which is assumed when none is given."""
    rotations: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    """Which of three currents, voltages, a nameplate and a baseline every training recording had."""
    loads: SeenLoads | None = None
    """None in files of version 1, which kept only the span of the currents."""

    @classmethod
    def of(cls, seen: Sequence[Conditions]) -> Self:
        motors = [item.motor for item in seen if item.motor]
        alike = len(motors) == len(seen) and all(motor == motors[0] for motor in motors)
        return cls.model_validate(
            {
                "frequency_hz": _span(item.frequency_hz for item in seen),
                "current_a": _span(item.current_a for item in seen),
                "voltage_v": _span(item.voltage_v for item in seen if item.voltage_v),
                "rated_power_kw": _span(motor.rated_power_kw for motor in motors),
                "rated_current_a": _span(motor.rated_current_a for motor in motors),
                "motor": motors[0] if alike else None,
                "rotations": sorted({item.rotation for item in seen if item.rotation}),
                "loads": SeenLoads.of(seen),
                "needs": [name for name in _inputs(seen[0]) if all(name in _inputs(item) for item in seen)],
            }
        )

    def breaches(self, found: Conditions) -> Iterator[str]:
        """Say each way in which an observation is outside the range."""
        motor = found.motor
        for what, value, span, margin, unit in (
            ("the motor is rated", motor and motor.rated_power_kw, self.rated_power_kw, RATING_MARGIN, "kW"),
            ("the motor is rated", motor and motor.rated_current_a, self.rated_current_a, RATING_MARGIN, "A"),
            ("the frequency is", found.frequency_hz, self.frequency_hz, FREQUENCY_MARGIN, "Hz"),
            ("the voltage is", found.voltage_v, self.voltage_v, VOLTAGE_MARGIN, "V"),
            ("the current is", found.current_a, self.current_a, CURRENT_MARGIN, "A"),
        ):
            if isinstance(value, int | float) and span and not span[0] / margin <= value <= span[1] * margin:
                yield f"{what} {value:.4g} {unit}, and it was trained on {span_text(span, unit)}"
        if not self._saw_load(found):
            yield f"the current is {found.current_a:.4g} A, and it was not trained at that load"

    def _saw_load(self, found: Conditions) -> bool:
        if self.loads:
            return self.loads.hold(found)
        low, high = self.current_a
        return low * (1 - MARGIN) <= found.current_a <= high * (1 + MARGIN) + found.i2_a

    def lacking(self, found: Conditions) -> list[str]:
        """Name the inputs that training had and an observation has not."""
        had = _inputs(replace(found, motor=found.motor or self.motor))
        return [name for name in self.needs if name not in had]


def span_text(span: Span, unit: str) -> str:
    low, high = (f"{end:.4g}" for end in span)
    return f"{low} {unit}" if low == high else f"{low} to {high} {unit}"


def _span(values: Iterable[float]) -> Span | None:
    ordered = sorted(values)
    return (ordered[0], ordered[-1]) if ordered else None


def _inputs(found: Conditions) -> list[str]:
    had = {
        "three currents": found.currents == 3,
        "voltages": found.voltage_v is not None,
        "a nameplate": found.motor is not None,
        "a baseline": found.has_baseline,
    }
    return [name for name, present in had.items() if present]
