"""Checks everything that a plugin registers, or a single scene or algorithm, given its name."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from anna.core.config import Request, settings_model
from anna.core.configuration.config_file import ConfigFile
from anna.core.discovery.loading import code_of, load_object
from anna.core.errors import InputError, unknown_name
from anna.core.registry import Catalog, Registry
from anna.core.specs import Finding
from anna.testing import toy
from anna.testing.algorithms import check_algorithm
from anna.testing.faults import fault
from anna.testing.scenes import check_scene
from anna.training.models.packed import read_packed

# Checks keep these anna.toml keys and the plugins' tables. Other keys are for the user's own runs.
_MACHINE = ("cpu_threads", "environment")

Part = tuple[Catalog[Any], Any]


def examine(request: Request, name: str, steps: int) -> Iterator[Finding]:
    registry = request.registry
    if name in registry.failures:
        yield Finding(f"plugin {name}: loads", "problem", registry.failures[name])
        return
    parts = _parts_called(request, name)
    if not parts:
        hint = "Return records from a hook such as anna_scenes, marked with @anna.hookimpl."
        yield Finding(f"plugin {name}", "note", "It registers nothing that can be checked.", hint)
    request = _apart(request)
    for catalog, spec in parts:
        for finding in _check(request, catalog, spec, steps):
            subject = ": ".join(filter(None, [f"{catalog.kind} {spec.name}", finding.subject]))
            yield replace(finding, subject=subject)


def _parts_called(request: Request, name: str) -> list[Part]:
    registry = request.registry
    parts = [
        (catalog, claim.spec)
        for catalog in registry.catalogs
        for claims in catalog.claims.values()
        for claim in claims
        if (claim.plugin == name and name in registry.origins)
        or (claim.spec.name == name and catalog in (registry.scenes, registry.algorithms))
    ]
    if parts or name in registry.origins:
        return parts
    if name in registry.disabled:
        raise InputError(registry.why_absent(name), "Remove its name from that list.")
    if not set(name).isdisjoint(":./\\"):  # a prefixed name such as gym:CartPole-v1, or a path
        return [(registry.scenes, registry.find_scene(name, request.run_settings()))]
    known = {*registry.origins, *registry.failures, *registry.scenes.claims, *registry.algorithms.claims}
    raise unknown_name("plugin, scene or algorithm", name, known)


def _apart(request: Request) -> Request:
    """Copy `request` for `anna plugins check`, with toy scenes, and no run loggers or user settings."""
    registry = copy(request.registry)
    registry.listeners = Catalog("listener", registry.listeners.record)
    registry.scenes = copy(registry.scenes)
    registry.scenes.claims = dict(registry.scenes.claims)
    for spec in toy.SCENES:
        registry.scenes.add("anna", spec)
    wanted = {*_MACHINE, *registry.setting_keys("programs"), *registry.sections}
    kept = {key: each for key, each in request.file.settings.items() if key in wanted}
    return replace(request, registry=registry, file=ConfigFile(request.file.path, kept))


def _check(request: Request, catalog: Catalog[Any], spec: Any, steps: int) -> Iterator[Finding]:
    registry = request.registry
    try:
        if spec.name in catalog and (conflict := catalog.conflict(spec.name)):
            raise conflict
        _load(spec)
        if catalog.kind == "model":
            read_packed(spec)
        if catalog.kind == "profile":
            _resolve_profile(registry, spec.name)
    except Exception as error:
        yield fault("loads", error)
        return
    if catalog.kind == "scene":
        yield from check_scene(request, spec, steps)
    elif catalog.kind == "algorithm":
        yield from check_algorithm(request, spec, steps)
    elif catalog.kind == "model":
        yield Finding("", "ok", f"Its file loads. To play it, run `anna eval --model {spec.name}`.")
    elif catalog.kind == "scheme":
        yield Finding("", "ok", f"Its code loads. To play one of its scenes, check {spec.name}:NAME.")
    else:
        yield Finding("", "ok", "Its settings are valid." if catalog.kind == "profile" else "Its code loads.")


def _load(spec: Any) -> None:
    for field, reference in code_of(spec).items():
        if field == "settings":
            settings_model(reference)
        elif not callable(load_object(reference)):
            raise InputError(f"Its {field}, {reference}, cannot be called.")


def _resolve_profile(registry: Registry, name: str) -> None:
    """Validate a profile with each scene and algorithm it has settings for. A run would skip unused ones."""
    spec = registry.profiles[name]
    tables = {key.partition(".")[0] for key in (*spec.settings, *spec.recommends)}
    scenes = {each.section or each.name: each.name for each in registry.scenes.specs}
    plain = {"profile": name, "scene": toy.SCENES[0].name}
    choices = [
        {},
        *({"scene": scenes[table]} for table in tables & scenes.keys()),
        *({"algo": table} for table in tables if table in registry.algorithms),
    ]
    for choice in choices:
        Request(registry, plain | choice, ConfigFile()).resolve()
