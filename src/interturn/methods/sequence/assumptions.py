"""Every number that the decision assumes, with its unit and its source.

"Judged" marks a figure that no published data backs. benchmarks/hard_cases.py shows what these figures give.
"""

PRIORS = {
    # The odds of each explanation before any evidence is seen, against 1 for a sound motor. All are judged.
    "sound": 1.0,
    "scatter": 0.02,
    "warming": 0.01,
    "short": 0.03,
    "joint": 0.008,
    "open_line": 0.005,
    "capacitor": 0.0001,
    "supply": 0.08,
    "aliasing": 0.2,
    "clamp": 0.0015,
    "probe": 0.002,
    "logger": 0.004,
    "leads": 0.0011,
    "drive_sensor": 0.02,
    "inverter": 0.005,
    "glitch": 0.05,
    "breaker": 0.3,
    "other": 0.0002,
}
INSTRUMENT_ODDS = {"same": 0.19, "unknown": 1.0, "other": 50.0}
"""Times the logger's prior, by whether its rate and its channels' names are the baseline's. Judged."""
WIRED_IN_ODDS = 0.15  # times the logger's and the leads' priors, for a meter that nobody handles. Judged.
METER_TRANSFORMER_ODDS = 7.0  # times the clamp's, with no I0 to check it. A sound pump's log stepped once in two years.
CAPACITOR_BANK_ODDS = 50.0  # times the capacitor's prior, when the power factor shows a bank. Judged.
DISTURBED_ODDS = {"nameplate": 0.5, "baseline": 0.05, "record": 0.01}
"""That V0 or I0, or at the very moment of a step the load, moved for reasons of their own. Judged."""
SOUND_SPELL_ODDS = 0.25  # that a step of I2 comes from a step in a sound motor's load or supply. Judged.

# Probabilities.
FAULT = 0.95  # that the motor's own explanations need together
NAMED = 0.92  # that a cause needs to be named
RIVAL = 0.015  # that an explanation needs to be mentioned
NAMED_PHASE = 0.55  # of the short's probability, that one winding needs

SIGMAS = 3.0  # The threshold, in RMS errors. A complex Gaussian error exceeds it once in 8,000.
VISIT_SIGMAS = 1.4
"""The same for a visit with voltages, whose sensors went on afresh. A motor has four a year and not thousands, and a
short that is missed grows for months. benchmarks/route.py shows how many sound motors this makes `suspect`."""
COARSEST_LIMIT = 1 / 3  # I2 over rated current, which is 100% ampere-turns

# What a sound motor shows, as RMS errors of I2.
BUILT_IN_OF_I1 = 0.016  # Measured sound motors read 1 to 4.7% I2/I1.
BUILT_IN_OF_RATED = 0.0135  # The winding's part of that stays in amperes as the load falls.
DAY_TO_DAY_OF_RATED = 0.0012  # One measured machine: ten times what windows of one recording differ by.
SUPPLY_WANDER_OF_RATED = 0.0117  # Without voltages: 0.2% of supply unbalance. Judged.
BUILT_IN_DRIFT = 0.015  # of the learnt asymmetry, which warms up too. Judged.
ADMITTANCE_DRIFT = 0.007  # of a learnt Y2, with saturation and load. Judged.
UNKNOWN_MOTOR_ADMITTANCE_ERROR = 0.28  # Z2 is a sixth to a tenth of the rated impedance, which is itself a guess.
VOLTAGE_LEVEL = 0.04  # of the rated voltage, by which a bus strays from it. IEC 60034-1 allows 10% at times.
WARMING_K = 15.0  # the winding's usual distance from its mean temperature. Judged.
UNUSUAL_WARMING_K = 60.0  # Class F allows a rise of 105 K from cold.
UNUSUAL_SCATTER = 1.8  # times the usual, since real errors have longer tails than a Gaussian's. Judged.

