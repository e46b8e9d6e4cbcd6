"""Finding plugins, and looking up what they register."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import pluggy

from anna.core import hookspecs, specs
from anna.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from anna.core.settings import RunSettings

_SCHEME = re.compile(r"([A-Za-z][\w-]+):(?![/\\])(.*)", re.DOTALL)  # not a drive letter, nor res://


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
    """The records of one kind. A name that two plugins claim is an error only for those who use it."""

    def __init__(self, kind: str, record: type[Spec]) -> None:
        self.kind = kind
        self.record = record
        self.claims: dict[str, list[Claim[Spec]]] = {}

    def add(self, plugin: str, spec: Spec) -> None:
        self.claims.setdefault(spec.name, []).append(Claim(plugin, spec))

    def __contains__(self, name: str) -> bool:
        return name in self.claims

    def __getitem__(self, name: str) -> Spec:
        if name not in self.claims:
            raise unknown_name(self.kind, name, self.claims)
        if conflict := self.conflict(name):
            raise conflict
        return self.claims[name][0].spec

    @property
    def specs(self) -> list[Spec]:
        return [claim.spec for claims in self.claims.values() for claim in claims]

    def conflict(self, name: str) -> InputError | None:
        plugins = [claim.plugin for claim in self.claims[name]]
        if len(plugins) == 1:
            return None
        return InputError(
            f"The {self.kind} '{name}' is claimed by the plugins {' and '.join(plugins)}.",
            f"Uninstall one, or turn it off with ANNA_DISABLE_PLUGINS={plugins[-1]}.",
        )


class Registry:
    """The installed plugins, those that ANNA_PLUGINS names, and any that are passed in as objects."""

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        self.scenes = Catalog("scene", specs.SceneSpec)
        self.schemes = Catalog("scheme", specs.SchemeSpec)
        self.algorithms = Catalog("algorithm", specs.AlgorithmSpec)
        self.profiles = Catalog("profile", specs.ProfileSpec)
        self.commands = Catalog("command", specs.CommandSpec)
        self.exporters = Catalog("exporter", specs.ExporterSpec)
        self.listeners = Catalog("listener", specs.ListenerSpec)
        self.checks = Catalog("check", specs.CheckSpec)
        self.origins: dict[str, str] = {}  # by plugin: the package that it came with
        self.failures: dict[str, str] = {}  # by plugin: why it did not load

        self._manager = pluggy.PluginManager("anna")
        self._manager.add_hookspecs(hookspecs)
        disabled = _listed_in("ANNA_DISABLE_PLUGINS")
        for point in sorted(entry_points(group="anna"), key=lambda point: point.name):
            if point.name not in disabled:
                origin = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
                self._add(point.name, origin, point.load)
        for module in _listed_in("ANNA_PLUGINS"):
            self._add(module, "ANNA_PLUGINS", lambda module=module: import_module(module))
        for plugin in plugins:
            self._add(
                getattr(plugin, "__name__", type(plugin).__name__), "Python", lambda given=plugin: given
            )

    @property
    def catalogs(self) -> list[Catalog[Any]]:
        return [value for value in vars(self).values() if isinstance(value, Catalog)]

    @property
    def conflicts(self) -> list[InputError]:
        return [error for each in self.catalogs for name in each.claims if (error := each.conflict(name))]

    @property
    def sections(self) -> set[str]:
        """The tables that anna.toml may hold."""
        scenes = {spec.section or spec.name for spec in self.scenes.specs}
        return {*scenes, *self.schemes.claims, *self.algorithms.claims}

    def find_scene(self, name: str | None, settings: "RunSettings") -> specs.SceneSpec:
        """The scene that a user means by `name`, or the default one for None."""
        if name is not None and name in self.scenes:
            return self.scenes[name]
        parts = _SCHEME.fullmatch(name or "")
        if parts and parts[1] in self.schemes:
            return _scene_of(self.schemes[parts[1]], parts[2])
        if found := self._manager.hook.anna_find_scene(name=name, settings=settings):
            return found
        if name is None:
            raise InputError("No scene is chosen.", "Pass --scene. `anna plugins` lists them.")
        if parts:
            raise unknown_name("scheme", parts[1], self.schemes.claims)
        raise unknown_name(
            "scene", name, [*self.scenes.claims, *(f"{s}:NAME" for s in self.schemes.claims), "a path"]
        )

    def default_stages(self) -> list[str]:
        return list(self._manager.hook.anna_default_stages() or ())

    def _add(self, name: str, origin: str, load: Any) -> None:
        if name in self.origins or name in self.failures:
            name = f"{name} ({origin})"
        try:
            plugin = load()
            self._manager.register(plugin, name)
            self._manager.check_pending()
            records = [(each, spec) for each in self.catalogs for spec in self._records(plugin, each)]
        except (Exception, SystemExit) as error:  # whatever a stranger's code does, the rest still works
            self._manager.unregister(name=name)
            self.failures[name] = f"{type(error).__name__}: {error}"
            return
        self.origins[name] = origin
        for catalog, spec in records:
            catalog.add(name, spec)

    def _records(self, plugin: object, catalog: Catalog[Spec]) -> list[Spec]:
        hook = getattr(self._manager.hook, f"anna_{catalog.kind}s")
        results = [each.function() for each in hook.get_hookimpls() if each.plugin is plugin]
        records = [record for result in results for record in result or ()]
        if not all(isinstance(record, catalog.record) for record in records):
            raise TypeError(f"{hook.name} must return a list of anna.{catalog.record.__name__}")
        return records


def _listed_in(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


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
