"""Finding plugins, and looking up what they register."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, runtime_checkable

import pluggy

from anna.core import hookspecs, specs
from anna.core.configuration.config_file import ConfigFile, find_config_file
from anna.core.discovery.loading import settings_model, with_full_names
from anna.core.discovery.plugin_sources import Source, explain_failure, find_sources, listed_in
from anna.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from anna.core.settings import RunSettings

_SCHEME = re.compile(r"([A-Za-z][\w-]+):(?![/\\])(.*)", re.DOTALL)  # not a drive letter, nor res://


@runtime_checkable
class Record(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def summary(self) -> str: ...


Spec = TypeVar("Spec", bound=Record)


@dataclass(frozen=True)
class Claim(Generic[Spec]):
    plugin: str
    spec: Spec


class Catalog(Generic[Spec]):
    """The registered specs of one type, such as scenes. A duplicate name is an error only when used."""

    def __init__(self, kind: str, record: type[Spec]) -> None:
        self.kind = kind
        self.record = record
        self.claims: dict[str, list[Claim[Spec]]] = {}
        self.absent: dict[str, str] = {}  # by plugin: why the plugin registered nothing
        self.failed: list[str] = []

    def add(self, plugin: str, spec: Spec) -> None:
        self.claims.setdefault(spec.name, []).append(Claim(plugin, spec))

    def __contains__(self, name: str) -> bool:
        return name in self.claims

    def __getitem__(self, name: str) -> Spec:
        if name not in self.claims:
            raise self.unknown(name)
        if conflict := self.conflict(name):
            raise conflict
        return self.claims[name][0].spec

    @property
    def specs(self) -> list[Spec]:
        return [claim.spec for claims in self.claims.values() for claim in claims]

    def unknown(self, name: str, further: Iterable[str] = ()) -> InputError:
        """Build the error for an unknown name, with a hint about spelling or plugins that did not load."""
        error = unknown_name(self.kind, name, [*self.claims, *further])
        if name in self.absent:
            error.mend = self.absent[name]
        else:
            error.mend = "\n".join([error.mend, *(self.absent[plugin] for plugin in self.failed)]).strip()
        return error

    def conflict(self, name: str) -> InputError | None:
        plugins = [claim.plugin for claim in self.claims[name]]
        if len(plugins) == 1:
            return None
        return InputError(
            f"The {self.kind} '{name}' is claimed by the plugins {' and '.join(plugins)}.",
            f"Uninstall one of these plugins, or turn one off with ANNA_DISABLE_PLUGINS={plugins[-1]}.",
        )


class Registry:
    """Loads all plugins (installed, named in anna.toml or ANNA_PLUGINS, or given) and holds their specs.

    Without `run_files`, plugin files are only parsed for their commands' names, which is enough for help.
    """

    def __init__(self, plugins: Iterable[object] = (), *, run_files: bool = True) -> None:
        self.scenes = Catalog("scene", specs.SceneSpec)
        self.schemes = Catalog("scheme", specs.SchemeSpec)
        self.algorithms = Catalog("algorithm", specs.AlgorithmSpec)
        self.models = Catalog("model", specs.ModelSpec)
        self.profiles = Catalog("profile", specs.ProfileSpec)
        self.settings = Catalog("setting", specs.SettingsSpec)
        self.targets = Catalog("target", specs.TargetSpec)
        self.commands = Catalog("command", specs.CommandSpec)
        self.exporters = Catalog("exporter", specs.ExporterSpec)
        self.listeners = Catalog("listener", specs.ListenerSpec)
        self.checks = Catalog("check", specs.CheckSpec)
        self.extensions: Catalog[Any] = Catalog("extension", Record)
        self.origins: dict[str, str] = {}  # by plugin: the package that it came with, or its file
        self.failures: dict[str, str] = {}  # by plugin: why it did not load
        self.disabled: dict[str, str] = {}  # by plugin: what switched it off
        self.unread: InputError | None = None  # the error from reading anna.toml, raised by any job

        self._manager = pluggy.PluginManager("anna")
        self._manager.add_hookspecs(hookspecs)
        self.hook = self._manager.hook
        try:
            file = find_config_file()
        except InputError as error:
            file, self.unread = ConfigFile(), error
        self.switches = dict.fromkeys(file.disabled_plugins, f"disable_plugins in {file.path}")
        self.switches |= dict.fromkeys(listed_in("ANNA_DISABLE_PLUGINS"), "ANNA_DISABLE_PLUGINS")
        for source in find_sources(file, plugins, run_files=run_files):
            self._add(source)
        for catalog in self.catalogs:
            catalog.absent = {name: self.why_absent(name) for name in (*self.failures, *self.disabled)}
            catalog.failed = list(self.failures)

    @property
    def catalogs(self) -> list[Catalog[Any]]:
        return [value for value in vars(self).values() if isinstance(value, Catalog)]

    @property
    def conflicts(self) -> list[InputError]:
        return [error for each in self.catalogs for name in each.claims if (error := each.conflict(name))]

    @property
    def sections(self) -> set[str]:
        """The names of the scene, scheme and algorithm tables that anna.toml may hold."""
        scenes = {spec.section or spec.name for spec in self.scenes.specs}
        return {*scenes, *self.schemes.claims, *self.algorithms.claims}

    @cached_property
    def run_settings(self) -> "type[RunSettings]":
        """`RunSettings` extended with the plugins' settings. Plugins with faulty ones go in `failures`."""
        from anna.core.settings import RunSettings, extended  # too slow to import for `anna --help`

        model = RunSettings
        for claims in self.settings.claims.values():
            for claim in list(claims):
                try:
                    model = extended(model, settings_model(claim.spec.settings))
                except Exception as error:
                    self.failures[claim.plugin] = " ".join(str(error).splitlines())
                    claims.remove(claim)
        return model

    def setting_keys(self, *roles: str) -> set[str]:
        """The setting keys that plugins list in the `SettingsSpec` fields `roles`, such as "per_stage"."""
        return {key for spec in self.settings.specs for role in roles for key in getattr(spec, role)}

    def switched_to_attach(self, run: "RunSettings") -> str | None:
        """The key of the setting that makes `run` attach to a game that the user started, or else None."""
        return next((key for key in self.setting_keys("launch_switches") if not getattr(run, key)), None)

    def find_scene(self, name: str | None, settings: "RunSettings") -> specs.SceneSpec:
        """Return the spec of the scene called `name`, or of the default scene if `name` is None."""
        scene = self._named_scene(name, settings)
        refine = self.hook.anna_refine_scene
        return refine(scene=scene, settings=settings, extensions=self.extensions.specs) or scene

    def _named_scene(self, name: str | None, settings: "RunSettings") -> specs.SceneSpec:
        if name is not None and name in self.scenes:
            return self.scenes[name]
        parts = _SCHEME.fullmatch(name or "")
        if parts and parts[1] in self.schemes:
            return _scene_of(self.schemes[parts[1]], parts[2])
        if found := self.hook.anna_find_scene(name=name, settings=settings):
            askers = [each.plugin for each in reversed(self.hook.anna_find_scene.get_hookimpls())]
            owners = (each for each in askers if hasattr(each, found.factory.rpartition(":")[2]))
            return with_full_names(found, next(owners, None))
        if name is None:
            raise InputError("No scene is chosen.", "Pass --scene. `anna plugins` lists them.")
        if parts:
            raise self.schemes.unknown(parts[1])
        raise self.scenes.unknown(name, [*(f"{scheme}:NAME" for scheme in self.schemes.claims), "a path"])

    def default_stages(self) -> list[str]:
        return list(self.hook.anna_default_stages() or ())

    def why_absent(self, plugin: str) -> str:
        if plugin in self.failures:
            return f"The plugin {plugin} did not load: {self.failures[plugin]}"
        return f"The plugin {plugin} is switched off by {self.disabled[plugin]}."

    def _add(self, source: Source) -> None:
        name = source.name
        if name in self.origins or name in self.failures:
            name = f"{name} ({source.origin})"
        if switch := self.switches.get(source.name) or self.switches.get(name):
            self.disabled[name] = switch
            return
        try:
            plugin = source.load()
            if self._manager.is_registered(plugin):
                return
            self._register(plugin, name)
            records = [(each, spec) for each in self.catalogs for spec in self._records(plugin, each)]
        except (Exception, SystemExit) as error:  # a failing plugin must not stop the others
            self._manager.unregister(name=name)
            self.failures[name] = explain_failure(error, source)
            return
        self.origins[name] = source.origin
        for catalog, spec in records:
            catalog.add(name, spec)

    def _register(self, plugin: object, name: str) -> None:
        if isinstance(plugin, ModuleType):
            for other in self._modules:
                if other.__name__ == plugin.__name__:
                    sys.modules[other.__name__] = other
                    raise InputError(f"{other.__file__} has the same name.", "Rename one of the files.")
            unmarked = (key for key in vars(plugin) if key in vars(hookspecs) and key.startswith("anna_"))
            for key in unmarked:
                if self._manager.parse_hookimpl_opts(plugin, key) is None:
                    raise InputError(f"Its {key} is not marked as a hook.", "Put @anna.hookimpl above it.")
        self._manager.register(plugin, name)
        self._manager.check_pending()

    @property
    def _modules(self) -> list[ModuleType]:
        return [each for _, each in self._manager.list_name_plugin() if isinstance(each, ModuleType)]

    def _records(self, plugin: object, catalog: Catalog[Spec]) -> list[Spec]:
        hook = getattr(self.hook, f"anna_{catalog.kind}s")
        results = [each.function() for each in hook.get_hookimpls() if each.plugin is plugin]
        records = [record for result in results for record in result or ()]
        if not all(isinstance(record, catalog.record) for record in records):
            wanted = "records" if catalog is self.extensions else f"anna.{catalog.record.__name__}"
            raise TypeError(f"{hook.name} must return a list of {wanted}")
        return [with_full_names(record, plugin) for record in records]


def installed_plugins() -> Registry:
    """Build a registry without running local plugin files, for code that lacks the command's registry."""
    return Registry(run_files=False)


def _scene_of(scheme: specs.SchemeSpec, rest: str) -> specs.SceneSpec:
    if not rest:
        raise InputError(f"The scene '{scheme.name}:' lacks a name.", f"Write it as {scheme.name}:NAME.")
    return specs.SceneSpec(
        name=f"{scheme.name}:{rest}",
        factory=scheme.factory,
        summary=scheme.summary,
        settings=scheme.settings,
        section=scheme.name,
        options={"name": rest},
        recommends=scheme.recommends,
    )
