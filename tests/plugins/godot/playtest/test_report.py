"""The playtest's page and heat maps, from made-up results."""

import base64
import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist

from anna.godot.tapes.tape import Step, Stick, Tape
from anna.nav.levels.view import IN_3D, View
from anna.plugins.godot.playtest.examine import examine
from anna.plugins.godot.playtest.findings import KINDS, LevelFinding
from anna.plugins.godot.playtest.folder import own_folder
from anna.plugins.godot.playtest.report.lines import edge_lines, route_lines
from anna.plugins.godot.playtest.report.page import render
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.saving import save
from anna.plugins.godot.playtest.search.outcome import Effort, Objective, Outcome
from anna.toolkit import shell_line
from tests.nav.levels import StraightAtTheGoal, TwinScene, box, floor, level


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.elements.append({"tag": tag, **dict(attrs)})

    def handle_data(self, data):
        self.texts.append(data)

    def of_class(self, name):
        return [each for each in self.elements if name in each.get("class", "").split()]

    @property
    def data(self):
        return json.loads(next(each for each in self.texts if each.startswith('{"scales"')))


def at(x, y=0, z=0):
    return np.array([x, y, z], float)


def tape_along(points, **facts):
    steps = tuple(Step(30, (1, 0), (), tuple(point)) for point in points)
    return Tape(scene="res://level.tscn", tick_rate=60, stick=Stick(), steps=steps, **facts)


def result_of(*findings, objectives=(), view=IN_3D, folder=Path("out")):
    outcome = Outcome(
        view=view,
        player="Player",
        moves=("jump",),
        start=at(0),
        objectives=list(objectives),
        findings=list(findings),
        effort=Effort(),
        proofs=[],
        stood=np.array([at(x, 0, z) for x in range(20) for z in range(10)]),
    )
    facts = {"engine": "godot", "model": Path("pretrained"), "heat_maps": [], "found": None}
    return PlaytestResult(scene="level.tscn", folder=folder, by_player=outcome, **facts)


def backdrop(page):
    url = next(each["href"] for each in page.elements if each["tag"] == "image")
    return np.array(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA"))


def test_names_and_messages_stay_text():
    odd = """</script></title><img src=x onerror="alert('{0}')"> & {{ 1 }}"""
    finding = LevelFinding(kind="script_error", position=at(1), name=odd, detail=odd, nodes=(odd,))
    result = result_of(finding, objectives=[Objective(name=odd, kind=odd, position=at(2))])
    result.by_player.player, result.by_player.hazards = odd, {odd: at(3)}

    page = Page(render(result, None))

    tags = [each["tag"] for each in page.elements]
    assert ("img" in tags, tags.count("script")) == (False, 2)
    assert odd in page.texts
    assert all(each["href"].startswith("#") for each in page.elements if "href" in each)


@pytest.mark.parametrize(("name", "prefix"), [("my game's $HOME/a.tape", ""), ("-x/a.tape", "./")])
def test_the_command_survives_a_shell(name, prefix):
    finding = LevelFinding(kind="trap", position=at(1), tape=tape_along([at(1)]), tape_file=Path(name))
    text = "".join(Page(render(result_of(finding), None)).texts)
    assert shell_line(["anna", "replay", f"{prefix}{Path(name)}", "--watch"]) + "Copy" in text


@pytest.mark.parametrize("confirmed", [True, False, None])
def test_only_a_confirmed_finding_is_called_so(confirmed):
    finding = LevelFinding(kind="hole", position=at(1), confirmed=confirmed)
    assert ("confirmed" in render(result_of(finding), None)) == bool(confirmed)


@pytest.mark.parametrize("view", [IN_3D, View("side", 32), View("top-down", 16)])
def test_markers_keep_apart_at_every_scale(view):
    findings = [LevelFinding(kind="trap", position=at(0.01 * n)) for n in range(8)]
    coins = [Objective(name=f"Coin{n}", kind="coin", position=at(0.1 * n)) for n in range(12)]

    page = Page(render(result_of(*findings, objectives=coins, view=view), None))

    spots = np.array([json.loads(each["data-spots"]) for each in page.of_class("marker")])
    assert len(spots) == len(page.of_class("leader")) == 21
    for layout, scale in enumerate(page.data["scales"]):
        assert pdist(spots[:, layout] * scale).min() > 13
        assert pdist(spots[-8:, layout] * scale).min() > 20


def test_the_map_is_cropped_to_play_and_has_no_roof():
    parked = Objective(name="Spare", kind="coin", position=at(5000))
    hall = level(floor(2000), floor(2000, y=5), box((10, 2, 5), (2, 4, 2)))

    page = Page(render(result_of(objectives=[parked]), hall))

    assert [json.loads(each["data-place"])[0] for each in page.of_class("marker")] == [120, 1000]
    assert any("off the map" in each for each in page.texts)
    picture = backdrop(page)
    pillar = (picture != picture[0, 0]).any(axis=2)
    assert pillar.mean() == pytest.approx(2 * 2 / (25 * 15), rel=0.1)


def test_a_route_breaks_at_a_respawn_and_not_at_a_fall():
    walk, fall = [at(x) for x in range(2, 12, 2)], [at(11, -4), at(12, -15)]
    pieces = route_lines(tape_along([*walk, *fall, at(0), *walk]), at(0))
    assert [len(each) for each in pieces] == [8, 6]


def test_routes_that_begin_alike_are_stored_once():
    course = [at(x / 10, 0, x % 7 / 10) for x in range(1, 190)]
    coins = [
        Objective(name=f"Coin{n}", kind="coin", position=course[n], tape=tape_along(course[: n + 1]))
        for n in (150, 188, 100)
    ]
    courses = Page(render(result_of(objectives=coins), None)).data["courses"]

    def route(name):
        other, shared, own = courses[name]["route"]
        return (route(other)[:shared] if other else "") + own

    assert [len(route(name).split()) for name in courses] == [152, 190, 102]
    assert sum(len(each["route"][2]) for each in courses.values()) == len(route("objective-2"))


def test_the_points_of_a_rim_become_one_line_around_it():
    rim = np.array([at(x, 0, z) for x in range(21) for z in range(11) if x in (0, 20) or z in (0, 10)])
    (line,) = edge_lines(np.random.default_rng(0).permutation(rim), 1.0)
    assert len(line) == 5
    assert np.linalg.norm(np.diff(line, axis=0), axis=1).sum() == pytest.approx(60)


def test_the_pilots_playtest_is_saved_with_findings_of_every_kind(tmp_path):
    scene = TwinScene(level(floor(12), spawns=[(0, 0, 0)]), 16, task={"tour": True, "episode_seconds": 2})
    found = examine(scene, StraightAtTheGoal(), 8, seed=1)
    found.findings.extend(LevelFinding(kind=kind, position=at(1)) for kind in KINDS)

    saved = save(replace(result_of(folder=tmp_path), by_player=None, found=found), None, None)

    page = Page(saved.report.read_text(encoding="utf-8"))
    assert len(page.of_class("finding")) == len(found.findings)
    (edge,) = (each for each in page.of_class("edge") if each["tag"] == "path")
    assert re.fullmatch(r"(M[\d., ]+)+", edge["d"])
    assert page.of_class("stood")[0]["d"]
    assert Image.open(saved.heat_maps[0]).format == "PNG"
    with own_folder(tmp_path):  # the next playtest knows the files for its own
        pass
