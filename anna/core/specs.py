"""The specs that plugins register. A spec names its code as `module:attribute`, to be imported on use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

ActionKind = Literal["discrete", "multi-discrete", "multi-binary", "continuous"]


@dataclass(frozen=True, kw_only=True)
class _Spec:
    name: str
    summary: str = ""  # one line, for `anna plugins`


@dataclass(frozen=True, kw_only=True)
class _FactorySpec(_Spec):
    factory: str


@dataclass(frozen=True, kw_only=True)
class SceneSpec(_FactorySpec):
    """Registers a scene (an environment to train on).

    The factory returns a Gymnasium `Env` or `VectorEnv`, a PettingZoo `ParallelEnv` or an `anna.Scene`. It is
    given the arguments that its signature names, out of `context`, `settings`, `num_envs`, `render_mode`, the
    `options` and the fields of its settings.
    """

    settings: str | None = None  # a pydantic model
    section: str | None = None  # its table in anna.toml, if that is not `name`
    options: Mapping[str, Any] = field(default_factory=dict)
    recommends: Mapping[str, Any] = field(default_factory=dict)  # settings that anna.toml can override
    recommends_in_harness: Mapping[str, Any] = field(default_factory=dict)  # added for `anna harness`
    recommends_for_run: str | None = None  # a function from the run settings to more recommendations
    starts_from: str | None = None  # the `ModelSpec` that training starts from, unless `from_scratch` is set
    recommends_for_fine_tuning: Mapping[str, Any] = field(default_factory=dict)  # added when it does


@dataclass(frozen=True, kw_only=True)
class ModelSpec(_Spec):
    """A trained model that `--model` and `--init-model` take by name. It belongs to no one scene."""

    file: Path  # as `anna.toolkit.jobs.SavedModel.pack` writes it
    misfit_hint: str = ""  # what to tell a user who gives it a scene with other spaces
    variant_of: str | None = None  # that model's name means this one, on a scene that starts from this one


@dataclass(frozen=True, kw_only=True)
class SchemeSpec(_FactorySpec):
    """Registers scenes written `prefix:rest`. The factory is as in `SceneSpec`, and gets `name=rest`."""

    settings: str | None = None
    recommends: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class AlgorithmSpec(_FactorySpec):
    """Registers an algorithm. The factory is a Stable-Baselines3 class, or returns an `anna.Learner`."""

    settings: str | None = None
    actions: tuple[ActionKind, ...] | None = None  # the supported kinds; None lets the factory decide
    masks: bool = False  # it never takes an action that the observation's `action_mask` forbids
    imitates: bool = False  # it learns from `--demos`, through `Learner.take_demonstrations`
    # The default search space of `anna sweep`, such as {"gamma": [0.9, 0.99], "tau": "0.01..0.1"}
    space: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ProfileSpec(_Spec):
    """A named set of settings, chosen with `--profile`.

    `variables` maps an environment variable to the key that it sets. For a switch, it maps the variable
    to the settings that each of its values stands for.
    """

    settings: Mapping[str, Any]
    recommends: Mapping[str, Any] = field(default_factory=dict)  # settings that anna.toml can override
    variables: Mapping[str, str | Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SettingsSpec(_Spec):
    """Top-level settings that a plugin adds to every run. `name` is the heading of their flags in --help."""

    settings: str  # a pydantic model, whose fields all have defaults
    flags: Mapping[str, str] = field(default_factory=dict)  # flags and metavars, for commands that play
    command_flags: Mapping[str, Sequence[str]] = field(default_factory=dict)  # flags of other commands
    per_stage: Sequence[str] = ()  # a stage of a curriculum may set these
    saved_in_models: Sequence[str] = ()  # saved in the model, if the user set them
    for_own_scene: Sequence[str] = ()  # of those, the ones that a model brings only to its own scene
    pinnable: Sequence[str] = ()  # a scene may put these in `Scene.pinned`, as well as `saved_in_models`
    not_in_sweeps: Sequence[str] = ()  # the trials of a sweep do not inherit these
    programs: Sequence[str] = ()  # settings that name an executable, which each machine finds for itself
    launch_switches: Sequence[str] = ()  # false means that anna attaches to a game that the user started


@dataclass(frozen=True, kw_only=True)
class TargetSpec(_Spec):
    """A default bound that `anna harness` trains towards, in every scene that reports the metric `name`."""

    kind: Literal["min", "max"]
    bound: float
    flag: str | None = None  # an option of `anna harness` that sets the bound


@dataclass(frozen=True, kw_only=True)
class CommandSpec(_FactorySpec):
    """A subcommand. The factory is a function in Typer's style, or a Typer app."""


@dataclass(frozen=True, kw_only=True)
class ExporterSpec(_FactorySpec):
    """A format of `anna export`. The factory takes an `anna.ExportJob` and returns an `anna.Exported`."""

    layouts: tuple[str, ...] = ()  # its variants, for `--layout`
    reader: str | None = None  # a function that loads a path as an `anna.Shipped`, or returns None
    whole: str | None = (
        None  # for a model of several policies: a factory of the files that join their exports
    )
    always_greedy: bool = False  # its files ignore `sample_actions`


@dataclass(frozen=True, kw_only=True)
class ListenerSpec(_FactorySpec):
    """An observer of training runs. The factory takes the run folder and returns an `anna.Listener`."""


@dataclass(frozen=True, kw_only=True)
class CheckSpec(_FactorySpec):
    """A check that `anna doctor` runs. The factory takes the run settings and returns `Finding`s."""


@dataclass(frozen=True)
class Finding:
    """One result of a check, as `anna doctor` prints. Only the status "problem" makes the command fail."""

    subject: str
    status: Literal["ok", "note", "problem"]
    detail: str
    mend: str = ""
