"""Seeded random data through the real binary, against Python's `statistics`."""

import random
import statistics
from fractions import Fraction

import pytest

EXACT = [
    "mean",
    "median",
    "median_low",
    "median_high",
    "mode",
    "multimode",
    "variance",
    "pvariance",
    "quantiles",
]


def numbers(reply):
    """The exact value of each number in a reply if it has one, or else its rounded value."""
    words = (item.removeprefix("≈ ").split()[0] for item in reply.strip("[]").split(", "))
    return [Fraction(word) for word in words]


def sample(rng, count, least=-50):
    scale = rng.choice(["", ".25", "e-3", "e12"])
    return [f"{rng.randint(least, rng.choice([5, 5000]))}{scale}" for _ in range(count)]


@pytest.fixture
def evaluate(calc):
    def call(name, *arguments):
        written = (f"[{', '.join(a)}]" if isinstance(a, list) else str(a) for a in arguments)
        ok, reply = calc("eval", expression=f"{name}({', '.join(written)})", digits=20)
        assert ok, (name, arguments, reply)
        return numbers(reply.replace(", 20 significant digits", ""))

    return call


def test_rational_statistics_are_equal(evaluate):
    rng = random.Random(1)
    for _ in range(80):
        written = sample(rng, rng.randint(2, 30))
        data = [Fraction(x) for x in written]
        for name in EXACT:
            expected = getattr(statistics, name)(data)
            expected = expected if isinstance(expected, list) else [expected]
            assert evaluate(name, written) == expected, (name, written)
        n, percent = rng.randint(2, 100), rng.randint(1, 99)
        assert evaluate("quantiles", written, n) == statistics.quantiles(data, n=n)
        cuts = statistics.quantiles(data, n=100, method="inclusive")
        assert evaluate("percentile", written, percent) == [cuts[percent - 1]]


def test_other_statistics_agree_to_a_float(evaluate):
    rng = random.Random(2)
    for _ in range(80):
        count = rng.randint(3, 30)
        x, y = sample(rng, count, least=1) + ["0.7"], sample(rng, count) + ["0.3"]
        for name, lists in [
            *((name, [x]) for name in ["stdev", "pstdev", "geometric_mean", "harmonic_mean"]),
            *((name, [x, y]) for name in ["covariance", "correlation", "linear_regression"]),
        ]:
            expected = getattr(statistics, name)(*([float(n) for n in data] for data in lists))
            expected = list(expected) if isinstance(expected, tuple) else [expected]
            got = [float(n) for n in evaluate(name, *lists)]
            assert got == pytest.approx(expected, rel=1e-9, abs=0), (name, lists)
