"""The playtest by a game's own player, on public games: intact, damaged, and harmlessly edited."""

import json
import math
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from anna.godot.bridge.launch import Launch
from anna.godot.engines import find_engine
from anna.godot.project import find_project
from anna.godot.tapes.tape import Tape
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.hands import Hands
from anna.plugins.godot.playtest.search.moves import Moves
from benchmarks import games_2d, real_games
from benchmarks.measure import ENGINES, Bench, Measured
from benchmarks.real_games import Game, copies_of_games
from tests.godot.levels import Sketch
from tests.plugins.godot.playtest.games import vault

FLAT, LIFTS, KENNEY, LARGE = games_2d.GAMES[0], *real_games.GAMES[:2], real_games.GAMES[3]
TARGETS = {
    FLAT: ("coin", 21, 60),
    KENNEY: ("coin", 14, 180),
    LIFTS: ("princess", 1, 180),
    LARGE: ("coin", 69, 600),
}
_SEARCH_SECONDS = 12  # for each edited copy, damaged or not
_RIGHT_PLACE = 6.0  # sizes of the player, or metres
_RANDOM_RUN = 120  # seconds
_JUMPS = {
    FLAT: ("player/player.gd", r"(JUMP_VELOCITY = )-725.0", -725.0),
    KENNEY: ("scripts/player.gd", r"(jump_strength = )7", 7.0),
    LIFTS: ("player/cubio.gd", r"(JUMP_SPEED = )6.5", 6.5),
}


@dataclass(frozen=True)
class Edit:
    title: str
    game: Game | None  # None is the fixture with a key
    order: dict[str, Any]  # for damage.gd, or else `jump` or `key`


def playtest_games(bench: Bench) -> None:
    """Three games as they are, and then copies of them against their baselines."""
    copies: dict[Game | None, Bench] = dict(copies_of_games(bench, [FLAT, KENNEY, LIFTS]).items())
    if not copies:
        return
    intact: dict[Any, Measured] = {game: _search(bench, game, here) for game, here in copies.items() if game}
    copies[None] = replace(bench, folder=vault(Sketch(bench.folder / "vault", ENGINES["4"])).parent)
    _gate(bench, copies, {**intact, None: copies[None].anna("playtest --accept", *_scene(None))})
    for game, run in intact.items():
        _compare_with_chance(copies[game], game, run)


def playtest_large_game(bench: Bench) -> None:
    for game, here in copies_of_games(bench, [LARGE]).items():
        _compare_with_chance(here, game, _search(bench, game, here))


def _search(bench: Bench, game: Game, here: Bench) -> Measured:
    """The whole command, with no flag but --accept."""
    kind, wanted, seconds = TARGETS[game]
    here.anna("preimport")
    run = here.anna("playtest --accept")
    count = sum(each["reached"] for each in run["objectives"] if each["kind"] == kind)
    figures = {"ticks": run["search"]["ticks"], "tour": run["tour"]["reaches"], "faults": run["faults"]}
    is_met = count >= wanted and run.seconds <= seconds and not run["faults"]
    bench.note(game.name, met=is_met, reached=count, seconds=run.seconds, **figures)
    return run


def _compare_with_chance(here: Bench, game: Game, run: Measured) -> None:
    own = {each["name"] for each in run["objectives"] if each["kind"] == TARGETS[game][0]}
    here.note(f"{game.name}, random play", reached=len(own & _random_play(here, run)), of=len(own))


def playtest_intact(bench: Bench) -> None:
    others = [game for game in (*real_games.GAMES, *games_2d.GAMES) if game not in TARGETS]
    for game, here in copies_of_games(bench, others).items():
        run = here.anna("playtest")
        reached = f"{sum(each['reached'] for each in run['objectives'])} of {len(run['objectives'])}"
        faults = [each["kind"] for each in run["findings"] if _is_fault(each)]
        bench.note(
            game.name,
            met=not faults,
            by=run["played_by"],
            reached=reached,
            faults=faults,
            seconds=run.seconds,
        )


