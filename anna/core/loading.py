"""Importing the code that a record names."""

from functools import reduce
from importlib import import_module
from typing import Any

from anna.core.errors import InputError, RunError


def load_object(reference: str) -> Any:
    """The object that `module:attribute` names. The attribute may be dotted."""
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
        raise InputError(f"Cannot load {reference}: {module_name} has no '{attribute}'.") from error
