"""Seeded random expressions through the real binary, against `fractions` and `mpmath`."""

import math
import random
import re
from decimal import Decimal
from fractions import Fraction
from unittest import mock

import mpmath
import pytest

APPROXIMATE = re.compile(r"≈ (\S+) \(approximate, (\d+) significant digits?\)")
NEAR_ZERO = re.compile(r"≈ 0 \(approximate: zero, or nearer to it than (\S+)\)")
NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?:e-?\d+)?")

EXACT_FUNCTIONS = {"abs": abs, "floor": math.floor, "ceil": math.ceil, "round": round}
REAL_FUNCTIONS = {
    name: getattr(mpmath, name)
    for name in [
        "sqrt",
        "exp",
        "expm1",
        "ln",
        "log10",
        "log1p",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
        "radians",
        "degrees",
    ]
}
REAL_PAIRS = {
    "atan2": mpmath.atan2,
    "hypot": mpmath.hypot,
    "log": mpmath.log,
    "pow": mpmath.power,
    "max": max,
    "min": min,
}


def literal(rng):
    return rng.choice(
        [
            str(rng.randint(0, 12)),
            str(rng.randrange(10 ** rng.randint(1, 40))),
            f"{rng.randint(0, 99)}.{rng.randint(0, 999):03}",
            f"{rng.randint(1, 999)}e{rng.randint(-30, 30)}",
        ]
    )


def rational_expression(rng, depth):
    """Mostly without parentheses, so that precedence is compared too."""
    if depth == 0:
        return literal(rng)
    a, b = (rational_expression(rng, rng.randrange(depth)) for _ in range(2))
    operator = rng.choice(["+", "-", "*", "/", "//", "%"])
    return rng.choice(
        [
            f"{a} {operator} {b}",
            f"{a} {operator} {b}",
            f"({a}) {operator} ({b})",
            f"-{a}",
            f"(-({a}) ** {rng.randint(-4, 4)})",
            f"{rng.choice(list(EXACT_FUNCTIONS))}({a})",
            f"{rng.choice(['min', 'max'])}({a}, {b})",
            f"round({a}, {rng.randint(-2, 5)})",
        ]
    )


def real_expression(rng, depth):
    if depth == 0:
        return rng.choice(
            ["pi", "e", f"0.{rng.randint(1, 999):03}", f"{rng.randint(101, 999) / 100}"]
        )
    a, b = (real_expression(rng, rng.randrange(depth)) for _ in range(2))
    function = rng.choice(list(REAL_FUNCTIONS))
    return rng.choice(
        [
            f"({a} {rng.choice('+-*/')} {b})",
            f"{function}({a})",
            f"{function}(-{a})",
            f"{rng.choice(list(REAL_PAIRS))}({a}, {b})",
            f"({a}) ** {rng.randint(-5, 5)}",
            f"{rng.choice(['sin', 'cos', 'tan'])}({a} * 1e{rng.randint(1, 60)})",
            f"({function}({a} + 1e-{rng.randint(10, 60)}) - {function}({a}))",
        ]
    )


def in_python(expression, number, names):
    """Python's own parser and operators, with each literal made by `number`."""
    return eval(NUMBER.sub(r'number("\g<0>")', expression), {"number": number, **names})


