"""Parses single fields of a trace: numbers, times, missing values and headings."""

import re
from collections.abc import Iterable

DAY_SECONDS = 86_400

_NUMBER = re.compile(r"[+-]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?%?")
_PLAIN = re.compile(r"[+-]?\d*+([.,]?)\d*+(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_GAPS = re.compile(r"^'|(?<!\s)\s++(?=%)|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2})[:h](\d\d)(?::(\d\d))?(?:[.,]\d+)?\s*(?:([ap])\.?m)?", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/.])\s?(\d{1,2}|[^\W\d]{3,})\1\s?\d{2,4}|\d{1,2} [^\W\d]{3,} \d{4}")
_MISSING = re.compile(r"[-–\u2014?]+|n/?a|nan|null|none|[+-]?inf(inity)?|#[A-Z/0]+[!?]?", re.IGNORECASE)
_TIME_WORDS = re.compile(
    r"(?:time|date|slot|hour|minute|second|day|week|month|year|period|interval|index|row|step|epoch|stamp|start"
    r"|end|from|to|of|begin|local|utc|gmt|unix|in|h|min|ms|t|ts|no|nr|id|number|zeit|uhrzeit|datum|stunde"
    r"|tag|heure|jour|fecha|hora|data|ora|tijd|czas|timestamp|datetime|timeslot|weekday|zeitstempel)",
    re.IGNORECASE,
)
_SUMMARY_WORDS = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|avg|summe|gesamt|mittelwert|somme|moyenne)\b", re.IGNORECASE
)


def _tidy(text: str) -> str:
    return _GAPS.sub("", text.replace("−", "-"))


def is_number(text: str) -> bool:
    bare = _tidy(text)
    return bool(_NUMBER.fullmatch(bare)) and any(
        each.fullmatch(bare.rstrip("%")) for each in (_PLAIN, _GROUPED)
    )


def is_time(text: str) -> bool:
    return bool(_CLOCK.search(text) or _DATE.match(text)) and not is_number(text)


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def names_time(heading: str) -> bool:
    """Return whether a heading has only time words, so that "Time Square" still names a cell."""
    words = re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", heading.replace("Unnamed: 0", "index"))
    return heading == "#" or (bool(words) and all(_TIME_WORDS.fullmatch(word) for word in words))


def names_summary(heading: str) -> bool:
    """Return whether a heading names a total or a mean. "mean load 3" has a digit, and names a cell."""
    return bool(_SUMMARY_WORDS.match(heading)) and not re.search(r"\d", heading)


def seconds_of_day(text: str) -> int | None:
    if not (clock := _CLOCK.search(text)):
        return None
    hours, minutes, seconds = (int(each or 0) for each in clock.groups()[:3])
    if half := clock[4]:
        hours = hours % 12 + 12 * (half.lower() == "p")
    return (3600 * hours + 60 * minutes + seconds) % DAY_SECONDS


def decimal_mark(numbers: Iterable[str]) -> str | None:
    """Return the decimal mark that the unambiguous numbers share, or None."""
    marks = {found[1] for each in map(_tidy, numbers) if (found := _unmistakable(each.rstrip("%")))} - {""}
    return marks.pop() if len(marks) == 1 else None


def number(text: str, mark: str | None) -> float | None:
    """Parse a number, ignoring any percent sign. Return None for text like 1,234 if `mark` is None."""
    bare = _tidy(text).rstrip("%")
    if grouped := _GROUPED.fullmatch(bare):
        if _PLAIN.fullmatch(bare) and mark is None:
            return None
        if not _PLAIN.fullmatch(bare) or mark != grouped[1]:
            bare = bare.replace(grouped[1], "")
    return float(bare.replace(",", "."))


def _unmistakable(bare: str) -> re.Match[str] | None:
    return None if _GROUPED.fullmatch(bare) else _PLAIN.fullmatch(bare)
