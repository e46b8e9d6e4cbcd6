"""The values that a sweep may give each setting, and the ways to write them."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, model_validator

from anna.core.errors import InputError
from anna.core.sections import parse_text
from anna.core.settings import Count

_RANGE_TEXT = re.compile(r"\s*([-+.\d][^\s,/]*?)\s*\.\.\s*([-+]?\d[^\s,/]*)\s*")
_RANGE_KEYS = {"low", "high", "log"}
_FLOAT: TypeAdapter[float] = TypeAdapter(FiniteFloat)
_COUNT: TypeAdapter[int] = TypeAdapter(Count)
_FORMS = 'Write a list, such as [1, 2, 4], or a range: "1e-4..1e-2" or {low = 1e-4, high = 1e-2}.'


class Range(BaseModel):
    low: FiniteFloat
    high: FiniteFloat
    log: bool
    whole: bool

    @model_validator(mode="after")
    def _holds_some(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("a range has impossible ends")
        return self

    @property
    def corners(self) -> list[Any]:
        return [self.tidy(self.low), self.tidy(self.high)]

    def holds(self, value: Any) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def tidy(self, value: float) -> int | float:
        """Round a sampled value to 3 significant digits, or more in a narrow range, for readability."""
        if self.whole:
            return round(value)
        shorter = (float(f"{value:.{digits}g}") for digits in range(3, 18))
        return next(
            each for each in shorter if self.holds(each) and abs(each - value) <= (self.high - self.low) / 100
        )

    def __str__(self) -> str:
        return "{} to {}".format(*self.corners) + (", logarithmic" if self.log else "")


class Choices(BaseModel):
    values: list[Any] = Field(min_length=1)

    @property
    def corners(self) -> list[Any]:
        return self.values

    def holds(self, value: Any) -> bool:
        return value in self.values

    def __str__(self) -> str:
        return "one of " + ", ".join(map(as_text, self.values))


Dimension = Range | Choices


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def written_dimensions(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten nested tables to (dotted key, value) pairs. A table with keys like `low` is one range."""
    for key, value in table.items():
        if isinstance(value, Mapping) and not value.keys() & {*_RANGE_KEYS, "min", "max"}:
            yield from written_dimensions(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def parse_dimension(written: Any, annotation: Any, place: str) -> Dimension:
    """Parse a range or a list of choices for a setting of type `annotation`. Errors name it as `place`."""
    if isinstance(written, str):
        written = _from_text(written, annotation)
    if isinstance(written, Mapping):
        return _range(written, annotation, place)
    if not isinstance(written, list | tuple) or not written:
        raise InputError(f"{place} is given {written!r}, which leaves nothing to choose.", _FORMS)
    try:
        values = json.loads(json.dumps(written, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"{place} has a choice that no setting can hold: {written!r}.", _FORMS) from error
    values = [parse_text(each, annotation) if each == "none" else each for each in values]  # TOML has no null
    return Choices(values=[each for index, each in enumerate(values) if each not in values[:index]])


def _from_text(text: str, annotation: Any) -> Any:
    if ends := _RANGE_TEXT.fullmatch(text):
        return {"low": ends[1], "high": ends[2]}
    for whole in (parse_text(text), parse_text(f"[{text}]") if "," in text else None):
        if isinstance(whole, list | dict):
            return whole
    return [parse_text(part.strip(), annotation) for part in text.split(",")] if "," in text else text


def _range(table: Mapping[str, Any], annotation: Any, place: str) -> Range:
    if not {"low", "high"} <= table.keys() <= _RANGE_KEYS or not isinstance(table.get("log", True), bool):
        raise InputError(
            f"{place} is not a range: {dict(table)!r}.",
            "A range has low and high, and may have log = true or false.",
        )
    low, high = (_number(table[end], place) for end in ("low", "high"))
    if low >= high:
        raise InputError(f"{place} has a range from {low:g} to {high:g}.", "Make low less than high.")
    kinds = set(_kinds(annotation))
    whole = float not in kinds and (int in kinds or (isinstance(low, int) and isinstance(high, int)))
    if whole and (low % 1 or high % 1):
        raise InputError(f"{place} takes whole numbers, not {low:g} to {high:g}.")
    log = table.get("log", 0 < 10 * low <= high)
    if log and low <= 0:
        raise InputError(f"{place} has a logarithmic range from {low:g}.", "Raise low above 0.")
    return Range(low=low, high=high, log=log, whole=whole)


def _number(written: Any, place: str) -> int | float:
    value = parse_text(written) if isinstance(written, str) else written
    try:
        return (_FLOAT if isinstance(value, float) else _COUNT).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{place} has a range that ends at {written!r}.", _FORMS) from error


def _kinds(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in get_args(annotation):
        yield from _kinds(part)
