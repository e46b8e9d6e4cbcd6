"""Turns settings into command-line flags. A flag takes its help and its default from the setting."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from anna.core.registry import Registry, installed_plugins
from anna.core.sections import Section, parse_assignment

_FIELDS = Section("", installed_plugins().run_settings).fields

_RECOMMENDED_BY_SCENES = (
    "algo",
    "timesteps",
    "action_repeat",
    "episodes",
    "sample_actions",
    "num_envs",
    "from_scratch",
)


@dataclass(frozen=True)
class Flag:
    key: str
    panel: str
    metavar: str = "N"
    spelling: str | None = None  # such as "--stage"; separate aliases with spaces
    names: Callable[[Registry], Any] | None = None  # the values for shell completion
    help: str | None = None
    kind: Any = None  # the value's type, if the setting does not imply it
    default: str | None = None  # what --help shows, if the command does not use the setting's default

    @property
    def name(self) -> str:
        return self.key.replace(".", "_")

    def overrides(self, value: Any) -> dict[str, Any]:
        if value in (None, []):
            return {}
        if self.metavar == "NAME=VALUE":
            pairs = (parse_assignment(each, self.spelling or "", "avg_reward=0.5") for each in value)
            return {f"{self.key}.{name}": text for name, text in pairs}
        return {self.key: value}

    def parameter(self, fields: Mapping[str, Any] = _FIELDS) -> inspect.Parameter:
        field = fields.get(self.key)
        annotation: Any = field.annotation if field and not self.kind else str
        word = self.key.rpartition(".")[2].replace("_", "-")
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        kind = self.kind or {bool: bool, tuple: list[str]}.get(get_origin(annotation) or annotation, str)
        about = self.help or (field.description if field else None) or ""

        def complete(incomplete: str) -> list[str]:
            known = self.names(Registry()) if self.names else choices
            return [each for each in known if each.startswith(incomplete)]

        option = typer.Option(
            *(self.spelling or (f"--{word}/--no-{word}" if kind is bool else f"--{word}")).split(),
            help=" ".join([about, f"One of {', '.join(choices)}." if choices else ""]),
            metavar=None if kind is bool else self.metavar,
            show_default=self.default or self._setting_default(field) or False,
            rich_help_panel=self.panel,
            autocompletion=complete if choices or self.names else None,
        )
        return keyword(self.name, Annotated[kind | None, option], None)

    def _setting_default(self, field: Any) -> str:
        value = field.default if field and not self.kind else None
        text = "" if value in (None, ()) else str(value)
        if isinstance(value, bool):
            text = "greedy" if self.key == "sample_actions" else "on" if value else "off"
        if self.key in _RECOMMENDED_BY_SCENES:
            return f"the scene's, else {text}" if text else "the scene's"
        return text


def keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
