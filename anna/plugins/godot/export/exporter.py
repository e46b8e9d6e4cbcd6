"""Implements `anna export --format gdscript`: builds the scripts, and checks them in Godot."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from anna import Exported, ExportJob, ExportTrial, InputError, MisfitError, Observation
from anna.godot.engines import Engine, NoEngineError
from anna.godot.project import Project, find_project
from anna.godot.scene_kind import ExportNode
from anna.nav.episodes.layout import ROUTE_2D, layout_of
from anna.plugins.godot.export.engine_policy import engine_of, engine_policy
from anna.plugins.godot.export.folder import LAYOUTS, RECORD, folder_of, is_marked, marked, record
from anna.plugins.godot.export.model_script import PackedModel
from anna.plugins.godot.export.nodes import (
    GUESSED_ADAPTER,
    MAP,
    POLICY_ALONE,
    POLICY_SCRIPTS,
    ROUTE_SCRIPTS,
    sources_of,
)
from anna.plugins.godot.export.whole import whole_script
from anna.plugins.godot.kinds import KINDS, kind_of_model
from anna.toolkit import ScratchFolder
from anna.toolkit.spaces import file_name_of

log = logging.getLogger(__name__)

_MOST_NUMBERS = 5_000_000  # a script of 27 MB
_MOST_PRODUCTS = 25_000_000  # multiplications per decision; the default CNN needs 9 million
_FRAME_SECONDS = 1 / 60


def export(job: ExportJob) -> Exported:
    node, project = _node_of(job), find_project(folder_of(job.out))
    model_script = _model_script(job, node)
    majors = _generations(job, project)
    scripts = {major: _scripts(job, node, model_script, major, project) for major in majors}

    engines, missing = {}, []
    for major in majors:
        try:
            engines[major] = engine_of(major, job.run.godot_bin)
        except NoEngineError:
            missing.append(major)
    return replace(
        _placed(job, node, scripts, project),
        try_out=partial(_try_out, job, node, {engine: scripts[major] for major, engine in engines.items()})
        if engines
        else None,
        unchecked=f"No Godot {' or '.join(map(str, missing))} was found. Name it with --godot-bin."
        if missing
        else "",
    )


def export_whole(job: ExportJob) -> Exported:
    """For a model of several policies, each of which has its own folder: the one node that plays them all."""
    node, project = _node_of(job), find_project(folder_of(job.out))
    source = whole_script(node, list(job.manifest["policies"]))
    majors = _generations(job, project)
    scripts = {major: {node.entry: marked(source, major, project)} for major in majors}
    return _placed(job, node, scripts, project)


def _node_of(job: ExportJob) -> ExportNode:
    kind = kind_of_model(job.manifest, job.extensions)
    node = kind.node if kind and kind.node else POLICY_ALONE
    return node.in_2d if node.in_2d and layout_of(job.manifest["about"]) == ROUTE_2D else node


def _placed(
    job: ExportJob, node: ExportNode, scripts: Mapping[int, Mapping[str, bytes]], project: Project | None
) -> Exported:
    """Give the scripts of each Godot generation their paths, and say how to use them."""
    folder, own, newest = folder_of(job.out), file_name_of(job.policy) if job.policy else "", max(scripts)
    places = {major: (folder / LAYOUTS[major] if len(scripts) > 1 else folder) / own for major in scripts}
    files = {places[major] / name: text for major in scripts for name, text in scripts[major].items()}
    files |= {place / RECORD: record(job.manifest, major) for major, place in places.items()}
    entry = places[newest] / node.entry
    if job.out != folder and not job.policy:
        inner, entry = entry.relative_to(folder.parent).as_posix(), job.out
        files[entry] = marked(f"extends {json.dumps(inner, ensure_ascii=False)}\n", newest, project)

    names = {"model.gd", GUESSED_ADAPTER, MAP, RECORD, *POLICY_SCRIPTS, *node.scripts}
    names |= {script.name for script in ROUTE_SCRIPTS.glob("*.gd")}
    nodes = [either for each in KINDS if each.node for either in (each.node, each.node.in_2d) if either]
    names |= {name for each in nodes for name in each.scripts}
    usage = node.usage.format(project.res_path(entry) if project else node.entry)
    return Exported(
        files=files,
        is_earlier=is_marked,
        obsolete=[folder / inner / own / name for inner in ("", *LAYOUTS.values()) for name in sorted(names)],
        usage=usage if project else f"copy {' or '.join(map(str, places.values()))} into the game, {usage}",
    )


def _generations(job: ExportJob, project: Project | None) -> list[int]:
    """The major Godot versions to export for: the project's, else the one --layout names, else both."""
    chosen = [major for major, name in LAYOUTS.items() if job.layout in (None, name)]
    if project and project.major not in chosen:
        raise InputError(
            f"{job.out} is in a Godot {project.major} project, which cannot run the layout {job.layout}.",
            "Leave out --layout, or export to a folder outside the project.",
        )
    return [project.major] if project else chosen


def _model_script(job: ExportJob, node: ExportNode) -> str:
    packed = PackedModel(job.feed_forward(with_memory=True), job.observation_space, job.action_space)
    if packed.numbers > _MOST_NUMBERS or packed.products > _MOST_PRODUCTS:
        raise MisfitError(
            f"The {job.manifest['algo']} policy in {job.model} is too large for a script: it holds "
            f"{packed.numbers:,} numbers, and a decision takes the time of {packed.products:,} products.",
            "Export it as onnx, or train a smaller one.",
        )
    trained = {
        "ACTION_REPEAT": job.manifest["action_repeat"],
        "TICK_RATE": job.manifest["tick_rate"],
        "SAMPLE": job.manifest["sample_actions"],
        **({"ACTION_OFFSET": job.action_offset} if job.action_offset else {}),
    }
    return packed.script({**trained, **node.constants(job)})


def _scripts(
    job: ExportJob, node: ExportNode, model_script: str, major: int, project: Project | None
) -> dict[str, bytes]:
    sources = {**sources_of(node, major), **node.generated(job, major), "model.gd": model_script}
    return {name: marked(text, major, project) for name, text in sources.items()}


def _try_out(
    job: ExportJob, node: ExportNode, scripts: Mapping[Engine, Mapping[str, bytes]], obs: Observation
) -> list[ExportTrial]:
    checks = []
    for engine, files in scripts.items():
        with ScratchFolder("export") as scratch:
            for name, text in files.items():
                (scratch / name).write_bytes(text)
            spaces = job.observation_space, job.action_space
            with engine_policy(engine, scratch / node.entry, *spaces, outputs=True) as policy:
                answers = policy.ask(obs)
        target = f"Godot {'.'.join(map(str, engine.numbers))}"
        seconds = float(np.median(answers.seconds))  # the median ignores pauses caused by other programs
        if seconds > _FRAME_SECONDS:
            log.warning("In %s a decision takes longer than a frame: call act() from a thread.", target)
        checks.append(
            ExportTrial(
                target=target, actions=answers.actions, outputs=answers.outputs, seconds_per_decision=seconds
            )
        )
    return checks
