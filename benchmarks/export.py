"""Exports: whether they act as the model does, succeed as often, and what a decision costs."""

from benchmarks.measure import ENGINES, Bench

_NOISE = 0.03  # between two evaluations of 200 episodes that sample their actions


def export(bench: Bench) -> None:
    """A default pilot of pillars in each engine, through the shipped node. Then the same in ONNX."""
    model = bench.anna("train --scene pillars --no-verify")["model"]
    for version, godot in ENGINES.items():
        layout = f"godot{version[0]}"
        line = f"export --format gdscript --layout {layout} --out {layout} --model"
        (check,) = bench.anna(line, model, "--godot-bin", godot)["checks"]
        milliseconds = 1000 * check["seconds_per_decision"]
        own, shipped = bench.success(model, godot), bench.success(layout, godot)
        bench.note(
            f"gdscript, Godot {version}",
            met=check["same"] + check["ties"] == 1000 and milliseconds < 0.5 and shipped >= own - _NOISE,
            same_actions=check["same"],
            ties=check["ties"],
            milliseconds=milliseconds,
            model_success=own,
            shipped_success=shipped,
        )
    (check,) = bench.anna("export --format onnx --out pilot.onnx --engine twin --model", model)["checks"]
    bench.note(
        "onnx",
        met=check["same"] + check["ties"] == 1000,
        same_actions=check["same"],
        ties=check["ties"],
        milliseconds=1000 * check["seconds_per_decision"],
    )
