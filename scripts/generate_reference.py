"""Writes the manual's reference of commands and settings from the code. `make docs` runs it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from anna import RunSettings
from anna.cli import build_command
from anna.core.config import settings_model, settings_to_json
from anna.core.registry import Registry
from anna.core.sections import Section, flatten
from anna.sweeps.settings import SweepSettings

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Generated from the code by `make docs`. Do not edit. -->"
SHARED_FROM = 3  # a flag that this many commands have is described only once

COMMANDS_INTRO = """\
`anna COMMAND --help` prints the same text, and `anna --install-completion` sets up your shell.
Most flags are also [settings](settings.md), so `anna.toml` or a profile can change their defaults.
A count may be written as `200k` or `1.5M`. [Scripting](scripting.md) has the JSON keys and the exit codes."""

SETTINGS_INTRO = """\
Set these in `anna.toml`, with `--set KEY=VALUE` or in the environment: see [configuration](configuration.md).
A scene may recommend other values than the defaults below. `anna config` shows what a run would use.
The stock Stable-Baselines3 algorithms take [their own arguments](algorithms.md#stable-baselines3-classes)."""


def pages() -> dict[Path, str]:
    registry = Registry(run_files=False)
    blocks = {"commands.md": _commands_page(registry), "settings.md": _settings_page(registry)}
    return {FOLDER / name: "\n\n".join([NOTICE, *page]) + "\n" for name, page in blocks.items()}


def built_in_specs(registry: Registry, catalog: Any) -> list[Any]:
    """The records of anna's own package, so that the pages do not depend on what else is installed."""
    own = {"anna", *(name for name, origin in registry.origins.items() if origin.startswith("anna-rl "))}
    return [each.spec for claims in catalog.claims.values() for each in claims if each.plugin in own]


def built_in_commands(registry: Registry) -> dict[str, Any]:
    root = build_command(registry)
    context = typer.Context(root, obj=SimpleNamespace(registry=registry))
    commands = {}
    for name in sorted(spec.name for spec in built_in_specs(registry, registry.commands)):
        commands[name] = command = root.resolve_command(context, [name])[1]
        commands |= {f"{name} {word}": below for word, below in getattr(command, "commands", {}).items()}
    return commands


def shown_default(parameter: Any) -> str:
    """The default as --help states it."""
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    if isinstance(parameter.default, bool):
        return ("on" if parameter.default else "off") if parameter.secondary_opts else ""
    return "" if parameter.default is None else str(parameter.default)


def _commands_page(registry: Registry) -> Iterator[str]:
    commands = built_in_commands(registry)
    rows = {name: [_flag_row(each) for each in command.params] for name, command in commands.items()}
    uses = Counter(row for own in rows.values() for row in own)
    shared: dict[str, tuple[str, ...]] = {}  # by spelling; a command that words a flag differently lists it
    for row, count in uses.most_common():
        if count >= SHARED_FROM:
            shared.setdefault(row[0], row)

    yield from ("# Commands and flags", COMMANDS_INTRO)
    summaries = (
        (f"[`anna {name}`](#anna-{name.replace(' ', '-')})", _summary(commands[name])) for name in rows
    )
    yield _table(("command", "what it does"), summaries)
    yield "## Shared flags"
    yield _table(("flag", "default", "meaning"), sorted(shared.values()))
    for name, command in commands.items():
        yield from (f"## `anna {name}`", command.help)
        if own := [row for row in rows[name] if row not in shared.values()]:
            yield _table(("flag", "default", "meaning"), own)
        if common := sorted(row[0].strip("`").split()[0] for row in rows[name] if row in shared.values()):
            yield f"[Shared flags](#shared-flags): {', '.join(f'`{flag}`' for flag in common)}."


def _summary(command: Any) -> str:
    return command.help.partition("\n\n")[0]


def _flag_row(parameter: Any) -> tuple[str, ...]:
    if parameter.opts[0].startswith("-"):
        spelling = " / ".join([*parameter.opts, *parameter.secondary_opts])
        usage = spelling if parameter.is_flag else f"{spelling} {parameter.metavar}"
    else:
        usage = parameter.metavar or parameter.name.upper()
    return f"`{usage}`", shown_default(parameter), (parameter.help or "").strip()


def _settings_page(registry: Registry) -> Iterator[str]:
    models: dict[str, type[BaseModel]] = {"": RunSettings, "sweep": SweepSettings}
    recommended: dict[str, dict[str, Any]] = {}  # a scene's choices for its own table are the real defaults
    for catalog in (registry.scenes, registry.schemes, registry.algorithms):
        for spec in built_in_specs(registry, catalog):
            if model := settings_model(spec.settings):
                name = getattr(spec, "section", None) or spec.name
                models[name] = model
                recommended[name] = {} if name != spec.name else flatten(getattr(spec, "recommends", {}))
    tables: dict[str, list[tuple[str, ...]]] = {}
    for name, model in sorted(models.items()):
        section = Section(name, model)
        defaults = settings_to_json(section.build(recommended.get(name, {})))
        for key, field in section.fields.items():
            value = defaults
            for part in key.removeprefix(section.prefix).split("."):
                value = value[part]
            table, _, leaf = key.rpartition(".")
            tables.setdefault(table, []).append((f"`{leaf}`", _setting_value(value), _setting_help(field)))

    yield from ("# Settings", SETTINGS_INTRO)
    yield ", ".join(f"[`{table}`](#{table.replace('.', '')})" for table in tables if table)
    for table, rows in tables.items():
        yield f"## `[{table}]`" if table else "## Top level"
        yield _table(("key", "default", "meaning"), rows)


def _setting_value(value: Any) -> str:
    value = float(f"{value:.3g}") if isinstance(value, float) and value < 1 else value
    return "" if value in (None, [], {}) else f"`{json.dumps(value)}`"


def _setting_help(field: FieldInfo) -> str:
    parts = [field.description or ""]
    kinds = (field.annotation, *get_args(field.annotation))
    if choices := [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]:
        parts.append(f"One of {', '.join(f'`{each}`' for each in choices)}.")
    extra: Any = field.json_schema_extra or {}
    parts += [f"Also read from `{name}`." for name in extra.get("variables", ()) if name not in parts[0]]
    return " ".join(parts).strip()


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
