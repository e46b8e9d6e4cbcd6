"""The options that commands share. A flag for a setting takes its help from the setting itself."""

import functools
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from anna.commands.terminal import stdout_reserved
from anna.core.errors import InterruptError
from anna.core.registry import Registry
from anna.core.sections import parse_assignment
from anna.core.settings import RunSettings
from anna.training.api import make_request


@dataclass(frozen=True)
class Flag:
    """A top-level setting, as an option."""

    key: str
    panel: str
    metavar: str = "N"
    spelling: str | None = None
    names: Callable[[Registry], Any] | None = None  # what the shell completes it with

    def parameter(self) -> inspect.Parameter:
        field = RunSettings.model_fields[self.key]
        name = self.key.replace("_", "-")
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        kind: Any = {bool: bool, tuple: list[str]}.get(get_origin(field.annotation) or field.annotation, str)  # type: ignore[arg-type]
        has_default = kind is str and field.default is not None

        def complete(incomplete: str) -> list[str]:
            return [
                each
                for each in (self.names(Registry()) if self.names else choices)
                if each.startswith(incomplete)
            ]

        option = typer.Option(
            self.spelling or (f"--{name}/--no-{name}" if kind is bool else f"--{name}"),
            help=" ".join([field.description or "", f"One of {', '.join(choices)}." if choices else ""]),
            metavar=None if kind is bool else self.metavar,
            show_default=str(field.default) if has_default else False,
            rich_help_panel=self.panel,
            autocompletion=complete if choices or self.names else None,
        )
        return _keyword(self.key, Annotated[kind | None, option], None)


SCENE_FLAGS = (
    Flag("scene", "Scene", "SCENE", names=lambda registry: registry.scenes.claims),
    Flag("num_envs", "Scene"),
    Flag("action_repeat", "Scene"),
    Flag("opponent", "Scene", "NAME"),
    Flag("render", "Scene"),
    Flag("engine", "Godot", "NAME"),
    Flag("bridge", "Godot", "NAME"),
    Flag("godot_bin", "Godot", "FILE"),
    Flag("ignore", "Godot", "PATTERN"),
    Flag("launch", "Godot"),
    Flag("port", "Godot"),
    Flag("seed", "Settings"),
    Flag("cpu_threads", "Settings"),
    Flag("device", "Settings", "NAME"),
    Flag("profile", "Settings", "NAME", names=lambda registry: registry.profiles.claims),
)
TRAINING_FLAGS = (
    Flag("algo", "Training", "NAME", names=lambda registry: registry.algorithms.claims),
    Flag("timesteps", "Training"),
    Flag("model_out", "Training", "FILE"),
    Flag("checkpoint_every", "Training"),
    Flag("verify", "Training"),
)
EVALUATION_FLAGS = (
    Flag("episodes", "Evaluation"),
    Flag("max_steps", "Evaluation"),
    Flag("sample_actions", "Evaluation", spelling="--stochastic/--greedy"),
)

TrustModel = Annotated[
    bool,
    typer.Option("--trust-model", help="Unpickle a foreign Stable-Baselines3 zip. This runs any code in it."),
]
_Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and all else to stderr.")]
_Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any setting, by its dotted key or the end of it. `anna config` lists them.",
        rich_help_panel="Settings",
    ),
]


def command(*flags: Flag) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command --json and the `Terminal`, and if it has `flags`, those, --set and the `Request`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def run(context: typer.Context, as_json: bool, **options: Any) -> None:
            terminal = context.obj
            try:
                with stdout_reserved() if as_json else nullcontext():
                    if flags:
                        overrides: dict[str, Any] = dict(
                            map(parse_assignment, options.pop("assignments") or ())
                        )
                        given = {flag.key: options.pop(flag.key) for flag in flags}
                        overrides |= {key: value for key, value in given.items() if value not in (None, [])}
                        options["request"] = make_request(terminal.registry, overrides)
                    function(terminal, **options)
            except KeyboardInterrupt as error:
                raise InterruptError("Interrupted.") from error
            if as_json:
                terminal.print_json()

        own = list(inspect.signature(function).parameters.values())[2 if flags else 1 :]
        parameters = [
            _keyword("context", typer.Context, inspect.Parameter.empty),
            *(each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in own),
            *(flag.parameter() for flag in flags),
            *([_keyword("assignments", _Assignments, None)] if flags else []),
            _keyword("as_json", _Json, False),
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
