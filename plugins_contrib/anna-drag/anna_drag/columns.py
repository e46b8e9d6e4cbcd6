"""Telling a trace's other columns from its cells, by what they hold."""

import numpy as np

from anna_drag import fields

REGULAR = 0.8  # the share of its steps that are alike in a clock, which may have gaps
_SERIAL_DAYS = (20_000, 80_000)  # a spreadsheet's own numbers for the dates from 1954 to 2119
_UNIX_SECONDS = (1e9, 4e9)
_MOST_MARKS = 6  # in a column of minutes that starts again often enough to look like traffic


def holds_time(texts: list[str], *, named: bool) -> bool:
    """Times, or numbers that rise evenly. A column with a name of its own may be a cell that does so."""
    if 2 * sum(map(fields.is_time, texts)) > len(texts):
        return True
    values = _numbers(texts)
    if values is None or (step := np.median(steps := np.diff(values))) <= 0:
        return False
    even = np.isclose(steps, step, rtol=0.06).mean() > REGULAR + 0.1
    return bool(even and (values.max() > 1 or not named or _are_shares_of_days(values)))


def wanders(texts: list[str]) -> bool:
    """Many numbers that often rise and often fall, as traffic does and no clock or counter."""
    if (values := _numbers(texts)) is None or len(np.unique(values)) <= _MOST_MARKS:
        return False
    steps = np.diff(values)
    return bool(min((steps > 0).mean(), (steps < 0).mean()) > 1 - REGULAR)


def holds_notes(texts: list[str]) -> bool:
    written = [text for text in texts if text and not fields.is_missing(text)]
    return bool(written) and all(text[0].isalpha() for text in written)


def times_of_day(texts: list[str]) -> list[int | None]:
    """In seconds, from a column that holds the time."""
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
    """As a spreadsheet saves a time of day that has lost its format: up to 1, and then from 0 again."""
    steps = np.diff(values)
    return bool(steps.min() < 0 and abs(values.max() + np.median(steps) - 1) < np.median(steps) / 4)
