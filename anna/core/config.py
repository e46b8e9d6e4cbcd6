"""Resolving flags, environment variables, anna.toml and profiles into the settings of one run."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from anna.core.configuration.config_file import ConfigFile, find_config_file, from_home, read_config_file
from anna.core.configuration.layers import Layer, Merged, environment_layers, launcher_layers
from anna.core.configuration.play_keys import shapes_play
from anna.core.discovery.loading import load_object, settings_model
from anna.core.errors import InputError, unknown_name
from anna.core.registry import Registry
from anna.core.sections import Section, flatten
from anna.core.settings import RunSettings
from anna.core.specs import AlgorithmSpec, ProfileSpec, SceneSpec
from anna.core.system.machine import usable_cores

if TYPE_CHECKING:
    from anna.core.scene import GivenModel

DEFAULT = "default"
RECOMMENDED = "recommended by the scene"
_OUTPUTS = ("runs_dir", "harness.output_prefix")  # output paths, by default relative to anna.toml


@dataclass(frozen=True)
class Entry:
    value: Any  # in JSON form
    source: str
    help: str


@dataclass(frozen=True, kw_only=True)
class Config:
    """The resolved settings of a run. `run.scene` and `run.cpu_threads` are never None here."""

    request: "Request"
    run: RunSettings
    scene: SceneSpec
    scene_settings: Any
    algorithm: AlgorithmSpec
    algorithm_settings: Any
    entries: Mapping[str, Entry]  # by dotted key

    def with_settings(self, settings: Mapping[str, Any]) -> "Config":
        """A copy of this configuration in which `settings` override everything else."""
        forced = {**self.request.forced, "scene": self.scene.name, "device": self.run.device, **settings}
        return replace(self.request, forced=forced).resolve()

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings that were set explicitly, not by a default or a recommendation, by dotted key."""
        unchosen = (DEFAULT, RECOMMENDED)
        return {key: entry.value for key, entry in self.entries.items() if entry.source not in unchosen}


