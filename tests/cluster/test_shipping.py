"""What goes to a node and comes back. None of this starts Ray."""

import json
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from anna.cluster import shipment
from anna.cluster.connection import Node, _check_address, least_busy
from anna.cluster.scene import _cut_short
from anna.core.errors import InputError
from anna.core.step import Step
from anna.godot.projects.exported import read_export
from anna.sweeps.trials import trial_files
from anna.sweeps.trials.jobs import TrialJob
from tests.platforms import ON_WINDOWS, needs_symlinks


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


def copied(name):
    return str(Path("/copy", name))


def packed(root):
    return shipment.pack(root, shipment.source_files(root))


@needs_symlinks
def test_sources_and_imports_go_but_no_secrets_runs_or_models(tmp_path):
    wanted = {"project.godot", "art/a.png", "art/a.png.import", ".godot/imported/a.ctex", "levels.zip"}
    wanted |= {"shared/talk.json", "shared/talk.meta.json"}
    write(tmp_path, "export_presets.cfg")
    (tmp_path / "lib").symlink_to("shared")
    write(tmp_path, *wanted, ".git/HEAD", ".env", ".godot/.gdignore", ".godot/export_credentials.cfg")
    write(tmp_path, ".godot/editor/x", "agents/runs/.gdignore", "agents/runs/1/run.json", "night.log")
    write(tmp_path, "agents/models/m.zip", "agents/models/m.meta.json", "env/pyvenv.cfg", "env/lib/x.py")
    (tmp_path / "art/loop").symlink_to(tmp_path)
    (tmp_path / "art/broken").symlink_to("nowhere")
    assert set(packed(tmp_path).files) == wanted | {"lib/talk.json", "lib/talk.meta.json"}


def test_a_node_is_sent_only_what_it_lacks_and_sees_no_later_edit(tmp_path, monkeypatch):
    root, here = write(tmp_path / "game", "a", "b/c"), os.environ["ANNA_CACHE_DIR"]
    (root / "a").chmod(0o755)

    def on_node(function, *arguments):
        with monkeypatch.context() as node:
            node.setenv("ANNA_CACHE_DIR", str(tmp_path / "node"))
            return function(*arguments)

    def send(files):
        sent = list(shipment.batches(on_node(shipment.lacking, files)))
        for batch in sent:
            on_node(shipment.store, batch)
        return sorted(each for batch in sent for each in batch.values()), on_node(shipment.unpack, files)

    first = packed(root)
    (root / "b/c").write_text("edited")
    sent, copy = send(first)
    assert sent == [b"a", b"b/c"] and (copy / "b/c").read_text() == "b/c"
    assert os.access(copy / "a", os.X_OK) and not copy.is_relative_to(here)
    assert send(first) == ([], copy)
    sent, other = send(packed(root))
    assert sent == [b"edited"] and other != copy


def test_the_cache_forgets_only_what_has_long_been_unused(tmp_path):
    old, kept = packed(write(tmp_path / "old", "x")), packed(write(tmp_path / "kept", "y"))
    copy = shipment.unpack(old)
    for path in shipment.shelf("").glob("*/*"):
        os.utime(path, (0, 0))
    packed(tmp_path / "kept")
    assert shipment.lacking(old) and not copy.exists() and not shipment.lacking(kept)


def test_an_export_goes_without_the_rest_of_its_folder(tmp_path):
    write(tmp_path, "game.x86_64", "libsteam.so", "data_game/game.dll", "taxes.pdf")
    (tmp_path / "game.x86_64").chmod(0o755)
    (tmp_path / "game.pck").write_bytes(struct.pack("<4sIII", b"GDPC", 2, 4, 0))
    names = {file.name for file in read_export(tmp_path / "game.x86_64").files}
    assert names == {"game.x86_64", "game.pck", "libsteam.so", "game.dll"}


