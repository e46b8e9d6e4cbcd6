"""Turning off GDScript warnings in anna's scripts, because a project may treat warnings as errors.

The same scripts run in Godot 3 and 4, so they cannot be as strictly typed as a project may ask.
"""

import re

from anna.godot.project import Project

_WARNINGS = (
    *("untyped_declaration", "inferred_declaration", "return_value_discarded", "integer_division"),
    *("unsafe_property_access", "unsafe_method_access", "unsafe_call_argument", "unsafe_cast"),
    *("shadowed_variable", "shadowed_variable_base_class", "shadowed_global_identifier"),
    *("incompatible_ternary", "narrowing_conversion", "unused_private_class_variable", "unused_signal"),
)
_FIRST_WITH_REGIONS = (4, 4)  # an earlier Godot 4 refuses @warning_ignore_start


def without_warnings(source: str, major: int, project: Project | None) -> str:
    """Return the script with warnings turned off, if the project's Godot version has syntax for that."""
    if major == 3:
        return f"# warnings-disable\n{source}"
    if project is None or (project.version and project.version < _FIRST_WITH_REGIONS):
        return source
    opening = re.match(r"(?:#.*\n)*(?:extends .*\n)?", source)
    assert opening
    ignored = ", ".join(f'"{name}"' for name in _WARNINGS)
    return f"{opening[0]}@warning_ignore_start({ignored})\n{source[opening.end() :]}"
