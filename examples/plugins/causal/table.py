"""Reading a CSV file into each group's outcomes for each period."""

import csv
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import fields
from toolcrib import ToolError

DELIMITERS = ",;\t|"
HEADER_LINES = 20
MAX_PERIODS = 5000
ENCODING_HINT = 'If the file isn\'t UTF-8, set `encoding`, such as "cp1252" or "utf-16"'


@dataclass
class Cell:
    """One group in one period. Arrays take 12 bytes a row."""

    outcomes: "array[float]" = field(default_factory=lambda: array("d"))
    clusters: "array[int]" = field(default_factory=lambda: array("I"))


@dataclass
class Period:
    label: str
    control: Cell = field(default_factory=Cell)
    treated: Cell = field(default_factory=Cell)


class Table:
    """The named columns of a file. A ValueError raised while it is open is blamed on its line."""

    def __init__(self, file: TextIO, columns: list[str]) -> None:
        self.file, self.line = file, 0
        wanted = [_name(column) for column in columns]
        widest: list[str] = []
        for self.header_line in range(1, HEADER_LINES + 1):
            text = file.readline(1 << 20).lstrip("\ufeff")
            for self.delimiter in DELIMITERS:
                header = []
                with suppress(csv.Error):
                    header = next(csv.reader([text], self._dialect()), [])
                names = [_name(name) for name in header]
                if set(wanted) <= set(names):
                    if twice := [name for name in wanted if names.count(name) > 1]:
                        raise ToolError(f"Line {self.header_line} has two columns {twice[0]!r}.")
                    self.places, self.width = [names.index(name) for name in wanted], len(names)
                    self.start = file.tell()
                    return
                widest = max(widest, header, key=len)
        missing = [name for name in columns if _name(name) not in map(_name, widest)]
        found = ", ".join(map(repr, widest))[:2000] or "none"
        raise ToolError(f"There is no column {missing[0]!r}. Found: {found}. {ENCODING_HINT}.")

    def _dialect(self) -> type[csv.Dialect]:
        class Dialect(csv.excel):
            delimiter, skipinitialspace, strict = self.delimiter, True, True

        return Dialect

    def __iter__(self) -> Iterator[list[str]]:
        self.file.seek(self.start)
        reader = csv.reader(self.file, self._dialect())
        self.line = self.header_line + 1
        for row in reader:
            if "".join(row).strip():
                if len(row) != self.width and (len(row) < self.width or any(row[self.width :])):
                    raise ValueError(f"it has {len(row)} fields, and the header has {self.width}")
                yield [row[place].strip() for place in self.places]
            self.line = self.header_line + reader.line_num + 1
        self.line = 0


@contextmanager
def opened(path: Path, columns: list[str], encoding: str) -> Iterator[Table]:
    # Bytes that don't decode matter only in the columns that are used.
    with open(path, encoding=encoding, errors="surrogateescape", newline="") as file:
        table = Table(file, columns)
        try:
            yield table
        except (ValueError, csv.Error) as error:
            line = f", line {table.line}" if table.line else ""
            raise ToolError(f"{path}{line}: {error}.") from None


def _name(column: str) -> str:
    return fields.name(column.replace("_", " ")).casefold()


class Panel:
    """Rows of outcome, group, period and perhaps cluster, sorted into cells."""

    def __init__(self, treated: str | None, date_format: str | None) -> None:
        self.treated = treated and fields.name(treated).casefold()
        self.date_format = date_format
        self.periods: dict[fields.Period, Period] = {}
        self.groups: dict[bool, str] = {}
        self.clusters: dict[str, int] = {}
        self.skipped = array("I")

    def read(self, table: Table, decimal: str | None, skip_missing: bool) -> None:
        decimal = decimal or fields.decimal_mark((row[0] for row in table), table.delimiter)
        cells: dict[tuple[str, str], Cell] = {}
        for outcome, group, period, *cluster in table:
            if outcome.lower() in fields.MISSING:
                if not skip_missing:
                    raise ValueError(
                        f"the outcome is missing ({outcome!r}). `skip_missing` leaves such rows out"
                    )
                self.skipped.append(table.line)
                continue
            value = fields.number(outcome, decimal)
            if not (cell := cells.get((group, period))):
                both = self._period(period)
                cell = both.treated if self._is_treated(group) else both.control
                cells[group, period] = cell
            cell.outcomes.append(value)
            for name in map(fields.name, cluster):
                if not name:
                    raise ValueError("the cluster is empty")
                cell.clusters.append(self.clusters.setdefault(name, len(self.clusters)))

    def key(self, period: str) -> fields.Period:
        key = fields.period(period, self.date_format)
        first = next(iter(self.periods), key)
        if isinstance(first, int | float) != isinstance(key, int | float):
            raise ValueError(f"{period!r} isn't a period like {self.periods[first].label!r}")
        return key

    def _period(self, text: str) -> Period:
        if not text:
            raise ValueError("the period is empty")
        period = self.periods.setdefault(self.key(text), Period(text))
        if len(self.periods) > MAX_PERIODS:
            raise ValueError(f"there are over {MAX_PERIODS} periods. Use days, weeks or months")
        return period

    def _is_treated(self, text: str) -> bool:
        name = fields.name(text).casefold()
        if not name:
            raise ValueError("the group is empty")
        if any("\udc80" <= character <= "\udcff" for character in name):
            raise ValueError(f"the group doesn't decode. {ENCODING_HINT}")
        meaning = fields.IS_TREATED.get(name)
        if not self.treated:
            if meaning is None:
                raise ValueError(f"is group {text!r} treated? Set `treated` to the one that is")
            self.groups.setdefault(meaning, text)
            return meaning
        is_treated = name == self.treated
        known = self.groups.setdefault(is_treated, text)
        if fields.name(known).casefold() != name:
            raise ValueError(
                f"the groups {known!r} and {text!r} both differ from `treated`. There must be two"
            )
        return is_treated
