"""C# projects. Debian has no .NET build of Godot, so the ordinary one poses as it, with a fake dotnet."""

import os
import sys
from types import SimpleNamespace

import pytest

from anna.godot import engines
from anna.godot.bridge.output import OutputWatcher
from anna.godot.importing import csharp
from tests.conftest import engine_path
from tests.godot.levels import Sketch, make_project
from tests.plugins.godot.projects import script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

PROBE = "probe --seconds 0.01 --engine godot --scene"
DOTNET = """#!/bin/sh
cd "$(dirname "$2")"
if grep -q broken Door.cs; then echo "Door.cs(1,1): error CS1002: ; expected [$2]"; exit 1; fi
mkdir -p .godot/mono/temp/bin/Debug && cp Door.cs ".godot/mono/temp/bin/Debug/$(basename "$2" .csproj).dll"
"""


@pytest.fixture
def game(tmp_path, monkeypatch):
    godot_bin = engine_path("godot4")
    posing = f'#!/bin/sh\n[ "$1" = --version ] && echo 4.6.stable.mono || exec "{godot_bin}" "$@"\n'
    monkeypatch.setenv("GODOT_BIN", str(script(tmp_path / "godot-mono", posing)))
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{script(tmp_path / 'bin/dotnet', DOTNET).parent}:{os.environ['PATH']}")
    sketch = Sketch(tmp_path / "game", godot_bin)
    sketch.box("Floor", (10, 1, 10), (0, -0.5, 0))
    sketch.settings += '[dotnet]\nproject/assembly_name="My Game"\n'
    for name in ("Door.cs", "My Game.csproj", "A tool.csproj"):
        sketch.write(name, "first")
    return sketch


def saved(sketch):
    return sketch.save().file("level.tscn")


def test_scripts_are_built_before_each_run_and_a_failure_always_stops_it(cli, game, monkeypatch):
    level, assembly = saved(game), game.root / ".godot/mono/temp/bin/Debug/My Game.dll"
    cli(PROBE, level)
    assert assembly.read_text() == "first"

    game.write("Door.cs", "broken")
    monkeypatch.setenv("ANNA_PREIMPORT_REQUIRED", "0")
    assert "Door.cs(1,1): error CS1002: ; expected\n" in cli(PROBE, level, code=2).err
    (finding,) = cli("preimport --json --scene", level, code=1).json["findings"]
    assert (finding["subject"], finding["status"]) == ("C# build", "problem")
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    assert "have changed since they were built" in cli(PROBE, level, code=2).err


def test_without_dotnet_only_a_current_assembly_will_do(cli, game, monkeypatch):
    monkeypatch.setattr(csharp, "_find_dotnet", lambda: None)
    level = saved(game)
    assert "Install the .NET SDK" in cli(PROBE, level, code=2).err
    game.write(".godot/mono/temp/bin/Debug/My Game.dll", "")
    cli(PROBE, level)


def test_a_build_under_another_name_is_refused(cli, game):
    game.settings += 'project/assembly_name="Other"\n'
    assert "Other.dll" in cli(PROBE, saved(game), code=2).err


def test_an_engine_without_dotnet_is_named_as_the_cause(cli, game, tmp_path, monkeypatch):
    monkeypatch.delenv("GODOT_BIN")
    (tmp_path / "bin/godot4").symlink_to(engine_path("godot4"))
    monkeypatch.setattr(engines, "_usual_folders", lambda: [tmp_path / "bin"])
    assert "needs the .NET build of Godot 4" in cli("train --timesteps 64 --scene", saved(game), code=2).err


def test_a_csharp_script_with_no_csproj_is_refused(cli, game):
    for file in game.root.glob("*.csproj"):
        file.unlink()
    game.node("Door", script=game._refer("Door.cs", "Script"))
    assert "res://Door.cs is a C# script" in cli(PROBE, saved(game), code=2).err


@pytest.mark.parametrize(
    ("line", "is_fatal"),
    [
        ("Cannot instantiate C# script because the associated class could not be found.", True),
        ("can_instance: Cannot instance script because the project assembly is not loaded.", True),
        ("No loader found for resource: res://Door.cs (expected type: Script)", True),
        ("No loader found for resource: res://addons/godot_rl_agents/onnx/csharp/ONNXInference.cs", False),
        ("No loader found for resource: res://words.csv", False),
    ],
)
def test_a_script_that_the_engine_cannot_run_fails_the_load(tmp_path, line, is_fatal):
    watcher = OutputWatcher(SimpleNamespace(project=make_project(tmp_path), scene="res://a.tscn"), tmp_path)
    watcher.read(f"ERROR: {line}")
    watcher.read("[anna] loaded")
    assert bool(watcher.load_errors()) == is_fatal
