"""Writes a playtest's files: its tapes, its heat maps, its report, findings.json and the editor's files."""

import os
import re
from dataclasses import replace
from pathlib import Path

from anna import atomic_write
from anna.godot.baking.bake import cached_bake
from anna.godot.project import Project
from anna.godot.tapes.tape import SUFFIX, Tape
from anna.nav.level import Level
from anna.nav.levels.outlines import rescaled
from anna.plugins.godot.playtest.folder import FINDINGS_FILE, PROPOSAL_FILE, TAPES, heat_maps_in, tapes_in
from anna.plugins.godot.playtest.gate.baseline import Baseline, record_of, way_to
from anna.plugins.godot.playtest.report.for_editor import overlay_of
from anna.plugins.godot.playtest.report.page import render
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.toolkit import discard, write_json

_LONGEST_NAME = 80


def save(result: PlaytestResult, project: Project | None, level: Level | None) -> PlaytestResult:
    """Return the result with its files named. Those of an earlier playtest go."""
    folder, heat_maps = result.folder, []
    if result.found:
        from anna.plugins.godot.playtest.heat_maps import draw_floors  # matplotlib is slow to import

        heat_maps = draw_floors(result.title, replace(result.found, findings=result.findings), folder)
    tapes = _save_tapes(result, project) if project else []
    for stale in {*heat_maps_in(folder), *tapes_in(folder)} - {*heat_maps, *tapes}:
        discard(stale)
    result = replace(result, heat_maps=heat_maps)
    write_json(folder / FINDINGS_FILE, result.to_json())
    page = render(result, level or _baked_before(result, project))
    with atomic_write(result.report) as file:
        file.write(page.encode(errors="replace"))
    return result


def save_for_editor(result: PlaytestResult, project: Project | None, key: str, digest: str) -> None:
    """Write what the dock shows, and the baseline from which `anna accept` takes the level's tapes."""
    overlay_of(result, key, digest).save(result.folder)
    path = result.folder / PROPOSAL_FILE
    Baseline({key: record_of(result)}, way_to(project, path) if project else "").save(path)


def _baked_before(result: PlaytestResult, project: Project | None) -> Level | None:
    """A check against a baseline bakes nothing, but the cache may have the level as it is now."""
    if result.found or not project or not result.by_player or not result.by_player.proofs:
        return None
    tape, view = result.by_player.proofs[0], result.view
    for asked in ("2d", view.name) if view.is_2d else ("3d",):
        if (level := cached_bake(project, tape.scene, tape.ignore, asked)) and level.view.name == view.name:
            return rescaled(level, view.pixels)
    return None


def _save_tapes(result: PlaytestResult, project: Project) -> list[Path]:
    folder, outcome = result.folder / TAPES, result.by_player
    paths: dict[str, Path] = {}
    if not outcome:
        return []

    def saved(tape: Tape | None, label: str) -> Path | None:
        if not tape:
            return None
        stem = base = re.sub(r"\W+", "-", label).strip("-")[-_LONGEST_NAME:].lower() or "tape"
        while stem in paths:
            stem = f"{base}-{len(paths)}" if stem == base else f"{stem}-2"
        path = paths[stem] = folder / f"{stem}{SUFFIX}"
        root, start = project.root.resolve(), folder.resolve()
        home = (Path(os.path.relpath(root, start)) if root.drive == start.drive else root).as_posix()
        tape.model_copy(update={"project": home}).save(path)
        return path

    outcome.tour_file = saved(outcome.tour, "tour")
    for objective in outcome.objectives:
        objective.tape_file = saved(objective.tape, objective.name)
    for number, finding in enumerate(result.findings, 1):
        finding.tape_file = saved(finding.tape, f"finding {number} {finding.kind}")
    return list(paths.values())
