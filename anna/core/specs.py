"""The light records that plugins register. They name their code as `module:attribute`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

ActionKind = Literal["discrete", "multi-discrete", "multi-binary", "continuous"]


@dataclass(frozen=True, kw_only=True)
class SceneSpec:
    """A scene.

    The factory returns a Gymnasium `Env` or `VectorEnv`, a PettingZoo `ParallelEnv` or an `anna.Scene`.
    It is given the arguments that its signature names, out of `context`, `settings`, `num_envs`,
    `render_mode`, the `options` and the fields of its settings.
    """

    name: str
    factory: str
    summary: str = ""
    settings: str | None = None  # a pydantic model
    section: str | None = None  # its table in anna.toml, if that is not `name`
    options: Mapping[str, Any] = field(default_factory=dict)
    recommends: Mapping[str, Any] = field(default_factory=dict)  # settings by dotted key, below anna.toml
    recommends_in_harness: Mapping[str, Any] = field(default_factory=dict)  # further ones, for its targets
    recommends_for_run: str | None = None  # a function from the run settings to further ones


@dataclass(frozen=True, kw_only=True)
class SchemeSpec:
    """A family of scenes, written `name:rest`. The factory is a scene's, with the rest as `name`."""

    name: str
    factory: str
    summary: str = ""
    settings: str | None = None
    recommends: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class AlgorithmSpec:
    """An algorithm. The factory is a Stable-Baselines3 class, or makes an `anna.Learner` from a context."""

    name: str
    factory: str
    summary: str = ""
    settings: str | None = None
    actions: tuple[ActionKind, ...] | None = None  # what it can control; None leaves that to the factory
    # What `anna sweep` varies unless told, as in [sweep.space]: {"gamma": [0.9, 0.99], "tau": "0.01..0.1"}
    space: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ProfileSpec:
    """A named set of settings, chosen with `--profile`.

    `variables` maps an environment variable to the key that it sets. For a switch, it maps the variable
    to the settings that each of its values stands for.
    """

    name: str
    settings: Mapping[str, Any]
    summary: str = ""
    recommends: Mapping[str, Any] = field(default_factory=dict)  # settings that yield to anna.toml
    variables: Mapping[str, str | Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SettingsSpec:
    """Top-level settings that a plugin adds to every run. The fields after `summary` name settings by key."""

    name: str  # capitalised, the heading of the flags in --help
    settings: str  # a pydantic model, whose fields all have defaults
    summary: str = ""
    flags: Mapping[str, str] = field(default_factory=dict)  # with metavars, for commands that play a scene
    command_flags: Mapping[str, Sequence[str]] = field(default_factory=dict)  # `flags` for other commands
    per_stage: Sequence[str] = ()  # a stage of a curriculum may set these
    saved_in_models: Sequence[str] = ()  # a model carries these, if the user chose them
    pinnable: Sequence[str] = ()  # a scene may put these in `Scene.pinned`, as well as `saved_in_models`
    not_in_sweeps: Sequence[str] = ()  # trials go without these
    programs: Sequence[str] = ()  # executables, also by dotted key, that each machine finds for itself
    launch_switches: Sequence[str] = ()  # false means that anna attaches to a game that the user started


@dataclass(frozen=True, kw_only=True)
class TargetSpec:
    """A default target of `anna harness`. It applies to every scene that reports the metric `name`."""

    name: str
    kind: Literal["min", "max"]
    bound: float
    flag: str | None = None  # an option of `anna harness` that sets the bound
    summary: str = ""


@dataclass(frozen=True, kw_only=True)
class CommandSpec:
    """A subcommand. The factory is a function in Typer's style, or a Typer app."""

    name: str
    factory: str
    summary: str = ""


@dataclass(frozen=True, kw_only=True)
class ExporterSpec:
    """A format of `anna export`. The factory takes an `anna.ExportJob` and returns an `anna.Exported`."""

    name: str
    factory: str
    summary: str = ""
    layouts: tuple[str, ...] = ()  # its variants, for `--layout`
    reader: str | None = None  # for `anna eval`: from a path to an `anna.Shipped`, or None if it is not one


@dataclass(frozen=True, kw_only=True)
class ListenerSpec:
    """An observer of training runs. The factory takes the run folder and returns an `anna.Listener`."""

    name: str
    factory: str
    summary: str = ""


@dataclass(frozen=True, kw_only=True)
class CheckSpec:
    """A part of `anna doctor`. The factory takes the run settings and returns `Finding`s."""

    name: str
    factory: str
    summary: str = ""


@dataclass(frozen=True)
class Finding:
    """One line of `anna doctor`. Only a "problem" makes the command fail."""

    subject: str
    status: Literal["ok", "note", "problem"]
    detail: str
    mend: str = ""
