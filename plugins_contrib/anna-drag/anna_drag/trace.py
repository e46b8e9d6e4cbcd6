"""Reads an operator's trace: finds the table in a sheet, and the columns that are cells."""

import statistics
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

import anna
from anna_drag import columns, fields
from anna_drag.sheet import column_name, read_rows

_LAYOUT = "Give a row for each slot and a column for each cell, with a number in every field."


@dataclass(frozen=True)
class Trace:
    rates: np.ndarray  # (slots, cells), from 0 to 1, the oldest first
    slots_per_day: int | None  # if it has times of day
    remarks: tuple[str, ...]  # about the rows and columns that were skipped


def read_trace(path: Path, capacity: float = 1.0) -> Trace:
    """Read a trace from a CSV file. `capacity` is the value of a full cell, unless in percent."""
    table = _Table(path.name, read_rows(path))
    roles = {column: table.role(column) for column in table.used_columns()}
    if not (cells := [column for column, role in roles.items() if role == "cell"]):
        raise anna.InputError(f"{path.name} has no column of traffic.", _LAYOUT)
    table.remarks += [
        f"Passed over {table.label(at)} as {role}." for at, role in roles.items() if at not in cells
    ]
    rates = table.rates(cells, capacity)
    clocks = (column for column, role in roles.items() if role == "the time")
    step = next(filter(None, map(table.seconds_a_slot, clocks)), 0)
    if step < 0:
        table.remarks.append("Its newest row is first, so it is read from the bottom up.")
    day = round(fields.DAY_SECONDS / abs(step)) if step else None
    return Trace(rates[::-1] if step < 0 else rates, day, tuple(table.remarks))