def with_fractions(expression):
    names = {name: lambda x, f=f: Fraction(f(x)) for name, f in EXACT_FUNCTIONS.items()}
    names["round"] = lambda x, places=0: round(Fraction(x), int(places))
    # Python's // gives an int, and int / int a float. @ has the same precedence.
    with mock.patch.object(Fraction, "__matmul__", lambda a, b: Fraction(a // b), create=True):
        return in_python(expression.replace("//", "@"), Fraction, names)


class NoValue(Exception):
    """A step left the real numbers."""


class TooLarge(Exception):
    """A step is too large for the reference to follow."""


def real_only(function):
    def guarded(*arguments):
        is_periodic = function in (mpmath.sin, mpmath.cos, mpmath.tan)
        if any(abs(x) > (1e200 if is_periodic else 1e4) for x in arguments):
            raise TooLarge
        result = function(*arguments)
        if isinstance(result, mpmath.mpc) or not mpmath.isfinite(result):
            raise NoValue
        return result

    return guarded


def with_mpmath(expression, digits):
    names = {name: real_only(f) for name, f in (REAL_FUNCTIONS | REAL_PAIRS).items()}
    with mpmath.workdps(digits):
        try:
            return in_python(expression, mpmath.mpf, names | {"pi": +mpmath.pi, "e": +mpmath.e})
        except (NoValue, ZeroDivisionError):
            return None


def assert_rounded(text, true_value, digits, context):
    """The printed digits are within half a unit of their last place."""
    printed, count = APPROXIMATE.search(text).groups()
    _, shown, last_place = Decimal(printed).as_tuple()
    assert len(shown) == int(count), context
    assert int(count) in (digits, digits + 1), context
    half_unit = mpmath.mpf(10) ** last_place / 2
    assert abs(mpmath.mpf(printed) - true_value) <= half_unit * (1 + mpmath.mpf("1e-100")), context


def to_mpf(fraction):
    return mpmath.mpf(fraction.numerator) / fraction.denominator


@pytest.fixture(autouse=True)
def _comparisons_are_precise():
    with mpmath.workdps(1500):
        yield


def test_rational_expressions_match_fractions(calc):
    rng = random.Random(1)
    for _ in range(3000):
        expression, digits = rational_expression(rng, 4), rng.randint(1, 40)
        ok, text = calc(
            "eval", expression=expression.replace("**", rng.choice(["**", "^"])), digits=digits
        )
        context = f"{expression} gave {text}"
        try:
            expected = with_fractions(expression)
        except ZeroDivisionError:
            assert (ok, text) == (False, "Division by zero."), context
            continue
        assert ok and Fraction(text.split()[0]) == expected, context
        if "/" in text:
            assert_rounded(text, to_mpf(expected), digits, context)


def test_real_expressions_match_mpmath(calc):
    rng = random.Random(2)
    compared = 0
    for _ in range(4000):
        expression, digits = real_expression(rng, 3), rng.choice([1, 2, 5, 15, 15, 30, 100])
        try:
            rough, expected = (with_mpmath(expression, carried) for carried in (500, 700))
        except TooLarge:
            continue
        ok, text = calc("eval", expression=expression, digits=digits)
        context = f"{expression} to {digits} digits gave {text}"
        if rough is None and expected is None:
            assert not ok, context
        elif rough is None or expected is None or not mpmath.almosteq(rough, expected, 1e-250, 0):
            # The reference holds only rounding noise here.
            continue
        elif not ok:
            assert text.startswith("Can't settle"), context
        elif near_zero := NEAR_ZERO.fullmatch(text):
            assert abs(expected) < mpmath.mpf(near_zero[1]), context
        elif text.startswith("≈"):
            assert_rounded(text, expected, digits, context)
            compared += 1
        else:
            exact = to_mpf(Fraction(text.split()[0]))
            assert mpmath.almosteq(exact, expected, 1e-250), context
    assert compared > 2500


def test_each_function_to_a_thousand_digits(calc):
    for name, function in REAL_FUNCTIONS.items():
        argument = "1.7" if name == "acosh" else "0.7"
        _, text = calc("eval", expression=f"{name}({argument})", digits=1000)
        assert_rounded(text, function(mpmath.mpf(argument)), 1000, name)


def test_integer_functions_match_python(calc):
    rng = random.Random(3)
    names = {
        name: getattr(math, name) for name in ["comb", "perm", "gcd", "lcm", "isqrt", "factorial"]
    }
    for _ in range(100):
        a, b = (rng.choice([-1, 1]) * rng.randint(1, 10 ** rng.randint(1, 40)) for _ in range(2))
        n, k = rng.randint(0, 300), rng.randint(0, 200)
        for expression in [
            f"{a} & {b} | ~{n} << {k}",
            f"{a} >> {k % 70}",
            f"gcd({a}, {b}) + lcm({a}, {b}, {n}) + isqrt({abs(a)})",
            f"comb({n}, {k}) + perm({n}, {k}) - factorial({n})",
            f"pow({a}, {n}, {b})",
            f"{a} < {n} <= {k}",
        ]:
            assert calc("eval", expression=expression) == (True, str(eval(expression, names)))


def test_sums_match_fractions(calc):
    rng = random.Random(4)
    for _ in range(1000):
        a = rng.choice(["", "-"]) + literal(rng)
        b = rng.choice([rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30), rng.getrandbits(100)])
        ok, text = calc("add", a=a, b=b)
        assert ok and Fraction(text) == Fraction(a) + Fraction(repr(b)), (a, b, text)
