"""Adds findings to a baseline. A level that is new to the baseline brings the playtest's tapes along."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from anna import InputError
from anna.godot.project import find_project
from anna.plugins.godot.output_files import check_output_file
from anna.plugins.godot.playtest.folder import PROPOSAL_FILE
from anna.plugins.godot.playtest.gate.baseline import FILE_NAME, Baseline, way_to
from anna.plugins.godot.playtest.gate.record import in_order
from anna.plugins.godot.playtest.overlay import Item, Overlay


def accept_findings(folder: Path, numbers: Sequence[int], path: Path | None) -> tuple[Path, list[Item]]:
    """Return the baseline's path, and the findings that `numbers` name."""
    overlay = Overlay.load(folder)
    items = [_finding(overlay, number) for number in dict.fromkeys(numbers)]
    proposal = Baseline.load_if_any(folder / PROPOSAL_FILE)
    if overlay.scene not in proposal.levels:
        raise InputError(f"{folder} lacks this playtest's {PROPOSAL_FILE}.", "Run `anna playtest` again.")
    project = find_project(folder.resolve() / proposal.project) if "://" in overlay.scene else None
    path = path or (project.root if project else Path()) / FILE_NAME
    old = Baseline.load_if_any(path)
    check_output_file(path, "--baseline")
    record = old.levels.get(overlay.scene) or replace(proposal.levels[overlay.scene], accepted=())
    added = [each.acceptance for each in items if each.acceptance and not overlay.is_accepted(each, record)]
    record = replace(record, accepted=in_order([*record.accepted, *added]))
    way = way_to(project, path) if project else old.project
    Baseline({**old.levels, overlay.scene: record}, way).save(path)
    return path, items


def _finding(overlay: Overlay, number: int) -> Item:
    findings = {each.number: each for each in overlay.items if each.number}
    if number not in findings:
        known = f"Its findings are numbered from 1 to {len(findings)}." if findings else "It has none."
        raise InputError(f"The playtest has no finding {number}.", known)
    if not findings[number].acceptance:
        raise InputError(f"Finding {number} fails no playtest, so there is nothing to accept.")
    return findings[number]
