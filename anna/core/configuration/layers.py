"""The sources of settings, and merging them by precedence."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from anna.core.configuration.config_file import files_matching, from_home, refuse_escapes
from anna.core.configuration.stage_keys import bad_stages, split_key, stage_keys
from anna.core.errors import InputError
from anna.core.sections import Section, flatten, parse_text

NAME_OR_PATH: dict[str, Any] = {"name_or_path": True}
"""Marks a text or tuple setting, through `json_schema_extra`, as names or paths relative to anna.toml."""

_RUN_NAMES_OR_PATHS = ("scene", "probe_scene", "opponent")


@dataclass(frozen=True)
class Layer:
    """Settings from one source, such as the flags or anna.toml, as nested tables or by dotted key."""

    source: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)
    folder: Path | None = None  # the base of its relative paths, if not the working folder
    typed: bool = False  # typed by the user, so keys may be shortened and values are text


def environment_layers(environ: Mapping[str, str], sections: Sequence[Section]) -> list[Layer]:
    fields = {key: info for section in sections for key, info in section.fields.items()}
    keys = {name: key for key, info in fields.items() for name in variables_of(key, info)}
    for section in sections:
        if section.model is None:
            start = _variable(section.prefix)
            names = (name for name in environ if name.startswith(start))
            keys |= {name: section.prefix + name.removeprefix(start).lower() for name in names}
    return [Layer(name, {key: environ[name]}, typed=True) for name, key in keys.items() if environ.get(name)]


def launcher_layers(
    environ: Mapping[str, str], variables: Mapping[str, Any], sections: Sequence[Section]
) -> list[Layer]:
    """Read the environment variables that a profile declares, skipping settings that this run lacks."""
    layers = []
    for name, meaning in variables.items():
        if text := environ.get(name):
            values = {meaning: text} if isinstance(meaning, str) else meaning.get(text, {})
            in_use = {key: each for key, each in values.items() if any(s.accepts(key) for s in sections)}
            layers.append(Layer(name, in_use, typed=True))
    return layers


def variables_of(key: str, info: FieldInfo) -> list[str]:
    """The names of the environment variables that can set the setting `key`."""
    return [_variable(key), *_extras(info).get("variables", ())]


def _variable(key: str) -> str:
    return "ANNA_" + key.upper().replace(".", "_").replace("-", "_")


def _extras(info: FieldInfo) -> Mapping[str, Any]:
    return info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}


class Merged:
    """Merges layers of settings into a value and a source for each key of `sections`. Later layers win."""

    def __init__(
        self, layers: Sequence[Layer], sections: Sequence[Section], idle: Collection[str] | None
    ) -> None:
        self.sections = sections
        self.fields = {key: info for section in sections for key, info in section.fields.items()}
        self.values: dict[str, Any] = {}
        self.sources: dict[str, str] = {}
        self._idle = idle  # valid tables that this run does not use; None ignores every unknown key
        self._listed: Collection[str] = ()  # the keys of the latest list of stages
        for layer in layers:
            for written, value in self._flat(layer).items():
                if key := self._full_key(written, layer):
                    for leaf, each in flatten({key: self._value(key, value, layer)}).items():
                        self.values.pop(leaf, None)  # keep the keys in order of precedence
                        self.values[leaf], self.sources[leaf] = each, layer.source

    def build(self, section: Section) -> Any:
        try:
            return section.build(self.values)
        except ValidationError as error:
            raise InputError("\n".join(self._complaints(section, error))) from error

    def _flat(self, layer: Layer) -> dict[str, Any]:
        """Flatten a layer to dotted keys. If it lists stages, they replace the stages of earlier layers."""
        values = flatten(layer.values)
        if "stages.scene" in values:  # [stages], where [[stages]] was meant
            raise bad_stages({"scene": values["stages.scene"]}, layer.source)
        if "stages" not in values:
            return values
        listed = stage_keys(values.pop("stages"), layer.source)
        count = max((split_key(key)[0] for key in listed), default=0)
        for key in [key for key in self.values if key in self._listed or split_key(key)[0] > count]:
            del self.values[key], self.sources[key]
        self._listed = listed
        return listed | values

    def _full_key(self, key: str, layer: Layer) -> str | None:
        if any(section.accepts(key) for section in self.sections):
            return key
        if layer.typed and (whole := self._with_tail(key)):
            return whole
        if self._idle is None:
            return None
        table = key.partition(".")[0]
        if table in self._idle and table != key:
            if not layer.typed:
                return None
            used = " and ".join(section.name for section in self.sections if section.name)
            raise InputError(f"'{key}' is a setting of {table}, but this run uses {used}.")
        algorithm = self.sections[-1]
        if layer.typed and algorithm.model is None and not get_close_matches(key, self.fields, cutoff=0.85):
            return algorithm.prefix + key
        raise InputError(f"Unknown setting '{key}' (from {layer.source}).", self._suggestion(key))

    def _with_tail(self, tail: str) -> str | None:
        matches = [key for key in self.fields if key.endswith(f".{tail}")]
        if len(matches) > 1:
            raise InputError(f"The setting '{tail}' is ambiguous.", f"Write {' or '.join(matches)}.")
        head, _, rest = tail.partition(".")
        wholes = [s.prefix + tail for s in self.sections]
        wholes += [f"{key}.{rest}" for key in self.fields if rest and key.endswith(f".{head}")]
        inside_tables = (key for key in wholes if any(s.model and s.accepts(key) for s in self.sections))
        return matches[0] if matches else next(inside_tables, None)

    def _suggestion(self, key: str) -> str:
        table, dot, rest = key.partition(".")
        leaf = key.rpartition(".")[2]
        if leaf in self.fields:
            return f"Did you mean '{leaf}'? In anna.toml it goes above the first [table]."
        if inside := [name for name in self.fields if f".{key}." in f".{name}"]:
            return f"It is a table: set one of its keys, such as '{inside[0]}'."
        tails = {name.rpartition(".")[2]: name for name in self.fields}
        elsewhere = {
            f"{name}{dot}{rest}": f"{name}{dot}{rest}" for name in self._idle or () if dot and name != table
        }
        spellings = {**tails, **{name: name for name in self.fields}}
        for choices, cutoff in ((spellings, 0.75), (elsewhere, 0.8), (spellings, 0.6)):
            if nearest := get_close_matches(key.lower(), choices, n=1, cutoff=cutoff):
                return f"Did you mean '{choices[nearest[0]]}'?"
        return "`anna config` lists the settings."

    def _value(self, key: str, value: Any, layer: Layer) -> Any:
        own = split_key(key)[1]
        field = self.fields.get(own)
        is_marked = field and _extras(field).get("name_or_path")
        is_path = any(section.is_path(key) for section in self.sections)
        if layer.folder:
            refuse_escapes(key, value, layer.source, is_name=bool(is_path or is_marked or "." not in own))
        if field and is_marked and get_origin(field.annotation) is tuple:
            names = parse_text(value, field.annotation) if layer.typed and isinstance(value, str) else value
            return _each_beside(layer.folder, names)
        if not isinstance(value, str):
            return value
        if is_path:
            return (layer.folder or Path()) / from_home(value)
        if is_marked or own in _RUN_NAMES_OR_PATHS:
            return _beside(layer.folder, value)
        if layer.typed and not own.startswith("environment."):
            return parse_text(value, self.fields[key].annotation if key in self.fields else Any)
        return value

    def _complaints(self, section: Section, error: ValidationError) -> list[str]:
        complaints: dict[str, str] = {}
        for problem in error.errors():
            place = (section.prefix + ".".join(map(str, problem["loc"]))).rstrip(".")
            known = (key for key in (*self.values, *self.fields) if f"{place}.".startswith(f"{key}."))
            key = next(known, place)  # pydantic's path may end in a list index or a union member
            given = f" = {self.values[key]!r} (from {self.sources[key]})" if key in self.values else ""
            reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
            complaints.setdefault(key, f"Bad setting {key}{given}: {reason[:1].lower()}{reason[1:]}.")
        return list(complaints.values())


def _each_beside(folder: Path | None, names: Any) -> Any:
    """Resolve a list of names, paths and patterns, or a single one, as `_beside` does."""
    names = [names] if isinstance(names, str | Path) else names
    if not isinstance(names, list | tuple) or not all(isinstance(name, str | Path) for name in names):
        return names  # for pydantic to refuse
    return [
        str(folder / name) if folder and files_matching(name, folder) else _beside(None, name)
        for name in map(str, names)
    ]


def _beside(folder: Path | None, name: str) -> str:
    """Resolve `name` against `folder` if it is a path there, such as levels/maze.tscn. Also expand ~/."""
    path = from_home(name)
    if path != Path(name):
        return str(path)
    if folder and ("/" in name or path.suffix or len(path.parts) > 1) and (folder / path).exists():
        return str(folder / path)
    return name