def _gate(bench: Bench, copies: dict[Game | None, Bench], intact: dict[Game | None, Measured]) -> None:
    """Checks copies against the baselines: unchanged, damaged and harmlessly edited."""
    for game in (FLAT, KENNEY, LIFTS):
        checks = [copies[game].anna("playtest --baseline playtest-baseline.toml") for _ in range(20)]
        same, share = sum(not each["new_faults"] for each in checks), _median(checks) / intact[game].seconds
        bench.note(
            f"{game.name}, unchanged",
            met=same == 20 and share <= 0.1,
            same=same,
            seconds=_median(checks),
            share=share,
        )

    random = Random(0)
    caught, damages = 0, list(_damages(intact, random))
    with ThreadPoolExecutor(2) as threads:  # baking and mapping use one core
        results = threads.map(
            lambda n: _check(copies[damages[n].game], damages[n], bench.folder / f"damaged{n}"),
            range(len(damages)),
        )
        for edit, (faults, place) in zip(damages, results, strict=True):
            is_caught = any(_is_at(fault, edit, place, intact[edit.game]) for fault in faults)
            caught += is_caught
            bench.note(edit.title, caught=is_caught, faults=sorted({each["kind"] for each in faults}))
    bench.note("damage", met=caught >= 27, caught=caught, of=len(damages))
    alarms = 0
    for edit in _harmless(intact, random):
        faults, _ = _check(copies[edit.game], edit, bench.folder / "edited")
        alarms += bool(faults)
        bench.note(edit.title, faults=[(each["kind"], each["name"]) for each in faults])
    bench.note("harmless edits", met=not alarms, alarms=alarms)


def _damages(intact: dict[Game | None, Measured], random: Random) -> Iterator[Edit]:
    for game, half, height, count in ((FLAT, 40, 900, 3), (KENNEY, 1.1, 9, 3), (LIFTS, 1.5, 9, 1)):
        things = [o["name"] for o in intact[game]["objectives"] if o["kind"] == TARGETS[game][0]]
        for node in random.sample(things, count):
            yield Edit(
                f"{game.name}: {node} walled in", game, {"edit": "wall in", "node": node, "half": half}
            )
        for node in random.sample(things, count):
            yield Edit(
                f"{game.name}: {node} lifted", game, {"edit": "move", "node": node, "by": [0, height, 0]}
            )
        for share in random.sample((0.3, 0.35, 0.4, 0.45), 1 + (game is not LIFTS)):
            yield Edit(f"{game.name}: jump times {share}", game, {"jump": share})
    islands = ("World/platform-grass-large-round", "World/platform-grass-large-round2")
    for game, node in ((LIFTS, "Elevator1"), (LIFTS, "Elevator2"), *((KENNEY, each) for each in islands)):
        order = {"edit": "move", "node": node, "by": [random.uniform(40, 60), 0, 40], "stops": True}
        yield Edit(f"{game.name}: {node} moved away", game, order)
    floors = random.sample([*islands, *(f"World/platform-medium{n}" for n in ("", 2, 3, 4))], 3)
    for game, node in ((FLAT, "Level/Platforms/PlatformStatic"), *((KENNEY, each) for each in floors)):
        yield Edit(f"{game.name}: {node} without collision", game, {"edit": "hollow", "node": node})
    for _ in range(3):
        key = (round(random.uniform(5.5, 8), 1), 0.5, round(random.uniform(-2, 6), 1))
        yield Edit(f"vault: the key behind its door at {key}", None, {"key": key})


def _harmless(intact: dict[Game | None, Measured], random: Random) -> Iterator[Edit]:
    for game, nudge in ((FLAT, 20.0), (KENNEY, 0.4)):
        coins = random.sample(
            [each["name"] for each in intact[game]["objectives"] if each["kind"] == "coin"], 3
        )
        yield Edit(
            f"{game.name}: {coins[0]} nudged", game, {"edit": "move", "node": coins[0], "by": [nudge, 0, 0]}
        )
        yield Edit(f"{game.name}: {coins[1]} decorated", game, {"edit": "decorate", "node": coins[1]})
        yield Edit(f"{game.name}: {coins[2]} reordered", game, {"edit": "reorder", "node": coins[2]})
        yield Edit(f"{game.name}: jump times 1.05", game, {"jump": 1.05})
    yield Edit(
        "Kenney's platformer: a platform nudged",
        KENNEY,
        {"edit": "move", "node": "World/platform2", "by": [0.2, 0, 0]},
    )
    yield Edit("vault: the key moved within the yard", None, {"key": (-7, 0.5, -6)})


