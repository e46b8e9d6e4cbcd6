"""A plugin that is one file, named in anna.toml."""

import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

import anna
from anna.cli import main
from anna.core.registry import Registry

PLUGIN = """
import gymnasium
from neighbour import CELLS

import anna
from tests.toys import TableLearner, TableSettings

open(__file__ + ".ran", "a").write("x")


class Sizes(anna.Settings):
    length: int = 3


class Ring(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(CELLS)

    def __init__(self, length):
        self.length = length

    def reset(self, *, seed=None, options=None):
        self.age = 0
        return 0, {}

    def step(self, action):
        self.age += 1
        return 0, float(action == 1), False, self.age == self.length, {}


def greet():
    print("hello")


@anna.hookimpl
def anna_scenes():
    return [anna.SceneSpec(name="ring", factory="Ring", settings="random:Sizes", recommends={"algo": "own"})]


@anna.hookimpl
def anna_find_scene(name):
    return anna.SceneSpec(name=name, factory="Ring", settings="Sizes") if name == "found" else None


@anna.hookimpl
def anna_algorithms():
    return [anna.AlgorithmSpec(name="own", factory="TableLearner", settings=":TableSettings")]


@anna.hookimpl
def anna_commands():
    return [anna.CommandSpec(name="greet", factory="greet", summary="Say hello.")]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The file has the name of one of Python's own modules, and the working folder is below anna.toml."""
    for folder in ("tools", "work"):
        Path(folder).mkdir()
    Path("tools/random.py").write_text(PLUGIN)
    Path("tools/neighbour.py").write_text("CELLS = 2")
    Path("anna.toml").write_text('plugins = ["tools/random.py"]\ndisable_plugins = ["tensorboard"]')
    monkeypatch.chdir("work")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    return tmp_path


def failure_of(text):
    Path("mine.py").write_text(text)
    Path("anna.toml").write_text('plugins = "mine.py"')
    registry = Registry()
    assert "ppo" in registry.algorithms
    return registry.failures["mine"]


def test_it_trains_resumes_and_loads(project, cli):
    first = anna.train("ring", timesteps=100, length=4)
    assert cli("train --resume --timesteps 200 --json").json["resumed_from"] == 100
    assert anna.load(first.model).predict(0) == 1
    assert anna.evaluate(first.model, episodes=2, baselines=False).to_json()["mean_return"] == 4
    assert cli("greet").out == "hello\n"
    assert cli("smoke --scene found --steps 5 --json").json["ok"]
    assert (project / "tools/random.py.ran").read_text() == "x"
    assert hasattr(sys.modules["random"], "shuffle")
    assert str(project / "tools") not in sys.path


def test_workers_run_the_file_as_the_trainer_read_it(project, cli):
    Path("../tools/random.py").write_text(PLUGIN.replace("from tests.toys import", "# "))  # it imports torch
    Registry()
    Path("../tools/random.py").write_text("1 / 0")
    assert cli("smoke --scene ring --steps 5 --set algo=ppo --set workers=1 --json").json["ok"]


def test_help_lists_its_commands_without_running_it(project, capsys):
    assert main(["--help"]) == main(["train", "--help"]) == 0
    assert "Say hello." in capsys.readouterr().out
    assert not (project / "tools/random.py.ran").exists()


def test_only_the_user_can_name_one(project, cli, monkeypatch, tmp_path_factory):
    model, file = anna.train("ring", timesteps=20).model, project / "tools/random.py"
    with zipfile.ZipFile(model) as honest, zipfile.ZipFile("sly.zip", "w") as sly:
        manifest = json.loads(honest.read("anna.json")) | {"pinned": {"plugins": [str(file)]}}
        sly.writestr("anna.json", json.dumps(manifest))
        sly.writestr("policy.pth", honest.read("policy.pth"))
    assert "tries to set plugins" in cli("eval --model sly.zip", code=2).err

    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(anna.InputError, match=r"folder whose anna\.toml names"):
        anna.load(model)
    assert anna.load(model, plugins=[file]).manifest.algo == "own"
    monkeypatch.setenv("ANNA_PLUGINS", str(file))
    assert "own" in Registry([file]).algorithms
    assert not Registry([file]).conflicts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import json\n\njson.loads('{')", r"JSONDecodeError: .*mine.py:3\)"),
        ("\ndef broken(:", r"SyntaxError: .*mine.py:2\)"),
        ("import sys\nsys.exit(3)", r"SystemExit: 3 .*mine.py:2\)"),
        ("import anna\n@anna.hookimpl\ndef anna_scenes():\n  anna.SceneSpec(nam=1)", r"'nam'.*mine.py:4\)"),
        ("def anna_scenes(): ...", "Put @anna.hookimpl above it"),
        ("import anna\nanna.require_api(99)\nanna.Later", "needs version 99 of the plugin API.*Upgrade anna"),
        ("import anna\nanna.LaterSpec", "upgrade anna"),
        ("import anna\n@anna.hookimpl\ndef anna_later(): ...", "no hook 'anna_later'.*upgrade anna"),
        (
            "import anna\n@anna.hookimpl\ndef anna_scenes():\n  yield anna.SceneSpec(name='a', factory=dict)",
            'Write factory="dict"',
        ),
    ],
)
def test_a_faulty_file_is_explained_and_the_rest_work(text, message):
    with pytest.raises(anna.InputError, match=rf"(?s)Unknown scene.*mine did not load: .*{message}"):
        failure_of(text)
        anna.train("its-scene")


def test_files_that_cannot_be_plugins():
    for folder in ("a", "b"):
        Path(folder).mkdir()
        Path(folder, "twin.py").touch()
    Path("anna.toml").write_text('plugins = ["gone.py", "package", "a/twin.py", "b/twin.py"]')
    gone, package, twin = Registry().failures.values()
    assert "No such file" in gone
    assert "not a .py file" in package
    assert "Rename one" in twin


@pytest.mark.skipif(sys.platform == "win32", reason="It has no sticky folders.")
def test_a_strangers_file_in_a_common_folder_is_not_run(tmp_path, monkeypatch):
    tmp_path.chmod(0o1777)
    Path("anna.toml").touch()
    if os.getuid() == 0:
        os.chown("anna.toml", 12345, -1)
    else:
        monkeypatch.setattr(os, "getuid", lambda: 12345)
    assert "another user's" in failure_of("1 / 0")


@pytest.mark.parametrize(
    "toml", ["plugins = 3", "disable_plugins = [1]", '[profiles.a]\nplugins = ["mine.py"]']
)
def test_a_bad_list_is_refused(cli, toml):
    Path("anna.toml").write_text(toml)
    assert "above the first [table]" in cli("config", code=2).err
    assert "are not loaded" in cli("plugins").err


def test_a_plugin_is_switched_off_by_name(project, cli):
    Path("../anna.toml").write_text(
        'plugins = ["tools/random.py"]\ndisable_plugins = ["random", "dqn", "pop"]'
    )
    outcome = cli("plugins --json")
    assert [each["name"] for each in outcome.json["disabled"]] == ["dqn", "random"]
    assert "no plugin 'pop'" in outcome.err
    assert "dqn is switched off by disable_plugins" in cli("config --set algo=dqn", code=2).err
    assert not (project / "tools/random.py.ran").exists()
