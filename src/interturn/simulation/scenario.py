"""What to simulate. Every default is the ideal case."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from interturn.core.machine.fault import ANY_CASE, Fault, Ohms
from interturn.core.types import Frozen

Bounded = Annotated[float, Field(ge=-1e6, le=1e6)]
Triple = tuple[Bounded, Bounded, Bounded]
Range = Annotated[float, Field(ge=1e-6, le=1e9)]
Noise = Annotated[float, Field(ge=0, le=1000)]
Percent = Annotated[float, Field(ge=0, le=100)]
Frequency = Annotated[float, Field(ge=1, le=2000)]
Load = Annotated[float, Field(ge=-5, le=5)]
Speed = Annotated[float, Field(ge=-6, le=6)]
DeadTime = Annotated[float, Field(ge=0, le=20)]
Gain = Annotated[float, Field(ge=0.5, le=1.5)]
Offset = Annotated[float, Field(ge=-50, le=50)]


class Drive(Frozen):
    """An open-loop V/f inverter with space-vector PWM. It ramps from the supply's frequency to `final_frequency_hz`."""

    carrier_hz: Annotated[float, Field(ge=250, le=50_000)] = 4000.0
    final_frequency_hz: Frequency | None = None
    ramp_start_s: NonNegativeFloat = 0.0
    ramp_s: PositiveFloat = 1.0


class Vector(Frozen):
    """A drive with current and speed loops, which samples and acts once in each carrier period."""

    speed: Speed = 1.0
    """Asked for, as a fraction of rated. `Scenario.speed_rpm` takes its place if it is given."""
    cycle: Annotated[tuple[tuple[NonNegativeFloat, Speed, Load], ...], Field(max_length=10_000)] = ()
    """Rows of time in seconds, speed and load, joined by straight lines. It takes the place of speed and load."""
    record: Literal["terminals", "pulses", "trace", "commands"] = "terminals"
    carrier_hz: Annotated[float, Field(ge=1000, le=50_000)] = 8000.0
    link_v: PositiveFloat | None = None
    """The DC link. If left out, 5% above the peak of the rated voltage."""
    bandwidth_hz: Annotated[float, Field(ge=20)] = 300.0
    speed_bandwidth_hz: Annotated[float, Field(ge=0.1, le=50)] = 4.0
    delay_compensated: bool = True
    """Whether the voltage is turned ahead by the angle that the rotor covers in one and a half periods."""
    dead_time_us: DeadTime | tuple[DeadTime, DeadTime, DeadTime] = 0.0
    sensors: Literal[2, 3] = 2
    """How many lines have a current sensor. Two are in A and B."""
    sensor_gain: tuple[Gain, Gain, Gain] = (1.0, 1.0, 1.0)
    sensor_offset_pct: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """Like the noise, as a share of the rated RMS current."""
    sensor_noise_pct: Annotated[float, Field(ge=0, le=20)] = 0.0

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.bandwidth_hz > self.carrier_hz / 10:
            raise ValueError("bandwidth_hz must be at most a tenth of carrier_hz, or the delay makes the loop ring")
        if self.speed_bandwidth_hz > self.bandwidth_hz / 5:
            raise ValueError("speed_bandwidth_hz must be at most a fifth of bandwidth_hz")
        if max(self.dead_times_us) * self.carrier_hz > 1e5:
            raise ValueError("dead_time_us must be at most a tenth of the carrier's period")
        if any(later[0] <= earlier[0] for earlier, later in pairwise(self.cycle)):
            raise ValueError("the times in cycle must rise from row to row")
        return self

    @property
    def dead_times_us(self) -> tuple[float, ...]:
        """Of the legs A, B and C."""
        return self.dead_time_us if isinstance(self.dead_time_us, tuple) else (self.dead_time_us,) * 3


class Supply(Frozen):
    """The voltage at the probes."""

    frequency_hz: Frequency | None = None
    """The rated frequency if left out."""
    level_pct: Annotated[float, Field(ge=0.1, le=200)] = 100.0
    """Of rated voltage, or on a drive of its V/f curve."""
    unbalance_pct: Percent = 0.0
    """V2 over V1."""
    unbalance_deg: Bounded = 0.0
    """The angle of V2 from V1."""
    unbalance_start_s: NonNegativeFloat = 0.0
    harmonics_pct: dict[Annotated[int, Field(ge=2, le=50)], Percent] = {}
    """By order. Each has its natural sequence: the fifth turns backwards."""
    drift_hz_per_s: Bounded = 0.0
    fluctuation_pct: Percent = 0.0
    """The peak of a slow sinusoidal swing of the level."""
    fluctuation_hz: Annotated[float, Field(gt=0, le=25)] = 1.0
    angle_deg: Bounded = 0.0
    """Where in its cycle Va is at the first sample; 0 is the positive peak."""
    rotation: Annotated[Literal["ABC", "ACB"], ANY_CASE] = "ABC"
    drive: Drive | None = None


class Joint(Frozen):
    """A bad or open connection in one line, between the voltage probes and the winding."""

    line: Annotated[Literal["A", "B", "C"], ANY_CASE] = "A"
    resistance_ohm: Ohms = 0.0
    open: bool = False
    start_s: NonNegativeFloat = 0.0


