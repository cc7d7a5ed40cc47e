"""What the text of one cell means: a number, a period or a group."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

MISSING = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
NO_OR_YES = [("0", "1"), ("0.0", "1.0"), ("false", "true"), ("no", "yes")]
IS_TREATED = {word: word == pair[1] for pair in NO_OR_YES for word in pair}
IS_TREATED |= {"control": False, "untreated": False, "treated": True, "treatment": True}
IS_AFTER = {"pre": 0, "before": 0, "false": 0, "post": 1, "after": 1, "true": 1}

DATE_FORMATS = ["%Y-%m", "%Y/%m/%d", "%Y/%m", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d %B %Y"]
DATE_FORMATS += ["%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y"]
QUARTER = re.compile(r"(\d{4})[- ]?q([1-4])")

# Thousands are grouped by the other mark, a space or an apostrophe.
MARKS = [(".", ","), (",", ".")]
NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:\d*|[1-9]\d{{0,2}}(?:[{other}\s'’]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in MARKS
}
PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(f"{other} '’\xa0\u202f\u2009"))
    for mark, other in MARKS
}

Period = float | datetime


def name(text: str) -> str:
    """One spelling for names that look the same, so that a unit isn't split in two."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))


def decimal_mark(texts: Iterable[str], delimiter: str) -> str:
    """The mark of the first number that can be read only one way. 1,234 can be read in two."""
    doubtful = None
    for text in texts:
        if "," in text or "." in text:
            marks = [mark for mark in NUMBER if NUMBER[mark].fullmatch(text)]
            if text in MISSING or not marks:
                continue
            if len(marks) == 1:
                return marks[0]
            if delimiter == "," and "." in text:
                return "."
            doubtful = doubtful or text
    if doubtful:
        raise ValueError(f'{doubtful!r} can be read two ways. Set `decimal` to "." or ","')
    return "."


def number(text: str, mark: str) -> float:
    if NUMBER[mark].fullmatch(text):
        try:
            value = float(text.translate(PLAIN[mark]))
        except ValueError:
            value = math.nan
        # Beyond this, a sum of squares overflows.
        if abs(value) < 1e100:
            return value
    raise ValueError(f"{text!r} is not a number with {mark!r} as its decimal mark")


def period(text: str, date_format: str | None) -> Period:
    """A key that sorts periods in time."""
    if not date_format:
        if text.lower() in IS_AFTER:
            return IS_AFTER[text.lower()]
        if re.fullmatch(r"[-+]?\d+([.,]0+)?", text):
            return float(text.replace(",", "."))
        if quarter := QUARTER.fullmatch(text.lower()):
            return datetime(int(quarter[1]), int(quarter[2]) * 3 - 2, 1)
        with suppress(ValueError):
            return _in_utc(datetime.fromisoformat(text))
    for form in [date_format] if date_format else DATE_FORMATS:
        with suppress(ValueError):
            return _in_utc(datetime.strptime(text, form))
    raise ValueError(
        f"{text!r} doesn't match {date_format!r}"
        if date_format
        else f"{text!r} is not a whole number or a date that can be read only one way. "
        'Set `date_format`, such as "%d/%m/%Y" or "%m/%d/%Y"'
    )


def _in_utc(time: datetime) -> datetime:
    offset = time.utcoffset()
    return time if offset is None else time.replace(tzinfo=None) - offset
