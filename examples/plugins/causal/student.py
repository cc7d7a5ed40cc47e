"""Student's t distribution. SciPy has native code, so a plugin can't import it."""

import itertools
import math


def p_value(t: float, freedom: int) -> float:
    """The chance of a statistic at least this far from zero, on either side."""
    if t * t == 0:
        return 1.0
    a, x, rest = freedom / 2, freedom / (freedom + t * t), t * t / (freedom + t * t)
    log_beta = math.lgamma(a) + math.lgamma(0.5) - math.lgamma(a + 0.5)
    scale = math.exp(-a * math.log1p(t * t / freedom) - log_beta) * math.sqrt(rest)
    # The incomplete beta function, from whichever side converges quickly.
    if x < (a + 1) / (a + 2.5):
        return scale / a / _continued_fraction(a, 0.5, x)
    return 1 - scale / 0.5 / _continued_fraction(0.5, a, rest)


def critical_value(alpha: float, freedom: int) -> float:
    low, high = 0.0, 1e6
    while high - low > 1e-14 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if p_value(middle, freedom) > alpha else (low, middle)
    return high


def _continued_fraction(a: float, b: float, x: float) -> float:
    """1 + d1 / (1 + d2 / (1 + ...)) for the incomplete beta function, by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for step in itertools.count(1):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        upper, lower = 1 + term / upper, 1 / (1 + term * lower)
        value *= upper * lower
        if step % 2 and abs(upper * lower - 1) < 1e-14:
            break
    return value