def _check(intact: Bench, edit: Edit, folder: Path) -> tuple[list[dict[str, Any]], Any]:
    """The new faults of an edited copy, and where the edited node was."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(intact.folder, folder)
    place = _apply(edit, folder)
    line = ["playtest", *_scene(edit.game), "--baseline", "playtest-baseline.toml", "--json"]
    command = [sys.executable, "-m", "anna", *line, "--seconds", str(_SEARCH_SECONDS)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise subprocess.SubprocessError(f"{edit.title}:\n{done.stderr[-2000:]}")
    findings = json.loads(done.stdout).get("findings", [])
    return [each for each in findings if _is_fault(each) and not each["accepted"]], place


def _apply(edit: Edit, folder: Path) -> Any:
    if not edit.game:
        vault(Sketch(folder, ENGINES["4"]), edit.order["key"])
    elif "jump" in edit.order:
        name, pattern, usual = _JUMPS[edit.game]
        text, count = re.subn(pattern, rf"\g<1>{usual * edit.order['jump']}", (folder / name).read_text())
        assert count == 1
        (folder / name).write_text(text)
    else:
        project = find_project(folder)
        assert project and project.main_scene
        script = Path(__file__).with_name("damage.gd").read_text()
        (folder / "damage.gd").write_text(script.replace("= {}", f"= {json.dumps(edit.order)}"))
        file = project.file(project.main_scene)
        head, _, text = file.read_text().partition("\n")
        body, mark, rest = text.partition("\n[connection")
        resource = '[ext_resource type="Script" path="res://damage.gd" id="damage"]'
        node = '[node name="Damage" type="Node" parent="."]\nscript = ExtResource("damage")\n'
        file.write_text(f"{head}\n{resource}\n{body}\n{node}{mark}{rest}")
        return _place_in(text, edit.order["node"])
    return None


def _place_in(scene: str, path: str) -> list[float] | None:
    pattern = rf'\[node name="{re.escape(path.rpartition("/")[2])}".*\ntransform = Transform3D\((.*)\)'
    return [float(each) for each in found[1].split(",")[9:]] if (found := re.search(pattern, scene)) else None


def _is_at(fault: dict[str, Any], edit: Edit, place: list[float] | None, intact: Measured) -> bool:
    """Whether a fault names the edited node, or lies or goes astray near it. A weak jump is everywhere."""
    if "jump" in edit.order:
        return fault["kind"] == "no_longer_reached"
    node = edit.order.get("node", "Key")
    if any(f"{each}/".startswith(f"{node}/") for each in fault["nodes"]):
        return True
    is_floor = node not in {each["name"] for each in intact["objectives"]}
    points = [each for each in (fault["position"], fault["astray"]) if each and is_floor]
    return any(math.dist(each, place) < _RIGHT_PLACE for each in points) if place else False


def _random_play(here: Bench, run: Measured) -> set[str]:
    """What the search's own random moves touch in as many ticks, starting again after each death."""
    tape, project = Tape.load(Path(run["tour"]["tape"])), find_project(here.folder)
    assert project
    launch = Launch(
        engine=find_engine(project, None), project=project, scene=tape.scene, log_dir=here.folder / "logs"
    )
    games = Games(launch, tape.model_copy(update={"steps": (), "reaches": ()}))
    others = [
        each for each in run["search"]["moves"] if each not in {*tape.stick.model_dump().values(), "jump"}
    ]

    def play(seed: int) -> set[str]:
        hands = Hands(games, Moves(tape.stick, "jump", "", tuple(others), 0.0), Random(seed))
        touched, ticks, session = set[str](), 0, None
        while ticks < run["search"]["ticks"] / 2:
            session = games.renewed(session)
            while not session.run.end and session.run.ticks < _RANDOM_RUN * tape.tick_rate:
                session.play(hands.wander())
            touched |= session.run.touched.keys()
            ticks += session.run.ticks
        assert session
        session.close()
        return touched

    with ThreadPoolExecutor(2) as threads:
        return set().union(*threads.map(play, range(2)))


def _is_fault(finding: dict[str, Any]) -> bool:
    return finding["blame"] == "level" and finding["confirmed"] is not False


def _scene(game: Game | None) -> list[str]:
    return [] if game else ["--scene", "level.tscn"]


def _median(runs: list[Measured]) -> float:
    return sorted(each.seconds for each in runs)[len(runs) // 2]