class Asymmetry(Frozen):
    """What a sound motor is born with, stated as the negative-sequence current that it causes."""

    leakage_pct: Annotated[float, Field(ge=0, le=20)] = 0.0
    """From unequal leakage: I2 as a share of I1, so it grows with load."""
    leakage_deg: Bounded = 0.0
    """The angle of that I2 from I1."""
    turns_pct: Annotated[float, Field(ge=0, le=20)] = 0.0
    """From unequal turns: I2 as a share of rated current, nearly the same at any load."""
    turns_deg: Bounded = 0.0
    """The angle of that I2 from V1."""


class Sensors(Frozen):
    """Errors of measurement. Triples are for A, B and C."""

    current_gain: Triple = (1.0, 1.0, 1.0)
    """−1 is a reversed clamp, and 0 a dead one."""
    voltage_gain: Triple = (1.0, 1.0, 1.0)
    current_skew_us: Triple = (0.0, 0.0, 0.0)
    """How much later than its time stamp each channel is sampled."""
    voltage_skew_us: Triple = (0.0, 0.0, 0.0)
    current_offset_a: Triple = (0.0, 0.0, 0.0)
    current_noise_pct: Noise = 0.0
    """White noise, as a share of the rated RMS value."""
    voltage_noise_pct: Noise = 0.0
    current_range_a: Range | None = None
    """The peak value at which a channel clips."""
    voltage_range_v: Range | None = None
    bits: Annotated[int, Field(ge=2, le=32)] | None = None
    """The converter's resolution over ± the range; without a range, over the channels' own peak plus a quarter."""


class LoadChange(Frozen):
    """A move to another load, and a periodic swing about it."""

    final_load: Load | None = None
    start_s: NonNegativeFloat = 0.0
    ramp_s: PositiveFloat = 0.1
    swing: Annotated[float, Field(ge=0, le=2)] = 0.0
    """Peak, as a fraction of rated torque."""
    swing_hz: Annotated[float, Field(gt=0, le=50)] = 2.0


def _odd(order: int) -> int:
    if order % 2 == 0:
        raise ValueError("give order 5 or 7")
    return order


class Rotor(Frozen):
    """What a rotor and its shaft add to the currents."""

    broken_bars: Annotated[float, Field(ge=0, le=10)] = 0.0
    """Neighbouring bars. A fraction is a cracked bar, which has lost that share of its current."""
    bars: Annotated[int, Field(ge=12, le=200)] = 28
    shaft_lines_pct: dict[Annotated[int, Field(ge=1, le=8)], Annotated[float, Field(ge=0, le=20)]] = {}
    """By order k: each of the lines at f ± k·fr, as a share of the fundamental current. fr is the shaft's frequency."""
    emf_harmonics_pct: dict[Annotated[int, Field(ge=5, le=7), AfterValidator(_odd)], Percent] = {}
    """The fifth and seventh harmonics of a PM machine's back-EMF."""

    @property
    def lost_share(self) -> float:
        """The share of the cage's conductance that is gone. A quarter of its resistance is in the end rings."""
        return 0.75 * self.broken_bars / self.bars


class Start(Frozen):
    """A direct-on-line start from rest."""

    at_s: NonNegativeFloat = 0.0
    run_up_s: PositiveFloat = 0.3


class Scenario(Frozen):
    """One recording to be made. Unless it has a `start`, the motor is already in steady state at the first sample."""

    duration_s: PositiveFloat = 1.0
    sample_rate_hz: PositiveFloat = 5000.0
    load: Load = 1.0
    """Shaft torque as a fraction of rated; negative when generating."""
    speed_rpm: Annotated[float, Field(ge=0, le=1e6)] | None = None
    """An imposed speed, in the direction of the field. `load` then has no effect, except on a vector drive."""
    temperature_c: Annotated[float, Field(ge=-60, le=300)] = 75.0
    fault: Fault | None = None
    supply: Supply = Field(default_factory=Supply)
    vector: Vector | None = None
    """A PM motor, or one whose nameplate says `supply = "vector"`, is given the default one."""
    sensors: Sensors = Field(default_factory=Sensors)
    asymmetry: Asymmetry = Field(default_factory=Asymmetry)
    rotor: Rotor = Field(default_factory=Rotor)
    inertia_s: Annotated[float, Field(ge=0.005, le=100)] | None = None
    """The energy in the motor and its load at rated speed, over rated power. Typical of the size if left out."""
    joint: Joint | None = None
    load_change: LoadChange | None = None
    start: Start | None = None
    seed: NonNegativeInt = 0
    """For the noise, and the phases of the harmonics and the fluctuation."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 2 <= self.duration_s * self.sample_rate_hz <= 10e6:
            raise ValueError("duration_s times sample_rate_hz must come to between 2 and 10 million samples")
        if self.fault and self.fault.start_s >= self.duration_s:
            raise ValueError("fault.start_s must be less than duration_s")
        if self.speed_rpm is not None and not self.vector and (self.start or self.load_change):
            raise ValueError("speed_rpm holds the speed still, so leave out start and load_change")
        if self.start and self.supply.drive:
            raise ValueError("start is direct on line; on a drive, ramp up from a low supply.frequency_hz instead")
        return self

    @property
    def samples(self) -> int:
        return round(self.duration_s * self.sample_rate_hz)