def test_a_trial_takes_the_files_that_it_names_and_finds_them_there(tmp_path, monkeypatch):
    write(tmp_path, "game/project.godot", "game/a.tscn", "game/art/b.png", "models/start.zip", "private.txt")
    write(tmp_path, "tools/plug.py", "tools/helper.py", "tools/notes.txt", "bin/godot")
    monkeypatch.chdir(tmp_path / "game/art")
    settings = {"scene": f"{tmp_path}/game/a.tscn", "algo": "ppo", "godot_bin": f"{tmp_path}/bin/godot"}
    settings["rival.program"] = "/bin/sh"
    varied = {"opponent": f"{tmp_path}/models/start"}
    job = TrialJob(name="t", settings=settings, varied=varied, plugins=[f"{tmp_path}/tools/plug.py"])
    files = shipment.pack(*trial_files.with_companions(trial_files.named_files(job), job.plugins))
    assert set(files.files) == {
        *("game/project.godot", "game/a.tscn", "game/art/b.png"),
        *("models/start.zip", "tools/plug.py", "tools/helper.py"),
    }
    there, cwd = trial_files.moved(job, files, Path("/copy"))
    assert there.settings == settings | {"scene": copied("game/a.tscn")} and cwd == Path("/copy/game/art")
    assert there.varied == {"opponent": copied("models/start.zip")}
    assert there.plugins == [copied("tools/plug.py")]
    if ON_WINDOWS:  # where any file may be run
        (tmp_path / "bin/godot").unlink()
    assert "godot_bin" not in trial_files.with_local_programs(there).settings  # it is no program here
    monkeypatch.setenv("GODOT_BIN", "/its/own")
    assert trial_files.with_local_programs(there).settings["godot_bin"] == "/its/own"


def test_a_trial_takes_only_folders_of_the_users_own(tmp_path):
    write(tmp_path, "labels/1.npz", "other/2.npz")
    job = TrialJob(name="t", settings={"labels": f"{tmp_path}/labels", "node": str(tmp_path.parent), "x": ""})
    files = shipment.pack(*trial_files.with_companions(trial_files.named_files(job), job.plugins))
    assert set(files.files) == {"labels/1.npz"}
    assert trial_files.moved(job, files, Path("/copy"))[0].settings == job.settings | {
        "labels": copied("labels")
    }


def test_a_model_that_comes_back_names_the_users_level(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as model:
        model.writestr("anna.json", json.dumps({"scene": "/copy/a.tscn"}))
        model.writestr("policy.pth", b"/copy")
    trial_files.rewrite_paths(tmp_path, lambda text: text.replace("/copy", '/my "game"'))
    with zipfile.ZipFile(tmp_path / "model.zip") as model:
        assert json.loads(model.read("anna.json")) == {"scene": '/my "game"/a.tscn'}
        assert model.read("policy.pth") == b"/copy"


def test_a_lost_episode_is_truncated_where_it_stood():
    step = _cut_short(Step.first(np.ones((2, 1)), 2), Step.first(np.zeros((2, 1)), 2))
    assert step.truncated.all() and not step.terminated.any() and not step.reward.any()
    assert step.final_obs.all() and not step.obs.any()


def test_nodes_are_loaded_in_proportion_to_their_cores():
    nodes = [Node("a", "a", 1, 2), Node("b", "b", 1, 6)]
    load = dict.fromkeys(nodes, 0)
    for _ in range(8):
        load[least_busy(nodes, load)] += 1
    assert list(load.values()) == [2, 6]


@pytest.mark.parametrize("address", ["local", "ray://head:10001", "head", "head:0", "head:99999", " "])
def test_nothing_that_might_start_a_cluster_is_an_address(address):
    with pytest.raises(InputError, match="is not the address"):
        _check_address(address)


def test_without_ray_the_extra_is_named_and_nothing_is_written(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    assert ".[ray]" in cli("train --scene arena --ray auto", code=2).err
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0" and not Path("agents").exists()


def test_a_scene_that_cannot_leave_says_so_and_trains_here(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    said = cli("train --scene gym:CartPole-v1 --timesteps 64 --cpu-threads 1 --ray auto").err
    assert said.count("plays on this machine") == 1


def test_a_games_worker_needs_no_torch():
    modules = "anna.cluster.hosting, anna.training.adapters.scenes, anna.plugins.godot.pilot.scene"
    modules += ", anna.sweeps.trials.on_ray"
    script = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
