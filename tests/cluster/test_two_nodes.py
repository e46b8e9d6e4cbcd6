"""anna on a real cluster, whose second node sees none of the trainer's files."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import anna
from anna.training.models.model_file import read_model
from benchmarks.cluster_nodes import ADDRESS, HEAD, SECOND, NoNamespacesError, two_nodes
from tests.plugins.godot.agents.games import Game
from tests.plugins.godot.character.games import CharacterGame

PATIENCE_SECONDS = 600
ENDLESS_AGENT = """
var steps = 0
func declare():
    sense_vector("x", 2)
    action_discrete("move", 3)
    episode_seconds = 100000
    independent = true
func reset():
    pass
func observe():
    return {"x": [0.5, 1]}
func act(action, delta):
    steps += 1
    while steps > 100 and OS.get_environment("ON_SECOND_NODE"):
        OS.delay_msec(100)
"""
PLUGIN = """
import os, time
from pathlib import Path
import anna, neighbour

def make():
    import gymnasium
    while os.environ.get("ON_SECOND_NODE"):
        print("stuck with", Path("data/name.txt").read_text(), flush=True)
        time.sleep(600)
    return gymnasium.make(neighbour.NAME)

@anna.hookimpl
def anna_scenes():
    return [anna.SceneSpec(name="pole", factory="make")]
"""


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    pytest.importorskip("ray")
    stray = tmp_path_factory.mktemp("stray")
    path = os.pathsep.join([str(stray), str(Path(anna.__file__).parent.parent)])
    try:
        with two_nodes(
            second_env={"ON_SECOND_NODE": "1", "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
        ) as cluster:
            cluster.stray = stray
            yield cluster
    except NoNamespacesError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture
def cluster(_cluster):
    _cluster.start_second()
    return _cluster


@contextmanager
def running(cluster, folder, line, *more):
    """`anna` on the head, with its stderr in `said()`."""
    log = folder / "said.log"
    with log.open("w") as err:
        words = ["-m", "anna", *line.split(), *more, "--ray", ADDRESS, "--json"]
        process = cluster.python(folder, *words, stdout=subprocess.PIPE, stderr=err)
    process.said = log.read_text
    try:
        yield process
    finally:
        if process.poll() is None:
            for child in process.children():
                child.kill()
        process.wait()
        process.stdout.close()


def until(condition, process=None):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        assert not process or process.poll() is None, process.said()
        time.sleep(0.2)


def report(process):
    out, _ = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == 0, process.said()
    return json.loads(out)


def annas_processes(cluster):
    lines = [line for node in (cluster.head, cluster.second) if node.is_up for line in node.command_lines()]
    return [line for line in lines if any(word in line for word in ("AnnaWorker", "godot", "anna.sweeps"))]


def test_a_wrong_address_and_unfit_nodes_are_named(cluster):
    game = Game(cluster.home / "unfit", "godot4").write(ENDLESS_AGENT)
    only_here = shutil.copy(game.engine, cluster.home / "godot")
    script = Path(__file__).with_name("unfit_nodes.py")
    driver = cluster.python(game.root, script, ADDRESS, cluster.stray, only_here, stdout=subprocess.PIPE)
    told = json.loads(driver.communicate(timeout=PATIENCE_SECONDS)[0])
    assert f"No Ray cluster answers at {HEAD}:6378: connection refused" in told["closed port"]
    assert f"The node {SECOND} has no anna" in told["no anna"]
    assert f"The node {SECOND} has anna 0.0.1" in told["older anna"]
    if not any(map(shutil.which, ("godot", "godot4"))):
        assert f"On {SECOND}: No engine was found: this needs Godot 4" in told["no Godot"]


def test_a_character_plays_on_both_nodes_and_a_killed_trainer_leaves_nothing(cluster):
    game = CharacterGame(cluster.home / "mój gra's")
    game.adapt()
    line = "train --scene level.tscn --character third_person.tscn --timesteps 100M --set warm_up_steps=0"
    with running(
        cluster, game.root, line, "--godot-bin", game.godot_bin, "--set", "agents_per_game=2"
    ) as run:
        until(lambda: "\ntrain " in run.said(), run)
        assert f"1 on {HEAD}, 1 on {SECOND}" in run.said()
        assert "res://third_person.tscn is" in run.said()  # a notice from the nodes
        assert any("godot" in line for line in cluster.second.command_lines())
    until(lambda: not annas_processes(cluster))


@pytest.mark.slow
def test_a_node_that_falls_silent_costs_a_run_only_its_episodes(cluster):
    game = Game(cluster.home / "agents", "godot3").write(ENDLESS_AGENT)
    line = "train --timesteps 1600 --action-repeat 1 --set step_timeout_sec=600 --set worker_timeout_sec=600"
    with running(cluster, game.root, line, *game.flags, "--set", "agents_per_game=1") as run:
        until(lambda: any(game.root.glob("agents/runs/*/metrics.jsonl")), run)  # the first step is done
        cluster.set_link("down")
        cluster.second.kill()
        result = report(run)
    assert result["timesteps"] >= 1600
    assert f"The node {SECOND} is lost" in run.said() and "Restarting" not in run.said()
    folder = Path(result["run_dir"])
    last = json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])
    assert last["episode/count"] == 1  # the lost agent's; the other never ended
    logged = {log.parent.name for log in folder.glob("logs/*/godot-*.log")}
    assert logged == {f"{HEAD}-0", f"{SECOND}-0", f"{HEAD}-1"}
    assert read_model(Path(result["model"])).manifest.scene == str(game.scene)
    until(lambda: not annas_processes(cluster))


@pytest.mark.slow
def test_a_killed_node_costs_a_sweep_only_its_trial(cluster):
    folder = cluster.home / "plugged"
    files = {
        "anna.toml": 'plugins = ["tools/pole.py"]\ndisable_plugins = ["tensorboard"]',
        "tools/pole.py": PLUGIN,
        "tools/neighbour.py": "NAME = 'CartPole-v1'",
        "data/name.txt": "its data",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    line = "sweep --scene pole --seeds 2 --timesteps 256 --set episodes=2 --sweep-dir study"
    with running(cluster, folder, line) as sweep:
        logs = lambda: "".join(log.read_text() for log in folder.glob("study/**/output.log"))  # noqa: E731
        until(lambda: "stuck with its data" in logs(), sweep)
        cluster.second.kill()
        report(sweep)
    assert sweep.said().count("was lost, and starts again") == 1
    trials = [file.parent for file in folder.glob("study/**/outcome.json")]
    assert [json.loads((each / "outcome.json").read_text())["status"] for each in trials] == ["done"] * 2
    for trial in trials:
        assert read_model(trial / "model.zip").manifest.timesteps >= 256
        assert json.loads((trial / "run.json").read_text())["result"]["model"] == str(trial / "model.zip")
    until(lambda: not annas_processes(cluster))
