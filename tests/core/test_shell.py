import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from anna.core.system import shell
from anna.toolkit import shell_line

ECHO = "import json, os, sys; print(json.dumps([os.environ['ANNA_TOKEN'], *sys.argv[1:]]))"
AWKWARD = [
    *(r"agents\models\a.zip", "my level's.tscn", "a&b|c<d>e^f(g)", "a,b;c", "@a", "#a", "{a}", "coin*", "~"),
    *("$HOME", "a`b", "%PATH% & more", 'name="a & b"', 'a\\"b', "C:\\my games\\", "-a.zip", "--port=1", ""),
    *("mój", "\u201cquoted\u201d"),
]


@pytest.fixture
def as_on_windows(monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))


@pytest.fixture
def echo():
    """A program that prints a variable and its arguments, at a path that needs quotes."""
    Path("echo.py").write_text(ECHO)
    if sys.platform == "win32":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", "my tools"], check=True)
        return [str(Path("my tools/Scripts/python.exe").absolute()), "echo.py"]
    Path("my python").symlink_to(sys.executable)
    return [str(Path("my python").absolute()), "-S", "echo.py"]


def test_the_systems_shell_gives_back_every_word(echo):
    line = shell_line([*echo, *AWKWARD], {"ANNA_TOKEN": "a b"}).splitlines()[0].removeprefix("In cmd.exe:")
    assert json.loads(subprocess.check_output(line, shell=True)) == ["a b", *AWKWARD]


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell 7 is not installed")
def test_powershell_gives_back_every_word(echo, as_on_windows):
    line = shell_line([*echo, *AWKWARD], {"ANNA_TOKEN": "a b"}).partition("In PowerShell:")[2]
    Path("line.ps1").write_text(line, "utf-8-sig")
    assert json.loads(subprocess.check_output(["pwsh", "-NoProfile", "line.ps1"])) == ["a b", *AWKWARD]


def test_one_line_serves_both_shells_of_windows_where_it_can(as_on_windows):
    line = shell_line(["anna", "eval", "--model", r"agents\a.zip", "--scene", "Tom's level.tscn"])
    assert line == r'''anna eval --model agents\a.zip --scene "Tom's level.tscn"'''
    assert shell_line([r"C:\Program Files\godot.exe", "--headless"], {"ANNA_PORT": "5"}).splitlines() == [
        r'In cmd.exe:    set "ANNA_PORT=5" && "C:\Program Files\godot.exe" --headless',
        r'In PowerShell: $env:ANNA_PORT = "5"; & "C:\Program Files\godot.exe" --headless',
    ]
