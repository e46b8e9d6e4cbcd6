import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import anna
from tests.toys import Cues

tools = typer.Typer()


@tools.command()
def shout(word: str):
    print(word.upper())


def ailing(run):
    return [anna.Finding("engine", "problem", "It is missing.", "Install it.")]


class Extras:
    @anna.hookimpl
    def anna_commands(self):
        return [
            anna.CommandSpec(name="shout", factory=f"{__name__}:shout", summary="Say it loudly."),
            anna.CommandSpec(name="tools", factory=f"{__name__}:tools"),
            anna.CommandSpec(name="missing", factory="nowhere:command"),
        ]

    @anna.hookimpl
    def anna_checks(self):
        return [anna.CheckSpec(name="ailing", factory=f"{__name__}:ailing")]


class Broken:
    @anna.hookimpl
    def anna_scenes(self):
        raise ImportError("no [bold]luck")


def in_new_python(code, **environ):
    command = [sys.executable, "-c", f"import os, sys; from anna.cli import main\n{code}"]
    return subprocess.run(
        command, env=os.environ | environ, capture_output=True, text=True, check=True
    ).stdout


def test_help_imports_nothing_heavy():
    code = """
main(["--help"])
assert "pydantic" not in sys.modules
main(["train", "--help"])
print({"torch", "numpy", "gymnasium"} & set(sys.modules))
"""
    assert in_new_python(code).endswith("set()\n")


def test_threads_are_bounded_before_numpy_is_imported():
    code = """
def spy(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        print(os.environ["OPENBLAS_NUM_THREADS"], flush=True)
        os._exit(0)
sys.addaudithook(spy)
main(["train", "--cpu-threads", "3"])
"""
    assert in_new_python(code) == "3\n"


def test_the_shell_completes_names():
    words = {"_ANNA_COMPLETE": "complete_bash", "COMP_WORDS": "anna train --scene pi", "COMP_CWORD": "3"}
    assert in_new_python("main([])", **words).split() == ["pillars"]


def test_version(cli):
    assert cli("--version").out == f"anna {anna.__version__}\n"


def test_a_plugins_commands_load_only_when_run(cli):
    cli.register(Extras)
    assert "Say it loudly." in cli("--help").out
    assert cli("shout hey").out == cli("tools shout hey").out == "HEY\n"
    assert "no module 'nowhere'" in cli("missing", code=2).err


def test_a_broken_plugin_is_named_and_the_rest_work(toy_cli):
    toy_cli.register(Broken)
    assert "Broken did not load: ImportError: no [bold]luck" in toy_cli("config --scene cues").err
    listed = toy_cli("plugins --json").json
    assert [failure["name"] for failure in listed["failures"]] == ["Broken"]
    assert {"name": "cues", "plugin": "Toys", "summary": ""} in listed["scenes"]


def test_json_keeps_stdout_to_one_object(toy_cli, monkeypatch):
    monkeypatch.setattr(Cues, "start", lambda self: (print("from Python"), os.write(1, b"from C\n")))
    outcome = toy_cli("train --scene cues --json")
    assert outcome.json["timesteps"] == 400
    assert "from Python" in outcome.err
    assert "from C" in outcome.err


@pytest.mark.parametrize("line", ["train --scene [/red]", "train --timestep 5", "eval", "trian"])
def test_an_error_is_one_object_and_one_message(cli, line):
    outcome = cli(line, "--json", code=2)
    assert outcome.json["exit_code"] == 2
    assert outcome.err.startswith(f"Error: {outcome.json['error']}")


def test_probe_is_a_gate(toy_cli):
    result = toy_cli("probe --scene cues --seconds 0.01 --min-sps 1e15 --json", code=3).json
    assert result["steps_per_second"] == pytest.approx(result["timesteps"] / result["seconds"])
    assert "steps/s" in toy_cli("probe --scene cues --seconds 0.01").out


def test_config_shows_values_sources_and_help(toy_cli):
    Path("anna.toml").write_text("cues.length = 7")
    rows = [line.split(maxsplit=3) for line in toy_cli("config --scene cues --explain").out.splitlines()]
    assert ["cues.length", "7", "anna.toml", "Steps in an episode."] in rows
    settings = toy_cli("config --scene cues --changed --ignore A --ignore B --no-launch --json").json[
        "settings"
    ]
    assert (settings["ignore"]["value"], settings["launch"]["value"]) == (["A", "B"], False)
    assert "seed" not in settings


def test_doctor_lists_every_problem_with_its_mend(toy_cli, monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "godot,go")  # whose engines may be missing
    monkeypatch.setenv("ANNA_SCENE", "cues")
    assert toy_cli("doctor --json").json["ok"]
    toy_cli.register(Extras)
    toy_cli.register(Broken)
    Path("anna.toml").write_text("sede = 1")
    outcome = toy_cli("doctor", code=1)
    assert all(mend in outcome.out for mend in ("Install it.", "Did you mean 'seed'", "PLUGINS=Broken"))
    assert "3 problems" in outcome.err
