"""A game's own character: controllers that know nothing of anna, trained and judged in Godot."""

import shutil
from pathlib import Path

from anna.plugins.godot.pilot.source import LEVELS
from benchmarks.measure import ENGINES, Bench

GAMES = Path(__file__).parent / "characters"

# What a user changes to train many bodies at once: in the controller, and in its adapter.
_BY_FIELDS = {
    "third_person.gd": {
        'Input.get_vector("move_left", "move_right", "move_forward", "move_back")': "stick",
        'Input.is_action_pressed("sprint")': "sprints",
        'Input.is_action_just_pressed("jump")': "jumps",
        'Input.is_action_just_released("jump")': "false",
        "func _ready": "var stick := Vector2()\nvar sprints = false\nvar jumps = false\n\n\nfunc _ready",
    },
    "third_person_anna.gd": {
        "MANY_BODIES = false": "MANY_BODIES = true",
        'controls.press_axis("move_left", "move_right", stick.x)': "body.stick = stick",
        'controls.press_axis("move_forward", "move_back", stick.y)': "",
        'controls.press("sprint", controls.sprint)': "body.sprints = controls.sprint",
        'controls.press("jump", controls.jump)': "body.jumps = controls.jump",
    },
}


def make_game(folder: Path, major: int, level: str) -> Path:
    """A project with the controllers and a bundled level, as `level.tscn`."""
    shutil.copytree(GAMES / f"godot{major}", folder)
    shutil.copy(LEVELS / f"{level}.tscn", folder / "level.tscn")
    return folder


def drive_by_fields(game: Path) -> None:
    for name, edits in _BY_FIELDS.items():
        text = (game / name).read_text()
        for old, new in edits.items():
            text = text.replace(old, new)
        (game / name).write_text(text)


def character(bench: Bench) -> None:
    """Default settings and the adapter as `anna init` wrote it. The time is the whole command's."""
    for version, name, level in (
        ("4", "third_person", "maze"),
        ("3.6", "third_person", "pillars"),
        ("4", "basic", "pillars"),
    ):
        game = _adapted_game(bench, version, name, level)
        run = game.anna(
            f"train --from-scratch --scene level.tscn --character {name}.tscn --godot-bin", ENGINES[version]
        )
        success = game.success(run["model"], ENGINES[version])
        figures = {"seconds": run.seconds, "steps_per_second": run["steps_per_second"], "success": success}
        bench.note(f"{name} on {level}, Godot {version}", **figures, megabytes=run.megabytes)


def character_speed(bench: Bench) -> None:
    """Training on the real body with no warm-up, against one game with one body."""
    game = _adapted_game(bench, "4", "third_person", "arena")

    def speed(more: str) -> float:
        flags = f"--scene level.tscn --character third_person.tscn --engine godot {more}"
        train = f"train --from-scratch {flags} --godot-bin"
        return game.anna(train, ENGINES["4"])["steps_per_second"]

    speeds = {"one game": speed("--timesteps 8k --num-envs 1"), "by Input": speed("--timesteps 30k")}
    drive_by_fields(game.folder)
    speeds["by fields"] = speed("--timesteps 60k")
    for form, each in speeds.items():
        bench.note(form, steps_per_second=each, ratio=each / speeds["one game"])


def _adapted_game(bench: Bench, version: str, name: str, level: str) -> Bench:
    game = Bench(make_game(bench.folder / f"{name}-{level}-{version}", int(version[0]), level))
    game.anna(f"init --character {name}.tscn")
    return game
