"""Makes a playtest's overlay from the same entries and traces as its page."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from anna.nav.levels.view import View
from anna.plugins.godot.playtest import wording
from anna.plugins.godot.playtest.gate.record import acceptance_of
from anna.plugins.godot.playtest.overlay import Item, Overlay, Points
from anna.plugins.godot.playtest.report.entries import Entry, finding_entries, objective_entries, tour_entry
from anna.plugins.godot.playtest.report.ground import Traces
from anna.plugins.godot.playtest.report.lines import route_lines
from anna.plugins.godot.playtest.result import PlaytestResult

_MOST_CELLS = 20_000
_MOST_POINTS = 1_000  # of a cover, or of the deaths


def overlay_of(result: PlaytestResult, scene: str, digest: str) -> Overlay:
    view, traces, findings = result.view, Traces.of(result), finding_entries(result)
    start = traces.starts[0] if len(traces.starts) else np.zeros(3)
    items = [_item(each, result, start) for each in (*findings, tour_entry(result)) if each]
    unreached = []
    for kind, entries in objective_entries(result, findings).items():
        missed = [each.position for each in entries if each.tone != "good" and each.position is not None]
        group = f"{kind}: {len(entries) - len(missed)} of {len(entries)}"
        items += [
            _item(replace(each, title="", subject=each.title), result, start, group) for each in entries
        ]
        unreached += missed

    cell, floor = _floor(result)
    one_a_metre = np.unique(np.floor(traces.deaths), axis=0, return_index=True)[1]
    headline, tone = wording.headline(result)
    tapes = result.by_player.proofs if result.by_player else []
    return Overlay(
        scene=scene,
        digest=digest,
        view=view.name,
        pixels=view.pixels,
        headline=headline,
        tone=tone,
        remarks=[wording.effort(result), *wording.remarks(result)],
        items=items,
        cell=cell * view.pixels,
        floor=_shown(view, floor),
        stood=_shown(view, traces.stood if result.by_player else traces.stood[:0], _MOST_CELLS),
        routes=[_shown(view, line) for tape in tapes for line in route_lines(tape, start)],
        deaths=_shown(view, traces.deaths[one_a_metre], _MOST_POINTS),
        unreached=_shown(view, np.array(unreached)),
    )


def _item(entry: Entry, result: PlaytestResult, start: np.ndarray, group: str = "") -> Item:
    view, finding = result.view, entry.finding
    nodes = entry.nodes if finding and finding.kind == "script_error" else (entry.subject, *entry.nodes)
    facts = [f"{name}: {text}" for name, text in entry.facts.items() if text and name != "Baseline"]
    place = [] if entry.position is None else _shown(view, entry.position)
    return Item(
        group=group,
        number=entry.number,
        title=": ".join(filter(None, (entry.title, entry.subject.rpartition("/")[2]))),
        tone=entry.tone,
        lines=[*filter(None, (entry.subject, entry.detail)), *facts],
        node=next(filter(None, nodes), ""),
        position=next(iter(place), None),
        cover=_shown(view, finding.cover, _MOST_POINTS) if finding else [],
        route=[_shown(view, line) for line in route_lines(entry.tape, start)] if entry.tape else [],
        tape=Path(entry.tape_file).relative_to(result.folder).as_posix() if entry.tape_file else "",
        acceptance=acceptance_of(finding, view) if finding else None,
    )


def _floor(result: PlaytestResult) -> tuple[float, np.ndarray]:
    """The width of a cell, and the cells that have a path to them. A large level gets coarser cells."""
    if not result.found:
        return 1.0, np.zeros((0, 3))
    reach = result.found.reach
    points, cell = reach.grid.points[np.flatnonzero(reach.reached)], reach.grid.cell
    step = max(1, math.ceil(math.sqrt(len(points) / _MOST_CELLS)))
    columns = np.rint((points - points[:1])[:, ::2] / cell)
    return cell * step, points[(columns % step == 0).all(axis=1)]


def _shown(view: View, points: np.ndarray, most: int | None = None) -> Points:
    points = np.asarray(points, float).reshape(-1, 3)
    points = points[np.isfinite(points).all(axis=1)]
    shown: Points = view.shown(points[:: 1 + len(points) // most if most else 1]).round(2).tolist()
    return shown
