"""A small game with the traits of real ones, through the command line and with no edit."""

from pathlib import Path

import pytest

from anna.training.models.model_file import read_model
from tests.conftest import engine_path
from tests.godot.levels import Sketch
from tests.godot.players import WALKER, add_area, add_player

RELEASED_MODEL = Path(__file__).parents[2] / "samples/v1/models/ppo.zip"
QUICK = "--cpu-threads 1 --set verify_episodes=24 --set fine_tune_seconds=0 --json"
LIFT = """
    var ticks = 0
    func _physics_process(_delta):
        ticks += 1
        transform.origin.y = 1.8 - 2 * cos(TAU * ticks / 240.0)
"""


@pytest.fixture(autouse=True)
def _lean(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")


def write_game(folder, godot_bin):
    """A yard with a crate, a pad under a coin in the air, and a lift to a high deck."""
    sketch = Sketch(folder, godot_bin)
    add_player(sketch, WALKER, has_floor=False)
    sketch.box("Floor", (16, 1, 16), (0, -0.5, 0))
    sketch.box("Deck", (16, 4, 4), (0, 2, -10))
    sketch.box("Lift", (6, 0.5, 3), (0, -0.2, -6.4), kind="KinematicBody", code=LIFT)
    sketch.box("Crate", (1, 1, 1), (6, 0.5, 6), kind="RigidBody")
    add_area(sketch, "Pad", (-6, 0.3, 6), "body.velocity.y = 15", size=(2, 0.6, 2))
    sketch.node("Coins")
    for name, at in {"Low": (5, 1, 0), "Deck": (0, 5, -10), "Air": (-6, 6.5, 6), "Sky": (0, 30, 0)}.items():
        sketch.box(f"Coins/Coin{name}", (0.5, 0.5, 0.5), at, kind="Area")
    sketch.save()
    return folder / "level.tscn"


def test_it_trains_in_the_twin_passes_in_godot_and_ships(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GODOT_BIN", engine_path("godot4"))
    level = write_game(tmp_path / "game", engine_path("godot4"))
    trained = cli(
        f"train --from-scratch --timesteps 600k --set twin_agents=256 --target coin* {QUICK} --scene", level
    )
    for line in (
        "the pilot is 1.6 m tall and 0.6 m wide, runs at 5 m/s",
        "Moving platforms: Lift.",
        "Jump pads: Pad.",
        "keeps as furniture: Crate.",
        "No start has a path to 1 of the 4 targets: Coins/CoinSky.",
    ):
        assert line in " ".join(trained.err.split())
    assert trained.json["verification"]["verified"], trained.err
    twin, real = (trained.json["verification"][side] for side in ("stand_in", "real"))
    assert (trained.json["engine"], real["engine"]) == ("twin", "godot")
    assert min(twin["success_rate"], real["success_rate"]) >= 0.8  # each coin is a third
    assert real["coverage"]["targets_out_of_reach"] == ["Coins/CoinSky"]
    assert real["coverage"]["reachable_share"] == 1

    cli("export --format gdscript --out", level.parent / "guard", "--model", trained.json["model"])
    shipped = cli("eval --no-baselines --episodes 24 --json --model", level.parent / "guard")
    assert shipped.json["success_rate"] >= 0.8


def test_settings_overrule_the_player_and_a_released_model_keeps_its_own_pilot(cli, tmp_path):
    level = write_game(tmp_path / "game", engine_path("godot3"))
    line = "train --from-scratch --timesteps 2k --no-verify --engine twin --json --scene"

    def about(*more):
        return read_model(Path(cli(line, level, *more).json["model"])).manifest.about

    own = about("--set", "jump_height=0.5", "--model-out", "own.zip")
    assert (own["pilot"]["sprint_speed"], own["pilot"]["jump_height"]) == (5, 0.5)
    assert own["layout"] == {"name": "route", "version": 1}
    assert about("--set", "measure=false")["pilot"]["sprint_speed"] == 9

    cli("train --timesteps 2k --no-verify --scene arena --set gravity=15 --model-out arena.zip")
    moved = about("--init-model", "arena.zip")["pilot"]
    assert (moved["sprint_speed"], moved["gravity"]) == (5, 15)

    released = cli(
        "eval --no-baselines --engine twin --episodes 4 --json --scene", level, "--model", RELEASED_MODEL
    )
    assert "Like the level's player" not in released.err
    assert released.json["coverage"]["reachable_share"] < 0.85  # it rides no lift
