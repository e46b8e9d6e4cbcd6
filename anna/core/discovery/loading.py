"""Importing the code that a plugin's spec, such as a `SceneSpec`, names as `module:attribute`."""

from dataclasses import replace
from functools import reduce
from importlib import import_module
from types import ModuleType
from typing import Any

from anna.core.discovery.local_files import PREFIX
from anna.core.errors import InputError, RunError
from anna.core.specs import ProfileSpec

_CODE_FIELDS = ("factory", "settings", "recommends_for_run", "reader")


def load_object(reference: str) -> Any:
    """Import and return the object that `module:attribute` names. The attribute may be dotted."""
    module_name, _, attribute = reference.partition(":")
    if not module_name or not attribute or module_name.startswith("."):
        raise InputError(f"'{reference}' does not name any code.", "Write it as module:attribute.")
    try:
        module = import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"Cannot load {reference}: there is no module '{error.name}'.",
            "Check the spelling, or install the package that provides it.",
        ) from error
    except (ImportError, SyntaxError) as error:
        raise RunError(f"Cannot load {reference}: {error}") from error
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError as error:
        if module_name.startswith(PREFIX):
            raise InputError(f"{module.__file__} has no '{attribute}', which a record names.") from error
        raise InputError(f"Cannot load {reference}: {module_name} has no '{attribute}'.") from error


def settings_model(reference: str | None) -> Any:
    """Import the pydantic settings class that `reference` names. Return None if `reference` is None."""
    from pydantic import BaseModel  # too slow to import for `anna --help`

    if reference is None:
        return None
    model = load_object(reference)
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise InputError(f"{reference} is not a pydantic model.", "Derive it from anna.Settings.")
    return model


def code_of(record: Any) -> dict[str, Any]:
    """Return the fields of a plugin's spec that hold `module:attribute` references, such as `factory`."""
    if isinstance(record, ProfileSpec):  # its `settings` field holds values, not a reference to code
        return {}
    return {name: value for name in _CODE_FIELDS if (value := getattr(record, name, None))}


def with_full_names(record: Any, plugin: object) -> Any:
    """Return the spec with each bare reference such as `make_env` expanded to `plugin_module:make_env`."""
    named = code_of(record)
    for name, reference in named.items():
        if not isinstance(reference, str):
            text = getattr(reference, "__qualname__", "module:attribute")
            raise InputError(f"The {name} of '{record.name}' is not text.", f'Write {name}="{text}".')
    if not isinstance(plugin, ModuleType):
        return record
    full = {name: _full_name(reference, plugin) for name, reference in named.items()}
    return record if full == named else replace(record, **full)


def _full_name(reference: str, plugin: ModuleType) -> str:
    module_name, _, attribute = reference.rpartition(":")
    by_file_name = plugin.__name__ == PREFIX + module_name and hasattr(plugin, attribute.partition(".")[0])
    is_own = by_file_name or (not module_name and ("." not in attribute or reference.startswith(":")))
    return f"{plugin.__name__}:{attribute}" if is_own else reference
