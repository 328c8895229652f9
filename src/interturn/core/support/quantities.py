"""Numbers as messages and reports write them."""

import math


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, without an exponent for any ordinary size."""
    if not math.isfinite(value) or abs(value) < 1e-6:
        return f"{value:.1g}"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.{max(0, digits - 1 - math.floor(math.log10(abs(rounded))))}f}"


def amperes(value_a: float, digits: int = 3) -> str:
    """A current with its unit, in milliamperes below one ampere."""
    rounded_a = round(float(f"{value_a:.{digits}g}"), 5)
    return f"{number(rounded_a, digits)} A" if abs(rounded_a) >= 1 else f"{number(1000 * rounded_a, digits)} mA"


def ampere_range(low_a: float, high_a: float) -> str:
    """Two currents, naming a unit that they share once."""
    low, high = amperes(low_a), amperes(high_a)
    return f"{low.removesuffix(high[high.index(' ') :])} to {high}"
