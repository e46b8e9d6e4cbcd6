from pathlib import Path

import pytest

from anna.godot.project import find_project
from anna.godot.projects.exemption import without_warnings

SOURCE = "# About.\nextends Node\nvar x\n"


@pytest.mark.parametrize(("version", "is_annotated"), [("4.3", False), ("4.4", True), ("4.10", True)])
def test_only_an_engine_that_knows_the_annotation_gets_it(version, is_annotated):
    features = f'config/features=PackedStringArray("{version}", "Mobile")'
    Path("project.godot").write_text(f"config_version=5\n[application]\n{features}\n")
    lines = without_warnings(SOURCE, 4, find_project(Path.cwd())).splitlines()
    assert lines[2].startswith("@warning_ignore_start") == is_annotated


def test_outside_a_project_no_version_is_assumed():
    assert without_warnings(SOURCE, 4, None) == SOURCE
