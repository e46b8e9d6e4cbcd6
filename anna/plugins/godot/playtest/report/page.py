"""Puts the page together. It is one file, which loads nothing else."""

import base64
import hashlib
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from anna.nav.level import Level
from anna.plugins.godot.playtest import wording
from anna.plugins.godot.playtest.folder import REPORT_MARK
from anna.plugins.godot.playtest.report import marks
from anna.plugins.godot.playtest.report.entries import Entry, finding_entries, objective_entries, tour_entry
from anna.plugins.godot.playtest.report.frame import Frame
from anna.plugins.godot.playtest.report.ground import Traces, ground
from anna.plugins.godot.playtest.report.lines import is_edge
from anna.plugins.godot.playtest.report.marks import Marker
from anna.plugins.godot.playtest.result import PlaytestResult

_FOLDER = Path(__file__).parent


def render(result: PlaytestResult, level: Level | None) -> str:
    """With no `level`, the map is that of the pilot's, or else has no geometry."""
    level = level or (result.found.rules.level if result.found else None)
    findings, tour, traces = finding_entries(result), tour_entry(result), Traces.of(result)
    kinds = objective_entries(result, findings)
    objectives = [each for own in kinds.values() for each in own]
    entries = [*findings, *objectives, *filter(None, [tour])]

    places = [p for each in entries for p in (each.position, each.closest_at, each.astray) if p is not None]
    marked = np.array(places).reshape(-1, 3)
    covers = [each.cover for each in result.findings if not is_edge(each)]  # a rim may run far beyond play
    frame = Frame.around(result.view, np.vstack((traces.starts, traces.stood)), np.vstack((marked, *covers)))
    for each in entries:
        if each.position is not None and not frame.holds(each.position):
            each.facts["Place"] += ", which is off the map"
    markers = marks.placed(frame, _markers(result, frame, traces, objectives, findings))
    start = traces.starts[0] if len(traces.starts) else np.zeros(3)

    script = (_FOLDER / "page.js").read_text(encoding="utf-8")
    templates = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").render(
        mark=REPORT_MARK,
        result=result,
        headline=wording.headline(result),
        effort=wording.effort(result),
        remarks=wording.remarks(result),
        findings=findings,
        kinds=kinds,
        tour=tour,
        frame=frame,
        has_geometry=level is not None,
        ground=ground(result, level, frame, traces, marked[frame.holds(marked)]),
        extents=[(each, *marks.extent(frame, each, traces.cell)) for each in findings],
        markers=markers,
        usual=marks.SCALES.index(marks.USUAL_SCALE),
        data={"scales": marks.SCALES, "courses": marks.courses(frame, entries, start)},
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _markers(
    result: PlaytestResult, frame: Frame, traces: Traces, objectives: list[Entry], findings: list[Entry]
) -> list[Marker]:
    """Those that should stay where they belong come first."""
    hazards = result.by_player.hazards if result.by_player else {}
    reached = [each for each in objectives if each.tone == "good"]
    missed = [each for each in objectives if each.tone != "good"]

    def of(symbol: str, entries: list[Entry], label: str) -> list[Marker]:
        return [
            Marker(symbol, each.position, label.format(**vars(each)).strip(), each)
            for each in entries
            if each.position is not None
        ]

    return [
        *(Marker("start", point, "The start") for point in traces.starts),
        *of("missed", missed, "{title}, not reached"),
        *of("reached", reached, "{title}, reached"),
        *(Marker("hazard", at, f"{name}, a hazard") for name, at in hazards.items() if frame.holds(at)),
        *of("finding", findings, "Finding {number}: {title} {subject}"),
    ]
