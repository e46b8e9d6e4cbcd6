"""Settings as options. A flag takes its help from the setting itself."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from anna.core.registry import Registry
from anna.core.sections import Section, parse_assignment
from anna.core.settings import RunSettings

_FIELDS = Section("", RunSettings).fields

_OFTEN_RECOMMENDED = ("algo", "timesteps", "action_repeat")


@dataclass(frozen=True)
class Flag:
    key: str
    panel: str
    metavar: str = "N"
    spelling: str | None = None  # several have spaces between them
    names: Callable[[Registry], Any] | None = None  # what the shell completes it with
    help: str | None = None
    kind: Any = None  # if that does not follow from the setting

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

    def parameter(self) -> inspect.Parameter:
        field = _FIELDS.get(self.key)
        annotation: Any = field.annotation if field and not self.kind else str
        word = self.key.rpartition(".")[2].replace("_", "-")
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        kind = self.kind or {bool: bool, tuple: list[str]}.get(get_origin(annotation) or annotation, str)
        about = self.help or (field.description if field else None) or ""

        def complete(incomplete: str) -> list[str]:
            known = self.names(Registry()) if self.names else choices
            return [each for each in known if each.startswith(incomplete)]

        fallback = "the scene's, else " if self.key in _OFTEN_RECOMMENDED else ""
        option = typer.Option(
            *(self.spelling or (f"--{word}/--no-{word}" if kind is bool else f"--{word}")).split(),
            help=" ".join([about, f"One of {', '.join(choices)}." if choices else ""]),
            metavar=None if kind is bool else self.metavar,
            show_default=f"{fallback}{field.default}"
            if field and kind is str and field.default is not None
            else False,
            rich_help_panel=self.panel,
            autocompletion=complete if choices or self.names else None,
        )
        return keyword(self.name, Annotated[kind | None, option], None)


def keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
