"""Seeded random dates through the real binary, against `datetime` and `dateutil`."""

import random
import re
from datetime import UTC, date, datetime, timedelta, timezone

from dateutil.relativedelta import relativedelta

YEAR_FIRST = ["%Y-%m-%d", "%Y-%-m-%-d", "%Y/%m/%d", "%Y/%-m/%-d", "%Y.%m.%d", "%Y%m%d"]
WORDED = ["%B %-d, %Y", "%b %d %Y", "%-d %B %Y", "%d-%b-%Y", "%A, %B %-d, %Y", "%Y年%-m月%-d日"]
YEAR_LAST = ["%m/%d/%Y", "%-m/%-d/%Y", "%d/%m/%Y", "%-d.%-m.%Y", "%d-%m-%Y", "%-m-%-d-%Y"]


def any_date(rng):
    return date(1800, 1, 1) + timedelta(days=rng.randrange(140_000))


def parts(reply):
    sign = -1 if reply.startswith("-") else 1
    return {f"{unit}s": sign * int(n) for n, unit in re.findall(r"(\d+) (\w+?)s?\b", reply)}


def test_a_difference_is_right_or_refused_as_ambiguous(calc):
    rng = random.Random(1)
    for _ in range(1000):
        a, b = any_date(rng), any_date(rng)
        spelling = rng.choice(YEAR_FIRST + WORDED + YEAR_LAST)
        expression = f"{a:{spelling}}{rng.choice([' - ', ' - ', '-'])}{b:{spelling}}"
        ok, reply = calc("eval", expression=expression)
        if spelling in YEAR_LAST and any(x.month != x.day <= 12 for x in (a, b)):
            assert not ok and "ambiguous" in reply, (expression, reply)
        else:
            assert ok and parts(reply) == {"days": (a - b).days}, (expression, reply)


def test_durations_match_dateutil(calc):
    rng = random.Random(2)
    for _ in range(500):
        start, end = sorted([any_date(rng), any_date(rng)])
        units = rng.sample(["years", "months", "weeks", "days"], rng.randint(1, 4))
        counts = {unit: rng.randint(0, 100) for unit in units}
        sign = rng.choice([1, -1])
        written = " ".join(f"{count} {unit}" for unit, count in counts.items())
        _, reply = calc("eval", expression=f"{start} {'+' if sign > 0 else '-'} {written}")
        expected = start + sign * relativedelta(**counts)
        assert reply.splitlines()[0] == f"{expected:%Y-%m-%d (%A)}", (start, sign, written)

        _, reply = calc("eval", expression=f"({end} - {start}) in years")
        assert relativedelta(**parts(reply)) == relativedelta(end, start), (start, end)


def test_timestamps_match_datetime(calc):
    rng = random.Random(3)

    def any_time():
        zone = timezone(timedelta(minutes=15 * rng.randint(-48, 56)))
        time = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.randrange(10**8))
        return time.astimezone(zone)

    for _ in range(300):
        a, b = any_time(), any_time()
        spelling = rng.choice(
            ["%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z", "%B %-d, %Y at %-I:%M:%S %p %z"]
        )
        expression = f"{a.isoformat()} - {b:{spelling}}"
        ok, reply = calc("eval", expression=expression)
        assert ok and timedelta(**parts(reply)) == a - b, (expression, reply)
