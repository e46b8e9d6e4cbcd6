"""Exempting anna's scripts from a project's warnings, which it may have made errors.

They are one source for both generations, so they cannot be as strictly typed as a project may ask.
"""

import re

from anna.godot.project import Project

_WARNINGS = (
    *("untyped_declaration", "inferred_declaration", "return_value_discarded", "integer_division"),
    *("unsafe_property_access", "unsafe_method_access", "unsafe_call_argument", "unsafe_cast"),
    *("shadowed_variable", "shadowed_variable_base_class", "shadowed_global_identifier"),
    *("incompatible_ternary", "narrowing_conversion", "unused_private_class_variable", "unused_signal"),
)
_FIRST_WITH_REGIONS = (4, 4)  # of ignored warnings; an earlier Godot 4 refuses the annotation


def without_warnings(source: str, major: int, project: Project | None) -> str:
    """The script with its warnings off. With no `project`, it uses only syntax that every Godot 4 reads."""
    if major == 3:
        return f"# warnings-disable\n{source}"
    if project is None:
        return source
    version = re.search(r'"(\d+)\.(\d+)"', project.settings.get("application/config/features", ""))
    if version and (int(version[1]), int(version[2])) < _FIRST_WITH_REGIONS:
        return source
    opening = re.match(r"(?:#.*\n)*(?:extends .*\n)?", source)
    assert opening
    ignored = ", ".join(f'"{name}"' for name in _WARNINGS)
    return f"{opening[0]}@warning_ignore_start({ignored})\n{source[opening.end() :]}"