@dataclass(frozen=True)
class Request:
    """The sources of a command's settings, such as flags and anna.toml, before `resolve` merges them."""

    registry: Registry
    overrides: Mapping[str, Any] = field(default_factory=dict)  # a key may omit its table if unambiguous
    file: ConfigFile = field(default_factory=find_config_file)
    inherited: Layer = field(default_factory=Layer)  # from a model; anna.toml overrides these
    pinned: Layer = field(default_factory=Layer)  # from a model; these override anna.toml
    model: "GivenModel | None" = None  # the model that supplies `inherited` and `pinned`
    resumed: Layer = field(default_factory=Layer)  # from the run that is being continued
    stage: Layer = field(default_factory=Layer)  # the settings of one curriculum stage
    forced: Mapping[str, Any] = field(default_factory=dict)  # set by anna; these override all others
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    pretrained: dict[str, Any] | None = None  # the settings of the packed model that training starts from
    judged: Layer | None = None  # from the run that is being scored; with it, only flags may change the game

    def run_settings(self, recommended: Mapping[str, Any] | None = None) -> RunSettings:
        """Resolve only the top-level settings. This needs no scene and no slow imports."""
        return self._build_run_settings(recommended) if recommended else self._run_settings

    def source_of(self, key: str) -> str:
        """Name the source of a top-level setting's value, such as "flag" or "default"."""
        return self._merge_top({}).sources.get(key, DEFAULT)

    def resolve(self) -> Config:
        asked = self.run_settings()
        scene = self.registry.find_scene(asked.scene, asked)
        bound = self.registry.setting_keys("for_own_scene") & self.inherited.values.keys()
        if bound and not self._is_of_model(scene):
            kept = {key: value for key, value in self.inherited.values.items() if key not in bound}
            return replace(self, inherited=replace(self.inherited, values=kept)).resolve()
        scene = replace(scene, recommends=self._recommended(scene))
        run = self.run_settings(scene.recommends).model_copy(update={"scene": scene.name})
        algorithm = self.registry.algorithms[run.algo]
        sections = [
            self._top,
            Section(scene.section or scene.name, settings_model(scene.settings)),
            Section(algorithm.name, settings_model(algorithm.settings)),
        ]
        # A scene, a profile or a model may hold settings for an algorithm that is not installed.
        given = [scene.recommends, self._profile.recommends, self._profile.settings]
        given += [self.inherited.values, self.pinned.values]
        foreign = {key.partition(".")[0] for values in given for key in flatten(values) if "." in key}
        in_use = {*(each.name for each in sections), *self.registry.run_settings.model_fields}
        idle = (self.registry.sections | foreign) - in_use
        merged = Merged(self._layers(sections, scene.recommends), sections, idle)
        built = [run, *(merged.build(section) for section in sections[1:])]
        return Config(
            request=self,
            run=run,
            scene=scene,
            scene_settings=built[1],
            algorithm=algorithm,
            algorithm_settings=built[2],
            entries={
                key: Entry(value, merged.sources.get(key, DEFAULT), _help(merged, key))
                for section, settings in zip(sections, built, strict=True)
                for key, value in flatten(settings_to_json(settings), section.prefix).items()
            },
        )

    def _is_of_model(self, scene: SceneSpec) -> bool:
        """Whether the model trained on this scene, which may since have moved with its project."""
        own = self.inherited.values.get("scene")
        try:
            return own == scene.name or self.registry.find_scene(own, self.run_settings()).name == scene.name
        except InputError:
            return False

    def _recommended(self, scene: SceneSpec) -> dict[str, Any]:
        asked, recommended = self.run_settings(), dict(scene.recommends)
        if scene.recommends_for_run:
            recommended |= load_object(scene.recommends_for_run)(asked)
        if self.pretrained is not None:
            recommended |= {**self.pretrained, **scene.recommends_for_fine_tuning}
        if "until_plateau" in recommended and (asked.until_success or self.source_of("timesteps") != DEFAULT):
            del recommended["until_plateau"]  # the user has said when to stop
        return recommended

    @cached_property
    def _top(self) -> Section:
        return Section("", self.registry.run_settings)

    @cached_property
    def _run_settings(self) -> RunSettings:
        return self._build_run_settings({})

    def _build_run_settings(self, recommended: Mapping[str, Any]) -> RunSettings:
        run = self._merge_top(recommended).build(self._top)
        return run.model_copy(update={"cpu_threads": run.cpu_threads or usable_cores()})

    def _merge_top(self, recommended: Mapping[str, Any]) -> Merged:
        return Merged(self._layers([self._top], recommended), [self._top], idle=None)

    def _layers(self, sections: Sequence[Section], recommended: Mapping[str, Any]) -> list[Layer]:
        profile, own_file = self._profile, self._profile_file(self._profile.name)
        source, home = f"profile {profile.name}", self.file.beside(".")
        folder = None if home == Path() else home
        today = partial(self._unless_judged, sections)
        of_profile = (lambda layer: layer) if "profile" in self.overrides else today
        *variables, flags = self._typed_layers(sections)
        return [
            Layer(DEFAULT, {key: str(self._top.fields[key].default) for key in _OUTPUTS}, folder),
            Layer(RECOMMENDED, recommended),
            of_profile(Layer(source, profile.recommends, folder)),
            _portable(self.inherited, sections),
            today(self._from_file(str(self.file.path), self.file.settings)),
            self.judged or Layer(),
            _portable(self.pinned, sections),
            of_profile(Layer(source, profile.settings, own_file.parent if own_file else folder)),
            of_profile(self._from_file(source, self.file.profiles.get(profile.name, {}))),
            self.resumed,
            *map(of_profile, launcher_layers(self.environ, profile.variables, sections)),
            *map(today, variables),
            flags,
            self.stage,
            Layer("anna", self.forced),
        ]

    def _unless_judged(self, sections: Sequence[Section], layer: Layer) -> Layer:
        """While a run is scored, keep only what today's `layer` says of the machine and of the command."""
        if self.judged is None:
            return layer
        kept = {
            key: value
            for key, value in flatten(layer.values).items()
            if not shapes_play(key, self.registry) or any(each.is_local(key) for each in sections)
        }
        return replace(layer, values=kept)

    def _from_file(self, source: str, values: Mapping[str, Any]) -> Layer:
        return Layer(source, values, self.file.path.parent if self.file.path else None)

    def _typed_layers(self, sections: Sequence[Section]) -> list[Layer]:
        return [*environment_layers(self.environ, sections), Layer("flag", self.overrides, typed=True)]

    @cached_property
    def _profile(self) -> ProfileSpec:
        """The selected profile (a named set of settings). One defined only in anna.toml is empty here."""
        file, top = self._from_file(str(self.file.path), self.file.settings), [self._top]
        merged = Merged([file, self.resumed, *self._typed_layers(top)], top, idle=None)
        name = str(merged.values.get("profile") or "")
        installed = self.registry.profiles
        if name in installed:
            return installed[name]
        if path := self._profile_file(name):
            return ProfileSpec(name=name, settings=read_config_file(path).settings)
        if name and name not in self.file.profiles:
            raise unknown_name("profile", name, [*installed.claims, *self.file.profiles])
        return ProfileSpec(name=name, settings={})

    def _profile_file(self, name: str) -> Path | None:
        """The path of the profile `name` if it is a .toml file, such as a sweep writes, or else None."""
        if not name.endswith(".toml"):
            return None
        path = from_home(name)
        return (path if path.exists() else self.file.beside(str(path))).absolute()


def _portable(layer: Layer, sections: Sequence[Section]) -> Layer:
    kept = {k: v for k, v in flatten(layer.values).items() if not any(each.is_local(k) for each in sections)}
    return replace(layer, values=kept)


def settings_to_json(settings: Any) -> dict[str, Any]:
    try:
        return to_jsonable_python(settings)
    except PydanticSerializationError as error:
        raise InputError(
            f"A setting cannot be stored: {error}.", "Use numbers, text, lists and tables."
        ) from error


def _help(merged: Merged, key: str) -> str:
    return (merged.fields[key].description or "") if key in merged.fields else ""
