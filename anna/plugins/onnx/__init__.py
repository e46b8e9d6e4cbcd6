"""Exporting to ONNX."""

import anna


@anna.hookimpl
def anna_exporters() -> list[anna.ExporterSpec]:
    return [
        anna.ExporterSpec(
            name="onnx",
            factory="anna.plugins.onnx.exporter:export",
            summary="A network for any ONNX runtime, or for Godot RL Agents' plugin.",
            layouts=("plain", "godot-rl"),
            always_greedy=True,
        )
    ]
