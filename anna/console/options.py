"""The command-line options that several commands share, and the `@command` decorator that adds them."""

import functools
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated, Any, Literal

import typer

from anna.console.flags import Flag, keyword
from anna.console.plugin_flags import INSTALLED, added_flags, setting_flags
from anna.console.terminal import stdout_reserved
from anna.core.errors import InterruptError
from anna.core.registry import Registry
from anna.core.sections import Section, parse_assignment
from anna.training.api import make_request

SCENE_FLAGS = (
    Flag("scene", "Scene", "SCENE", names=lambda registry: registry.scenes.claims),
    Flag("num_envs", "Scene"),
    Flag("action_repeat", "Scene"),
    Flag("opponent", "Scene", "NAME"),
    Flag("render", "Scene"),
    *setting_flags(INSTALLED),
    Flag("seed", "Settings"),
    Flag("cpu_threads", "Settings"),
    Flag("device", "Settings", "NAME"),
    Flag("profile", "Settings", "NAME", names=lambda registry: registry.profiles.claims),
)
RAY_FLAG = Flag("ray", "Settings", "ADDRESS")
TRAINING_FLAGS = (
    Flag("algo", "Training", "NAME", names=lambda registry: registry.algorithms.claims),
    Flag("timesteps", "Training"),
    Flag("demos", "Training", "FILE"),
    Flag("from_scratch", "Training", spelling="--from-scratch"),
    Flag("model_out", "Training", "FILE"),
    Flag("checkpoint_every", "Training"),
    Flag("verify", "Training"),
    RAY_FLAG,
)
RUN_FLAGS = (
    Flag("init_model", "Run", "FILE"),
    Flag("run_dir", "Run", "DIR"),
    Flag("resume", "Run", help="Continue --run-dir, or the latest matching run.", kind=bool),
    Flag("max_hours", "Run", "HOURS"),
)
STAGE_FLAGS = (
    Flag(
        "stages",
        "Stages",
        "SCENE:STEPS",
        "--stage",
        help="One stage; repeat the flag for more. Without STEPS, the stage takes --timesteps.",
        kind=list[str],
    ),
    Flag("until_success", "Stages", "RATE"),
    *(
        Flag(
            f"stages.{n}.{key}", "Stages", metavar, f"--{key.replace('_', '-')}-stage{n}", help=text.format(n)
        )
        for key, metavar, text in (
            ("scene", "SCENE", "The scene of stage {}."),
            ("timesteps", "N", "The steps of stage {}. 0 skips the stage."),
            ("num_envs", "N", "--num-envs for stage {}."),
        )
        for n in (1, 2, 3)
    ),
)
JUDGING_FLAGS = (
    Flag("episodes", "Evaluation", spelling="--eval-episodes"),
    Flag("max_steps", "Evaluation", spelling="--eval-max-steps"),
    Flag("sample_actions", "Evaluation", spelling="--stochastic/--greedy"),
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
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan without running it.")]
_Json = Annotated[bool, typer.Option("--json", help="Print one JSON object; other output goes to stderr.")]
_Progress = Annotated[
    Literal["text", "json"],
    typer.Option("--progress", metavar="text|json", help="With json, each line on stderr is one JSON event."),
]
_Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change any setting, as in learning_rate=1e-3. `anna config` lists the keys.",
        rich_help_panel="Settings",
    ),
]


def for_model(*flags: Flag) -> list[Flag]:
    """Copy `flags` for a command that loads a model, so that --help names the model's own defaults."""
    stored = ("scene", "action_repeat", "sample_actions")
    return [replace(flag, default="the model's") if flag.key in stored else flag for flag in flags]


def command(*flags: Flag) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add --json and --progress to a command, and pass it a `Terminal`.

    `flags` add options, --set and a `Request`.
    """
    return lambda function: _decorated(function, flags)


def _decorated(
    function: Callable[..., None], flags: tuple[Flag, ...], registry: Registry | None = None, name: str = ""
) -> Callable[..., None]:
    """Wrap `function` for Typer, adding `flags` and the flags that plugins add to the command `name`.

    If `flags` is empty, there is no `Request`, and the plugins' flags are passed as keyword arguments.
    """
    own = list(inspect.signature(function).parameters.values())[2 if flags else 1 :]
    taken = {each.name for each in own} | {flag.name for flag in flags}
    added = added_flags(registry, name, flags) if registry else []
    added = [flag for flag in added if flag.name not in taken]
    fields = Section("", registry.run_settings).fields if registry else {}

    @functools.wraps(function)
    def run(context: typer.Context, as_json: bool, **options: Any) -> None:
        terminal = context.obj
        options.pop("progress_format", None)  # `main` has acted on it
        try:
            with stdout_reserved() if as_json else nullcontext():
                overrides: dict[str, Any] = dict(
                    map(parse_assignment, options.pop("assignments", None) or ())
                )
                for flag in (*flags, *added):
                    overrides |= flag.overrides(options.pop(flag.name))
                options |= {"request": make_request(terminal.registry, overrides)} if flags else overrides
                function(terminal, **options)
        except KeyboardInterrupt as error:
            raise InterruptError("Interrupted.") from error
        if as_json:
            terminal.print_json()

    parameters = [
        keyword("context", typer.Context, inspect.Parameter.empty),
        *(each.replace(kind=each.KEYWORD_ONLY) for each in own if each.kind != each.VAR_KEYWORD),
        *(flag.parameter() for flag in flags),
        *(flag.parameter(fields) for flag in added),
        *([keyword("assignments", _Assignments, None)] if flags else []),
        keyword("as_json", _Json, False),
        *([] if "progress" in taken else [keyword("progress_format", _Progress, "text")]),
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    vars(run)["with_plugin_flags"] = functools.partial(_decorated, function, flags)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
