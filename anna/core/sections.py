"""Tables of settings as flat dotted keys, such as `ppo.gamma`, and parsing their values from text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin

import tomli
from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from anna.core.errors import InputError


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Turn dotted keys into nested dicts. If a key is both a value and a table, the later entry wins."""
    root: dict[str, Any] = {}
    for key, value in flat.items():
        *parents, leaf = key.split(".")
        table = root
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                table[parent] = {}
            table = table[parent]
        table[leaf] = value
    return root


def parse_assignment(text: str, flag: str = "--set", example: str = "learning_rate=1e-3") -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{flag} needs KEY=VALUE, not '{text}'.", f"For example: {flag} {example}")
    return key.strip(), value.strip()


def parse_text(text: str, annotation: Any = Any) -> Any:
    """Parse `text` as a TOML value, plain text or a comma-separated list, whichever fits `annotation`."""
    literal = _literal(text)
    for reading in (literal, text, [_literal(part.strip()) for part in text.split(",")], text.split(",")):
        try:
            TypeAdapter(annotation).validate_python(reading)
        except (ValidationError, PydanticUserError):
            continue
        return reading
    return literal


def _literal(text: str) -> Any:
    words = {"none": None, "null": None, "true": True, "false": False}
    if text.lower() in words:
        return words[text.lower()]
    try:
        return tomli.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


@dataclass(frozen=True)
class Section:
    """One table of settings: a scene's, an algorithm's, or the top level, whose name is empty."""

    name: str
    model: type[BaseModel] | None  # None accepts any key, and leaves checking to the code that gets the table

    @property
    def prefix(self) -> str:
        return f"{self.name}." if self.name else ""

    @cached_property
    def fields(self) -> dict[str, FieldInfo]:
        return dict(_leaves(self.model, self.prefix)) if self.model else {}

    def accepts(self, key: str) -> bool:
        if self.model is None or self.model.model_config.get("extra") == "allow":
            return key.startswith(self.prefix)
        return key in self.fields or key.startswith(_table_prefixes(self.model, self.prefix))

    def is_local(self, key: str) -> bool:
        """Whether the setting `key` is specific to this machine, and so must not be saved in a model."""
        portable = getattr(self.model, "portable", None)
        table = key.removeprefix(self.prefix).partition(".")[0]
        return portable is not None and key.startswith(self.prefix) and table not in portable

    def is_path(self, key: str) -> bool:
        return key in self.fields and Path in _kinds(self.fields[key])

    def build(self, values: Mapping[str, Any]) -> Any:
        """Validate this section's `values` into its pydantic model, or return a dict if it has no model."""
        own = {key.removeprefix(self.prefix): value for key, value in values.items() if self.accepts(key)}
        if self.model is None:
            return nest(own)
        return self.model.model_validate(_over_defaults(self.model, nest(own)))


def _kinds(field: FieldInfo) -> list[Any]:
    """The types that a field may have, without type parameters: `list[int] | None` gives list, NoneType."""
    is_union = get_origin(field.annotation) in (Union, UnionType)
    kinds = get_args(field.annotation) if is_union else [field.annotation]
    return [get_origin(kind) or kind for kind in kinds]


def _is_subclass(kind: Any, *bases: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, bases)


def _may_be_table(field: FieldInfo) -> bool:
    return any(kind is Any or _is_subclass(kind, Mapping, BaseModel) for kind in _kinds(field))


@cache
def _table_prefixes(model: type[BaseModel], prefix: str) -> tuple[str, ...]:
    return tuple(f"{name}." for name, field in _leaves(model, prefix) if _may_be_table(field))


def _nested_model(field: FieldInfo) -> type[BaseModel] | None:
    kind: Any = field.annotation
    return kind if _is_subclass(kind, BaseModel) else None


def _leaves(model: type[BaseModel], prefix: str) -> Iterator[tuple[str, FieldInfo]]:
    for name, field in model.model_fields.items():
        if nested := _nested_model(field):
            yield from _leaves(nested, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", field


def _over_defaults(model: type[BaseModel], table: dict[str, Any]) -> dict[str, Any]:
    """Fill nested tables from their field's default, so that setting one key does not reset the others."""
    for name, field in model.model_fields.items():
        if (nested := _nested_model(field)) and isinstance(table.get(name), dict):
            default = field.get_default(call_default_factory=True, validated_data={})
            base = default.model_dump(exclude_unset=True) if isinstance(default, BaseModel) else {}
            table[name] = _over_defaults(nested, nest(flatten(base) | flatten(table[name])))
    return table