# Sensors put on afresh, as RMS errors of one channel. Accuracy classes 1 to 2 for clamps and 0.3 for probes.
CLAMP_GAIN = 0.012
PROBE_GAIN = 0.0018
CLAMP_SKEW_S = 15e-6
PROBE_SKEW_S = 3e-6
MULTIPLEXED_SKEW_S = 50e-6  # One converter that visits the channels in turn, at 10 to 100 kHz.
COARSE_GAINS = 5.0  # times the gain errors above, for an uncalibrated instrument. Judged.
STEADY_ZERO_SEQUENCE = 0.0008  # of I1, how far I0 moves with clamps that nobody touched. Judged.
STEADY_ZERO_VOLTAGE = 0.0002  # of V1, likewise for V0
TOLERATED_ZERO_SEQUENCE = {"nameplate": 0.12, "baseline": 0.03}
"""Of I1. Up to this, an I0 that moved only widens the limit. Measured sound records have 9 to 11% with rough clamps,
and it moves by up to 2.6% between days."""
I2_PER_I0 = 0.43  # A clamp's error puts as much into I2 as into I0, and the threshold should clear that by a third.

# The sizes that causes have, spread evenly over the logarithm.
SHORT_OF_RATED = (0.003, 1.5)  # I2: about 1 to 450% ampere-turns
JOINT_DROP = (0.002, 0.12)  # of the phase voltage. More would burn open within seconds.
CAPACITOR_OF_RATED = (0.03, 0.25)  # I2 from a third of a bank that offsets the magnetising current
GAIN_ERROR = (0.002, 0.6)
SKEW_RAD = (0.001, 0.2)

SIGNATURE_ERROR = {"nameplate": 0.035, "baseline": 0.035, "record": 0.06}
"""RMS, of the residual. Signatures are linear, and across a step the motor is still settling. Judged."""
CLIPPED_ZERO_SEQUENCE = 0.15  # of a change of I2. Clipping alone puts up to a quarter of it into I0.
SLOWEST_POLE_CYCLES = 5.0  # by which a breaker's last pole may follow its first. Judged.
SAG_DECAY_CYCLES = 5.0  # I1 follows the rotor's flux back, in about 0.1 s on a large motor.
USUAL_UNBALANCE = 0.007  # V2/V1, RMS over plants and days. Judged.
ASSUMED_UNBALANCE = 0.01  # V2/V1 at which a limit without voltages must hold. NEMA MG 1 derates a motor above it.
I2_PER_UNBALANCE = 8.5  # of rated current. It is 6 to 10, and a threshold's own margin covers the rest.
IDLE_SHARE = 0.4  # of rated current, which a motor without a nameplate may be idling at
HEAVY_CLIPPING = 0.45  # of a current's samples, past which it cannot vouch for a motor. Judged.

# Under current control. All are judged: no measured drive with a short was at hand.
DRIVE_BUILT_IN_OF_I1 = 0.014  # RMS. With the next, it adds up to what a motor on the mains is allowed at rated load.
DRIVE_BUILT_IN_OF_RATED = 0.008
DEAD_TIME = 0.02  # of rated voltage, that a usual dead time takes: 1.5 µs at 6 kHz
UNEQUAL_LEGS = 0.001  # RMS V2 over rated voltage, from dead times that differ by a few percent
UNEQUAL_RESISTANCES = 0.015  # RMS I2/I1 at a standstill, from windings and cables that differ by 2 or 3%
UNEQUAL_LOSSES = 0.003  # RMS I2 over rated current, from iron losses. It looks like a resistive short.
DAY_TO_DAY_SHARE = 0.07  # of each of these asymmetries, by which it moves as the drive and the motor warm
AGED_LEG = 0.001  # likewise, from a leg of a 400 V drive that has come to lose a volt more
DRIVE_GAINS = ((0.005, 0.3), (0.015, 0.5), (0.035, 0.195), (0.15, 0.005))
"""RMS gain errors of a drive's current sensor that has drifted, each with its share. The last one has failed."""
USUAL_ANSWER_OF_RATED = 0.02  # the most I2 that a sound drive's own V2 usually draws
DRIVE_ANGLE_ERROR_DEG = 8.0  # RMS, that the angle of Y2, the delay and the dead time add to a short's
UNFITTED_SHARE = 0.12  # of an asymmetry, by which it strays from its signature across speeds and torques
UNFITTED_ZERO_SHARE = 0.4  # likewise, of a zero sequence's error
USUAL_DRIVE_HZ = 75.0  # at which a motor without a nameplate is taken to reach its rated voltage
