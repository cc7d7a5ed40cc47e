"""`calc__convert` against GNU `units`, for every name that both know."""

import itertools
import re
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

DEFINITIONS = Path("/usr/share/units/definitions.units")
PREFIXES = ["p", "n", "u", "µ", "m", "c", "k", "M", "G", "T"]
SYMBOLS = "m g s L l W Wh J eV cal Pa bar Hz V A Ah N mol ohm Gy Bq Ci Da"

# A name here measures something else than in GNU units, so a conversion between the two is refused.
HOMONYMS = {
    "a temperature, where GNU has a charge or a capacitance": "C F",
    "an everyday unit, where GNU has a constant or a rarer unit": (
        "G Gal Gb H M Mi R S T Tb a b beat c h k kmh nt rad u"
    ),
    "a prefix and a unit, where GNU has one word": (
        "FL FORCE Gf Gs Hg Tim Tm UK US fL gig hd hg hph kin mh nat rd tin"
    ),
    "kept apart from the gray": "Sv rem sievert",
}
# A name here has another size than in GNU units, by at most this ratio.
VARIANTS = {
    "a year of 365.25 days, not the tropical one": (
        "century decade ipy millennia millennium mo month year yr",
        1.00003,
    ),
    "from the international inch, not an older one": (
        "barleycorn ell gunters_chain nail pole rope span",
        1.000003,
    ),
    "the PostScript pica, not the printer's": ("pica", 1.004),
    "half a tsubo, not the mat of Tokyo": ("tatami", 1.08),
}
# GNU has two temperature differences, megaliters, one atmosphere and the abampere.
OTHER_MEANINGS = ["degC", "degF", "ML", "Ml", "Patm", "aA"]

# Each of ours, and GNU's spelling if it differs. Any two in a row convert, directly or as inverses.
FAMILIES = [
    ["mpg", "km/L", ("L/100km", "L/(100 km)"), ("imperial mpg", "mile/brgallon")],
    ["mi/kWh", "Wh/km", ("kWh/100km", "kWh/(100 km)")],
    ["mph", "knot", ("km/h", "km/hr"), "min/km", "min/mile", ("s/100m", "s/(100 m)")],
    ["Hz", "MHz", "1/min", "ms", "day"],
    ["ohm", "siemens"],
    ["nm", "diopter", "kayser", "cm^-1"],
    ["kg/m^3", "lb/gallon", "L/kg"],
    ["MB/s", "Mbit/s", "min/GiB"],
    ["rpm", "rps", "deg/s", ("rad/s", "radian/s"), ("mrad/min", "milliradian/min")],
    ["lux", "phot", "lumen/ft^2"],
    ["nit", "stilb", "cd/ft^2"],
    ["sr", "sphere", "squaredegree"],
]


def gnu(*arguments):
    command = ["units", "--compact", "--one-line", "--digits=15", *arguments]
    return subprocess.run(command, check=False, capture_output=True, text=True).stdout


def number(reply):
    return float(Fraction(reply.removeprefix("≈ ").split()[0]))


@pytest.fixture
def convert(calc):
    return lambda value, source, target: calc("convert", value=value, to=target, **{"from": source})


def test_every_shared_name_has_the_same_size(convert):
    names = set(re.findall(r"^\+?([A-Za-z_]+)\s", DEFINITIONS.read_text(), re.MULTILINE))
    names |= {prefix + symbol for prefix in PREFIXES for symbol in SYMBOLS.split()}
    ratios = {name: ratio for group, ratio in VARIANTS.values() for name in group.split()}
    homonyms, compared = set(), 0
    for name in sorted(names - set(OTHER_MEANINGS)):
        if not convert(1, name, name)[0]:
            continue
        definition = re.fullmatch(r"(?:.* = )?([\d.e+-]+) ?([\w^/ ]*)", gnu(name).strip())
        if not definition:
            continue
        ok, reply = convert(1, name, definition[2] or "m/m")
        if not ok:
            homonyms.add(name)
            continue
        tolerance = ratios.get(name, 1 + 1e-11) - 1
        assert number(reply) == pytest.approx(float(definition[1]), rel=tolerance, abs=0), name
        compared += 1
    assert homonyms <= set(" ".join(HOMONYMS.values()).split())
    assert compared > 450


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family[0])
def test_compound_and_inverse_units(convert, family):
    spellings = [unit if isinstance(unit, tuple) else (unit, unit) for unit in family]
    for (source, gnu_source), (target, gnu_target) in itertools.permutations(spellings, 2):
        expected = gnu(f"7.5 ({gnu_source})", gnu_target)
        ok, reply = convert(7.5, source, target)
        assert ok and ("inverses" in reply) == ("reciprocal" in expected), (source, reply)
        assert number(reply) == pytest.approx(float(expected.split()[-1]), rel=1e-11, abs=0)


def test_a_hertz_is_a_turn_a_second(convert):
    """GNU drops the radian, and so has 60 rpm as 6.28 Hz unless it is told of the turn."""
    for spin, frequency in itertools.product(["rpm", "radian/s", "deg/min"], ["Hz", "kHz"]):
        expected = float(gnu(spin, f"{frequency} turn"))
        assert number(convert(1, spin, frequency)[1]) == pytest.approx(expected, rel=1e-11)
        assert number(convert(1, frequency, spin)[1]) == pytest.approx(1 / expected, rel=1e-11)


def test_temperatures(convert):
    scales = {"°C": "tempC", "°F": "tempF", "K": "tempK", "°R": "tempR"}
    for source, target in itertools.permutations(scales, 2):
        expected = float(gnu(f"{scales[source]}(36.6)", scales[target]))
        assert number(convert(36.6, source, target)[1]) == pytest.approx(expected, rel=1e-12)
