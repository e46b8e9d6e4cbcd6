"""Exports: whether they act as the model does, succeed as often, and what a decision costs."""

from typing import Any

from benchmarks.character import make_game
from benchmarks.measure import ENGINES, Bench
from benchmarks.own_agents import make_example

_NOISE = 0.03  # between two evaluations of 200 episodes that sample their actions


def export(bench: Bench) -> None:
    """A default pilot of pillars in each engine, through the shipped node. Then the same in ONNX."""
    model = bench.anna("train --from-scratch --scene pillars --no-verify")["model"]
    for version in ENGINES:
        bench.note(f"gdscript, Godot {version}", **_shipped(bench, model, version))
    (check,) = bench.anna("export --format onnx --out pilot.onnx --engine twin --model", model)["checks"]
    bench.note(
        "onnx",
        met=check["same"] + check["ties"] == 1000,
        same_actions=check["same"],
        ties=check["ties"],
        milliseconds=1000 * check["seconds_per_decision"],
    )


def export_agents(bench: Bench) -> None:
    """Each example trains once, in Godot 3, and its brain plays in both generations."""
    for name in ("racer", "balance"):
        games = {version: make_example(bench, name, version) for version in ENGINES}
        model = games["3.6"].anna("train --from-scratch --godot-bin", ENGINES["3.6"])["model"]
        for version, game in games.items():
            figures = _shipped(game, model, version, "--scene", f"{name}.tscn")
            bench.note(f"{name}'s brain, Godot {version}", **figures)


def export_character(bench: Bench) -> None:
    """A controller that reads Input, on pillars, through its navigator."""
    for version, godot in ENGINES.items():
        game = Bench(make_game(bench.folder / f"character-{version}", int(version[0]), "pillars"))
        game.anna("init --character third_person.tscn")
        model = game.anna("train --from-scratch --scene level.tscn --timesteps 10k --godot-bin", godot)[
            "model"
        ]
        bench.note(f"a character's navigator, Godot {version}", **_shipped(game, model, version))


def _shipped(game: Bench, model: str, version: str, *flags: str) -> dict[str, Any]:
    godot, layout = ENGINES[version], f"godot{version[0]}"
    line = f"export --format gdscript --layout {layout} --out {layout} --model"
    (check,) = game.anna(line, model, "--godot-bin", godot, *flags)["checks"]
    milliseconds = 1000 * check["seconds_per_decision"]
    own, shipped = game.success(model, godot, *flags), game.success(layout, godot, *flags)
    return {
        "met": check["same"] + check["ties"] == 1000 and milliseconds < 0.5 and shipped >= own - _NOISE,
        "same_actions": check["same"],
        "ties": check["ties"],
        "milliseconds": milliseconds,
        "model_success": own,
        "shipped_success": shipped,
    }
