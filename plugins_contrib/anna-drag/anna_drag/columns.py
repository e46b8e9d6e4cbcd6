"""Tells a trace's cell columns from its time and note columns, by their contents."""

import numpy as np

from anna_drag import fields

REGULAR = 0.8  # the share of a time column's steps that must be equal; the rest may be gaps
_SERIAL_DAYS = (20_000, 80_000)  # a spreadsheet's own numbers for the dates from 1954 to 2119
_UNIX_SECONDS = (1e9, 4e9)
_MOST_MARKS = 6  # distinct values in a column of minutes, which repeats and so looks like traffic


def holds_time(texts: list[str], *, named: bool) -> bool:
    """Return whether a column holds times or evenly rising numbers. A `named` column may be a cell."""
    if 2 * sum(map(fields.is_time, texts)) > len(texts):
        return True
    values = _numbers(texts)
    if values is None or (step := np.median(steps := np.diff(values))) <= 0:
        return False
    even = np.isclose(steps, step, rtol=0.06).mean() > REGULAR + 0.1
    return bool(even and (values.max() > 1 or not named or _are_shares_of_days(values)))


def wanders(texts: list[str]) -> bool:
    """Return whether a column often rises and often falls, as traffic does and a clock does not."""
    if (values := _numbers(texts)) is None or len(np.unique(values)) <= _MOST_MARKS:
        return False
    steps = np.diff(values)
    return bool(min((steps > 0).mean(), (steps < 0).mean()) > 1 - REGULAR)


def holds_notes(texts: list[str]) -> bool:
    written = [text for text in texts if text and not fields.is_missing(text)]
    return bool(written) and all(text[0].isalpha() for text in written)


def times_of_day(texts: list[str]) -> list[int | None]:
    """Return each entry of a time column as seconds since midnight, or None."""
    if (values := _numbers(texts)) is not None:
        is_serial = _SERIAL_DAYS[0] < values.min() < _SERIAL_DAYS[1] and (values % 1).any()
        if is_serial or _are_shares_of_days(values):
            return (values % 1 * fields.DAY_SECONDS).round().astype(int).tolist()
        if _UNIX_SECONDS[0] < values.min() <= values.max() < _UNIX_SECONDS[1]:
            return (values % fields.DAY_SECONDS).astype(int).tolist()
    return [fields.seconds_of_day(text) for text in texts]


def _numbers(texts: list[str]) -> np.ndarray | None:
    if len(texts) < 5 or not all(fields.is_number(text) and "%" not in text for text in texts):
        return None
    values = np.array([fields.number(text, "," if "," in text else ".") for text in texts])
    return values if np.isfinite(values).all() else None


def _are_shares_of_days(values: np.ndarray) -> bool:
    """Return whether values are fractions of a day, as a spreadsheet saves unformatted times."""
    steps = np.diff(values)
    return bool(steps.min() < 0 and abs(values.max() + np.median(steps) - 1) < np.median(steps) / 4)
