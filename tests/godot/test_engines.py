import sys

import pytest

from anna.core.errors import InputError
from anna.godot import engines
from anna.godot.engines import NoEngineError, find_editor, find_engine, installed_engines
from anna.godot.project import Project
from tests.conftest import engine_path
from tests.godot.levels import make_project
from tests.platforms import needs_posix
from tests.plugins.godot.projects import script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the fake engines are shell scripts")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts fake engines in the only folder that is searched."""
    folder = tmp_path / "bin"
    monkeypatch.setattr(engines, "_usual_folders", lambda: [folder])
    monkeypatch.setenv("DISPLAY", ":0")

    def install(name, answer):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "{answer}"\nexit 255\n')
        path.chmod(0o755)
        return path

    return install


@pytest.mark.parametrize(
    ("name", "numbers", "server"),
    [("godot3.2", (3, 2), True), ("godot3", (3, 6), True), ("godot4", (4,), False)],
)
def test_real_engines_are_recognised(name, numbers, server):
    engine = find_engine(None, engine_path(name))
    assert (engine.numbers[: len(numbers)], engine.server, engine.dotnet) == (numbers, server, False)


def test_the_newest_engine_that_fits_is_chosen(install, tmp_path):
    app = install("Godot.app/Contents/MacOS/Godot", "4.10.stable.official")
    mono = install(
        "Godot_v4.2-stable_mono_linux_x86_64/Godot_v4.2-stable_mono_linux.x86_64", "4.2.stable.mono"
    )
    windowed = install("Godot_v3.6-stable_win64.exe", "3.6.stable.official")
    server = install("godot3-server", "3.5.2.stable.official\nVideo driver ('Dummy')")
    install("godot-notes", "4.99.stable")
    godot3 = make_project(tmp_path / "old", "config_version=4")
    csharp = make_project(tmp_path / "csharp", files={"Game.csproj": "", "Door.cs": ""})

    assert [engine.path for engine in installed_engines()] == [app, mono, windowed, server]
    assert find_engine(None, None).path == app
    assert find_engine(csharp, None).path == mono
    assert find_engine(godot3, None).path == server
    assert find_engine(godot3, None, window=True).path == windowed
    assert find_engine(godot3, str(windowed)).path == windowed
    assert find_engine(None, str(tmp_path / "bin" / "Godot.app")).path == app


@pytest.mark.parametrize(
    ("features", "chosen"),
    [('"4.2", "Mobile"', "4.2.2"), ('"C#", "4.10"', "4.10"), ('"4.1"', "4.11"), ('"Mobile"', "4.11")],
)
def test_the_projects_version_comes_before_the_newest(install, cli, tmp_path, features, chosen):
    for version in ("4.2.1", "4.2.2", "4.10", "4.11"):
        install(f"godot{version}", f"{version}.stable")
    settings = f"config_version=5\n[application]\nconfig/features=PackedStringArray({features})\n"
    assert find_engine(make_project(tmp_path, settings), None).version == f"{chosen}.stable"
    assert ("saved by Godot 4.1" in cli("doctor --json", code=None).out) == (features == '"4.1"')


@needs_posix("shell for the script that stands in for Godot")
def test_steams_godot_is_found_in_each_of_its_libraries(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path / "programs"))
    names = {
        ".steam/steam": "godot.x11.opt.tools.64",
        "Library/Application Support/Steam": "Godot.app/Contents/MacOS/Godot",
        "programs/Steam": "godot.windows.opt.tools.64.exe",
        "second drive": "godot.windows.opt.tools.32.exe",
    }
    installed = {
        script(
            tmp_path / library / "steamapps/common/Godot Engine" / name, "#!/bin/sh\necho 4.3.stable.steam\n"
        )
        for library, name in names.items()
    }
    listing = f'"libraryfolders"\n{{\n\t"1"\n\t{{\n\t\t"path"\t\t"{tmp_path}/second drive"\n\t}}\n}}\n'
    (tmp_path / "programs/Steam/steamapps/libraryfolders.vdf").write_text(listing)
    assert installed <= {engine.path for engine in installed_engines()}


def test_the_editor_that_imports_has_the_version_that_plays(install, tmp_path):
    install("godot4.6", "4.6.stable --editor")
    editor = install("godot4.2", "4.2.stable --editor")
    template = find_engine(None, str(install("template", "4.2.1.stable")))
    assert find_editor(make_project(tmp_path), None, template).path == editor


def test_a_pack_has_no_settings_to_ask(install, tmp_path):
    engine = install("godot4", "4.3.stable")
    (tmp_path / "game.pck").touch()
    assert find_engine(Project(tmp_path / "game.pck", 4), None).path == engine


def test_engines_that_do_not_fit_are_listed(install, tmp_path, monkeypatch):
    install("godot4", "4.3.stable")
    install("godot3", "3.6.stable")
    monkeypatch.setattr(engines, "has_display", lambda: False)
    monkeypatch.setenv("PATH", "")  # no Xvfb either
    with pytest.raises(
        NoEngineError, match=r"(?s)needs Godot 3.*godot4 is Godot 4\.3.*godot3 needs a display"
    ):
        find_engine(make_project(tmp_path, "config_version=4"), None)


@pytest.mark.parametrize(
    ("answer", "files", "cause"),
    [
        (None, {}, "does not exist"),
        ("Python 3.11.7", {}, "is not Godot"),
        ("3.1.stable", {}, "anna runs Godot 3.2"),
        ("4.3.stable", {}, "is a Godot 3 project"),
        ("3.6.stable", {"Game.csproj": "", "Door.cs": ""}, "not a .NET build"),
        ("3.6.stable\nVideo driver ('Dummy')", {}, "cannot open a window"),
    ],
)
def test_a_named_engine_that_does_not_fit_is_never_replaced(install, tmp_path, answer, files, cause):
    install("godot", "3.6.stable.mono")
    named = install("mine", answer) if answer else "nowhere"
    with pytest.raises(InputError, match=cause) as refusal:
        find_engine(make_project(tmp_path, "config_version=4", files), str(named), window=True)
    assert not isinstance(refusal.value, NoEngineError)