class _Table:
    """The table in a sheet. `rows` maps a spreadsheet's row numbers to the rows that are slots."""

    def __init__(self, name: str, sheet: list[list[str]]) -> None:
        self.name = name
        self.remarks: list[str] = []
        filled = {at: row for at, row in enumerate(sheet, 1) if any(row)}
        widths = [sum(map(bool, row)) for row in filled.values() if any(map(fields.is_number, row))]
        self._width = statistics.median_high(widths or [1])
        slots = [at for at, row in filled.items() if self._is_slot(row)]
        wide = [at for at, row in filled.items() if 2 * sum(map(bool, row)) > self._width]
        if (
            len(slots) > 1
            and slots[0] in wide[:1]
            and _numbers_the_cells(*map(filled.__getitem__, slots[:2]))
        ):
            self.remarks.append(f"Took row {slots.pop(0)} for the cells' names.")
        if not widths or not slots:
            raise anna.InputError(f"{name} has no rows of numbers.", _LAYOUT)
        above = [filled[at] for at in wide if at < slots[0]]
        above = [row for row in above if not row[0].startswith("#") or len(row) == self._width]
        self._headings = above[-2:] if self._width > 1 else above[-1:]  # the names, and perhaps their units
        repeated = set(map(tuple, above))
        self.rows = {}
        for at, row in filled.items():
            if at < slots[0] or tuple(row) in repeated or self._is_remark(row, below=at > slots[-1]):
                if at > slots[0]:
                    self.remarks.append(f"Passed over row {at}, which is no slot.")
            else:
                self.rows[at] = row
        self.remarks = self.remarks[:5]

    def used_columns(self) -> list[int]:
        """Return the columns with any text. A named empty column counts, as a cell with missing traffic."""
        rows = [*self.rows.values(), *self._headings[-1:]]
        return sorted({column for row in rows for column, text in enumerate(row) if text})

    def label(self, column: int) -> str:
        heading = " ".join(self._names(column))
        return f"column {column_name(column)}" + (f" ({heading[:40]})" if heading else "")

    def role(self, column: int) -> str:
        texts, names = self._column(column), self._names(column)
        if any(map(fields.names_time, names[:1])) and "%" not in names[0] and not columns.wanders(texts):
            return "the time"
        if columns.holds_time(texts, named=bool(names)):
            return "the time"
        if columns.holds_notes(texts):
            return "notes"
        return (
            "a summary" if any(map(fields.names_summary, names)) and self._has_one_summary(column) else "cell"
        )

    def rates(self, cells: list[int], capacity: float) -> np.ndarray:
        texts = [self._column(column) for column in cells]
        mark = fields.decimal_mark(text for column in texts for text in column if fields.is_number(text))
        fulls = [100 if any("%" in name for name in self._names(column)) else capacity for column in cells]
        rates = np.empty((len(self.rows), len(cells)))
        for slot, at in enumerate(self.rows):
            for cell, column in enumerate(cells):
                try:
                    rates[slot, cell] = _rate(texts[cell][slot], mark, fulls[cell])
                except anna.InputError as error:
                    raise self._error(at, column, error.cause, error.mend) from None
        return rates

    def seconds_a_slot(self, column: int) -> int | None:
        """Return a slot's length in seconds from a time column. It is negative if time runs backwards."""
        clocks = zip(self.rows, columns.times_of_day(self._column(column)), strict=True)
        known = [(at, seconds) for at, seconds in clocks if seconds is not None]
        if len(known) < max(3, columns.REGULAR * len(self.rows)):
            return None
        half = fields.DAY_SECONDS // 2
        steps = {
            at: 60 * round(((b - a + half) % (2 * half) - half) / 60) for (_, a), (at, b) in pairwise(known)
        }
        ((usual, count),) = Counter(steps.values()).most_common(1)
        odd = [at for at, step in steps.items() if step != usual or not step]
        if not usual or count < columns.REGULAR * len(steps):
            hint = "Give each slot one row, in order of time, and each cell a column."
            raise self._error(odd[0], column, "the time does not advance by one slot.", hint)
        if odd:
            self.remarks.append(
                f"The time jumps at {len(odd):,} of its rows, first at row {odd[0]}. No gap is filled."
            )
        return usual

    def _is_slot(self, row: list[str]) -> bool:
        """Return whether a row is mostly values, valid or not, so that a bad first row is no heading."""
        first = next(filter(None, row))
        values = sum(
            fields.is_number(each) or fields.is_time(each) or fields.is_missing(each) for each in row
        )
        is_heading = fields.names_time(first) and not fields.is_missing(first)
        if is_heading or fields.names_summary(first) or not any(map(str.isdigit, "".join(row))):
            return False
        opens_with_value = first[0].isdigit() and (fields.is_time(first) or fields.is_number(first))
        return 2 * values > self._width or (opens_with_value and sum(map(bool, row)) >= self._width)

    def _is_remark(self, row: list[str], *, below: bool) -> bool:
        """Return whether a row is a comment, a total, or a note under the table."""
        first = next(filter(None, row))
        if fields.names_summary(first) or (first.startswith("#") and not fields.is_missing(first)):
            return True
        is_words = not (fields.is_number(first) or fields.is_missing(first) or first[0].isdigit())
        return below and is_words and 2 * sum(map(bool, row)) <= self._width + 1

    def _has_one_summary(self, column: int) -> bool:
        """Return whether a column is a summary. If most columns are named like summaries, they are cells."""
        named = self._summary_columns
        return column in named and (2 * len(named) < self._width or (len(named) == 1 and self._width > 2))

    @cached_property
    def _summary_columns(self) -> list[int]:
        return [each for each in self.used_columns() if any(map(fields.names_summary, self._names(each)))]

    def _names(self, column: int) -> list[str]:
        return [row[column] for row in self._headings if column < len(row) and row[column]]

    def _column(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self.rows.values()]

    def _error(self, row: int, column: int, cause: str, hint: str) -> anna.InputError:
        return anna.InputError(f"{self.name}, row {row}, {self.label(column)}: {cause}", hint)


def _rate(text: str, mark: str | None, full: float) -> float:
    if not text:
        raise anna.InputError("the field is empty.", _LAYOUT)
    if not fields.is_number(text):
        raise anna.InputError(f"{text[:40]!r} is not a number.", _LAYOUT)
    # Where a full cell is below a thousand, 1.000 can only have a decimal mark.
    full = 100 if text.endswith("%") else full
    value = fields.number(text, mark if full >= 1000 else "," if "," in text else ".")
    if value is None:
        raise anna.InputError(
            f"{text} may have a decimal mark or a thousands separator.",
            "Save it without thousands separators.",
        )
    if value < 0:
        raise anna.InputError(f"{text} is negative.", "Traffic is 0 or more.")
    if value > full:
        hint = "Set capacity to the number that stands for a full cell, such as --set capacity=100."
        raise anna.InputError(
            f"{text} is more than a full cell's {full:g}.", "Cap it at 100%." if "%" in text else hint
        )
    return value / full


def _numbers_the_cells(row: list[str], following: list[str]) -> bool:
    """Return whether a row is a heading of cell numbers: 1, 2, 3, or any integers beside a time heading."""
    over_times = fields.is_time(following[0]) and not fields.is_time(row[0])
    texts = list(filter(None, row[over_times:]))
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 20]
    in_order = {b - a for a, b in pairwise(numbers)} == {1}
    return len(numbers) == len(texts) and max(numbers, default=0) > 1 and (over_times or in_order)
