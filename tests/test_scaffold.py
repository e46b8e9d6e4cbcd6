"""`anna plugins new`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from anna.scaffold import NewPlugin

EXAMPLE = Path(__file__).parents[1] / "plugins_contrib" / "anna-example"


def test_the_example_is_what_the_scaffold_writes():
    for path, text in NewPlugin("example").files().items():
        assert (EXAMPLE / path).read_text("utf-8") == text, f"Edit {path} and its template together."


def test_the_guide_quotes_the_example():
    guide = (EXAMPLE.parents[1] / "docs/how-to/plugins.md").read_text("utf-8").partition("## Checking it")[0]
    source = " ".join("".join(NewPlugin("example").files().values()).split())
    quotes = re.findall(r"```(?:python|toml)\n(.*?)```", guide, re.DOTALL)
    assert quotes
    assert [quote for quote in quotes if " ".join(quote.split()) not in source] == []


def test_a_new_plugin_installs_with_nothing_fetched_and_passes_its_tests(cli, tmp_path):
    written = cli("plugins new My_Game --json").json
    assert written == {"name": "my-game", "package": "anna_my_game", "path": str(tmp_path / "anna-my-game")}

    def python(*arguments):
        environment = os.environ | {
            "PYTHONPATH": str(tmp_path / "site"),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        command = [sys.executable, "-m", *arguments]
        done = subprocess.run(command, cwd=written["path"], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # With --target and --no-index, any dependency at all would be an error.
    python("pip", "install", "--no-index", "--no-build-isolation", "--no-compile", "--target", "../site", ".")
    assert "3 passed" in python("pytest")


@pytest.mark.parametrize(("typed", "package"), [("json", "anna_json"), ("anna-class", "anna_class")])
def test_no_name_shadows_a_module_or_is_a_keyword(cli, typed, package):
    Path("empty").mkdir()
    assert f"--editable .{os.sep}empty" in cli(f"plugins new {typed} --out empty").out
    assert Path("empty/src", package, "__init__.py").exists()
    assert not list(Path().rglob("*.tmp"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((name, "cannot name a plugin") for name in ("", "2fast", "../up", "é", 'a"b', "a-", "a" * 41)),
        ("RL", "taken by anna itself"),
        ("ppo", "taken by a plugin"),
        ("train", "taken by a command"),
        ("maze", "taken by a scene"),
        ("seed", "taken by a setting"),
    ],
)
def test_a_bad_name_is_refused(cli, name, message):
    assert message in cli("plugins new", name, code=2).err
    assert not list(Path().iterdir())


def test_nothing_is_overwritten(cli):
    Path("anna-mine").mkdir()
    Path("anna-mine/README.md").write_text("Mine.")
    assert "exists already" in cli("plugins new mine", code=2).err
    assert "Cannot write" in cli("plugins new mine --out anna-mine/README.md/below", code=2).err
    assert [path.read_text() for path in Path("anna-mine").iterdir()] == ["Mine."]
