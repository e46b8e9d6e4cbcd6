"""Asking running games what a level is made of, and whether it stays that way."""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from anna.godot.game import Game, Launch, start_games
from anna.godot.geometry import Geometry, Physics, check_triangle_count, distorted_colliders, triangulate
from anna.godot.shapes import Shape
from anna.nav.level import Level, Player

# The seconds between looks at the level. They are uneven, so that no cycle can hide between them.
_PROBE_GAPS = (0.1, 0.4, 0.7, 1.3, 2.5)
_NAMED_NODES = 3
_NUMBERS_PER_TRIANGLE = {"concave": 9, "csg": 9, "heightmap": 0.51}  # at most


def survey(launch: Launch) -> Level:
    """Bake the level as it loads with the launch's seed. A second game shows what another seed changes."""
    with ExitStack() as stack:
        game, reseeded = start_games([launch, replace(launch, seed=launch.seed + 1)], {"mode": "bake"})
        stack.callback(game.close)
        stack.callback(reseeded.close)

        reseeded.send_message({"ask": "fingerprints", "after": 0})
        game.send_message({"ask": "geometry"})
        outline = game.receive_message()
        geometry = _receive_geometry(game, outline)
        triangles, layers, surfaces = triangulate(geometry)
        other_load = reseeded.receive_message()["fingerprints"]
        looks = [_look(game, after=seconds) for seconds in (0, *_PROBE_GAPS)]

    first, *later = (look["fingerprints"] for look in looks)
    loose = {collider["path"] for collider in outline["colliders"] if collider["loose"]}
    unfaithful = {
        "rigid bodies": loose,
        "convex shapes that are scaled unevenly": {
            outline["colliders"][index]["path"] for index in distorted_colliders(geometry)
        },
        "colliders that move or change": {p for n in later for p in first if n.get(p, first[p]) != first[p]},
        "colliders that appear": {path for now in later for path in now.keys() - first.keys()},
        "colliders that vanish": {path for now in later for path in first.keys() - now.keys()},
        "colliders that differ between two loads": _unmatched(first, other_load)
        | _unmatched(other_load, first),
    }
    player = looks[-1]["player"]
    return Level(
        triangles=triangles,
        layers=layers,
        surfaces=surfaces,
        spawns=_points(outline["spawns"]),
        targets=_points(outline["targets"]),
        marker_names=tuple(outline["marker_names"]),
        tick_rate=launch.project.tick_rate,
        engine=f"{launch.engine.version} ({geometry.physics.value})",
        player=player and _player(player),
        removed=tuple(looks[-1]["removed"]),
        unfaithful=tuple(f"{reason}: {_some(paths)}" for reason, paths in unfaithful.items() if paths),
    )


def _receive_geometry(game: Game, outline: dict[str, Any]) -> Geometry:
    check_triangle_count(
        sum(
            int(each["numbers"] / _NUMBERS_PER_TRIANGLE.get(each["kind"], np.inf))
            for each in outline["shapes"]
        )
    )
    parts = game.receive_numbers(outline["part_numbers"]).reshape(-1, 9, 3)
    shapes = [
        Shape(**{**each, "numbers": game.receive_numbers(each["numbers"])}) for each in outline["shapes"]
    ]
    return Geometry(
        physics=next((each for each in Physics if each.value in game.facts["physics"]), Physics.GODOT),
        major=game.launch.engine.major,
        shapes=shapes,
        layers=np.array([each["layer"] % 2**32 for each in outline["colliders"]], np.uint32),
        hazards=np.array([each["hazard"] for each in outline["colliders"]], bool),
        part_colliders=parts[:, 0, 0].astype(int),
        part_shapes=parts[:, 0, 1].astype(int),
        body_poses=parts[:, 1:5],
        own_poses=parts[:, 5:9],
        markers=_points(outline["spawns"] + outline["targets"]),
    )


def _look(game: Game, *, after: float) -> dict[str, Any]:
    game.send_message({"ask": "fingerprints", "after": round(after * game.launch.project.tick_rate)})
    return game.receive_message()


def _unmatched(fingerprints: dict[str, int], others: dict[str, int]) -> set[str]:
    """Matched by content, since the names that Godot makes up need not be the same twice."""
    surplus = Counter(fingerprints.values()) - Counter(others.values())
    return {path for path, fingerprint in fingerprints.items() if fingerprint in surplus}


def _some(paths: Iterable[str]) -> str:
    names = sorted(paths)
    more = f" and {len(names) - _NAMED_NODES} more" if len(names) > _NAMED_NODES else ""
    return ", ".join(names[:_NAMED_NODES]) + more


def _points(points: list[list[float]]) -> np.ndarray:
    return np.array(points, np.float32).reshape(-1, 3)


def _player(measures: dict[str, Any]) -> Player:
    x, y, z, radius, height = (
        round(float(number), 4) for number in (*measures["feet"], measures["radius"], measures["height"])
    )
    return Player((x, y, z), radius, height, measures["collision_mask"] % 2**32)
