"""`anna export --format onnx`, which writes a policy as an ONNX file and checks it with onnxruntime."""

from __future__ import annotations

import json
import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from anna import Exported, ExportJob, ExportTrial, InputError, Observation, RunError
from anna.toolkit.spaces import TRIAL_EPISODE, file_name_of

if TYPE_CHECKING:
    from anna.plugins.onnx.plain import PlainLayout

VERSION = 1

_INSTALL = 'Run `pip install ".[onnx]"` in a clone of anna.'
_CARRIED = ("algo", "observation_space", "action_space", "action_repeat", "tick_rate", "sample_actions")
_ROWS_AT_ONCE = 8  # a small batch, since Wolpertinger's nearest-action search takes much memory
_TIMED = 20


def export(job: ExportJob) -> Exported:
    if not find_spec("onnx"):
        raise InputError("The format onnx needs the package onnx.", _INSTALL)
    from anna.plugins.onnx.godot_rl import GodotRLLayout
    from anna.plugins.onnx.plain import PlainLayout

    layout = (GodotRLLayout if job.layout == "godot-rl" else PlainLayout)(job)
    about = {"version": VERSION, "layout": job.layout or "plain"} | {
        key: job.manifest[key] for key in _CARRIED
    }
    content = layout.graph.to_bytes({"anna": json.dumps(about | {"action_offset": job.action_offset})})
    runs = find_spec("onnxruntime")
    is_folder = job.out.is_dir() or not (job.out.suffix or job.out.exists())
    path = job.out / f"{job.model.stem}.onnx" if is_folder else job.out
    if job.policy:
        path = path.with_stem(f"{path.stem}_{file_name_of(job.policy)}")
    return Exported(
        files={path: content},
        is_earlier=_is_ours,
        try_out=partial(_try_out, layout, content) if runs else None,
        unchecked="" if runs else f"onnxruntime is not installed. {_INSTALL}",
        usage=layout.usage,
    )


def _is_ours(path: Path) -> bool:
    from anna.plugins.onnx.graph import PRODUCER

    with path.open("rb") as file:  # the producer's name is the second field, after a version of two bytes
        return file.read(64)[2:].startswith(bytes([0x12, len(PRODUCER)]) + PRODUCER.encode())


def _try_out(layout: PlainLayout, content: bytes, obs: Observation) -> list[ExportTrial]:
    import onnxruntime

    from anna.plugins.onnx.plain import STATE

    target = f"onnxruntime {onnxruntime.__version__}"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise RunError(
            f"{target} cannot load the export.", "Nothing was written.", output=str(error)
        ) from error
    inputs = {name: np.asarray(each, np.float32) for name, each in layout.inputs(obs).items()}

    memory = layout.network.memory
    blank = {STATE: np.zeros((1, memory.size), np.float32)} if memory else {}
    state = dict(blank)

    def run(start: int, count: int) -> list[np.ndarray]:
        state.update(blank if start % TRIAL_EPISODE == 0 else {})
        results = session.run(
            None, {name: each[start : start + count] for name, each in inputs.items()} | state
        )
        if memory:
            state[STATE] = results.pop()
        return results

    rows, at_once = len(next(iter(inputs.values()))), 1 if memory else _ROWS_AT_ONCE
    batches = [run(start, at_once) for start in range(0, rows, at_once)]
    began = time.process_time()
    for _ in range(_TIMED):
        run(0, 1)
    seconds = (time.process_time() - began) / _TIMED
    check = layout.check(target, inputs, [np.concatenate(each) for each in zip(*batches, strict=True)])
    return [replace(check, seconds_per_decision=seconds)]
