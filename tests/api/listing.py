"""All that anna promises to keep, as names that each have a list of words."""

import ast
import inspect
import pkgutil
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from types import FunctionType, MethodType

import typer
from pydantic import BaseModel

import anna.toolkit
from anna.cli import build_command
from anna.core.config import settings_model
from anna.core.registry import Registry
from anna.core.sections import Section

REQUIRED = "!"
# docs/plugins.md promises these modules.
PUBLIC = {
    "anna": "testing toolkit",
    "anna.toolkit": " ".join(each.name for each in pkgutil.iter_modules(anna.toolkit.__path__)),
    "anna.console": "display figures findings flags options terminal",
    "anna.rl": "action_points ddpg_learning ddpg_networks dense encoder episode_replay fused_adam noise"
    " off_policy off_policy_settings q_learner q_learning q_network replay ring schedules targets threads",
    "anna.nav": "level pilot scene settings task",
    "anna.godot": "engines process project scene_kind supervisor",
}
MODULES = ["anna", *(f"{package}.{name}" for package, names in PUBLIC.items() for name in names.split())]
SINGLE_NAMES = {"anna.cli": ["main"], "anna.plugins.godot.playtest": ["playtest"]}
OWN_PACKAGES = ("anna-rl", "anna-drag", "anna-go")


def python_names():
    hooks = [name for name in vars(anna.core.hookspecs) if name.startswith("anna_")]
    for name in hooks:
        yield f"hook {name}", _parameters(getattr(anna.core.hookspecs, name))
    for path, names in (
        {each: _public_names(import_module(each)) for each in MODULES} | SINGLE_NAMES
    ).items():
        for name in names:
            yield from _described(f"{path}.{name}", getattr(import_module(path), name))


def registered_names():
    registry = Registry()
    root = build_command(registry)
    own = {"anna", *(name for name, origin in registry.origins.items() if origin.startswith(OWN_PACKAGES))}
    specs = {
        catalog.kind: [
            each.spec for claims in catalog.claims.values() for each in claims if each.plugin in own
        ]
        for catalog in registry.catalogs
    }
    for kind in ("scene", "scheme", "algorithm", "profile", "exporter"):
        yield f"{kind}s", sorted(spec.name for spec in specs[kind])
    yield "settings", sorted(Section("", anna.RunSettings).fields)
    for spec in (*specs["scene"], *specs["scheme"], *specs["algorithm"]):
        if model := settings_model(spec.settings):
            yield f"settings {getattr(spec, 'section', None) or spec.name}", sorted(Section("", model).fields)
    context = typer.Context(root, obj=type("Terminal", (), {"registry": registry}))
    for spec in specs["command"]:
        yield from _commands(f"anna {spec.name}", root.resolve_command(context, [spec.name])[1])


def _commands(name, command):
    words = [
        (flag if flag.startswith("-") else flag.upper()) + REQUIRED * each.required
        for each in command.params
        for flag in (*each.opts, *each.secondary_opts)
    ]
    yield f"command {name}", sorted(words)
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", below)


def _public_names(module):
    """Those that it lists, or else those that it defines."""
    if hasattr(module, "__all__"):
        return module.__all__
    names = []
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names += [
                each.id
                for each in ast.walk(node)
                if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
            ]
    return [
        name for name in names if name[0] != "_" and name not in ("log", "logger") and hasattr(module, name)
    ]


def _described(name, value):
    if not inspect.isclass(value):
        yield name, _parameters(value) if inspect.isfunction(value) else []
        return
    own_bases = [base for base in value.__mro__ if base.__module__.startswith("anna.")]
    members = {key for base in own_bases for key in (*vars(base), *inspect.get_annotations(base))}
    members = {key for key in members if key[0] != "_"} - {"model_config"}
    if issubclass(value, BaseModel):
        members |= set(value.model_fields)
    elif not issubclass(value, Enum) and (
        is_dataclass(value) or any("__init__" in vars(b) for b in own_bases)
    ):
        yield f"{name}()", _parameters(value.__init__)
        members |= (
            {each.name for each in fields(value) if each.name[0] != "_"} if is_dataclass(value) else set()
        )
    methods = {key for key in members if isinstance(getattr(value, key, None), FunctionType | MethodType)}
    abstract = getattr(value, "__abstractmethods__", ())
    yield name, sorted(key + REQUIRED * (key in abstract) for key in members)
    for key in sorted(methods):
        yield f"{name}.{key}", _parameters(getattr(value, key))


def _parameters(function):
    """With its place, for each that may be given by position."""
    words = []
    given = (each for each in inspect.signature(function).parameters.values() if each.name != "self")
    for place, each in enumerate(given, 1):
        if stars := {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind):
            words.append(stars)
        else:
            prefix = "" if each.kind == each.KEYWORD_ONLY else f"{place}:"
            words.append(prefix + each.name + REQUIRED * (each.default is each.empty))
    return words
