"""Reading a level's colliders from a running game, and watching whether they change."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from anna.godot.baking.crosscheck import CrossCheck, Mismatch, places
from anna.godot.baking.cycles import rigid_motions
from anna.godot.baking.geometry import (
    Geometry,
    Physics,
    check_triangle_count,
    distorted_colliders,
    triangulate,
)
from anna.godot.baking.geometry_2d import outline_2d
from anna.godot.baking.shapes import Shape
from anna.godot.baking.verdicts import Verdicts
from anna.godot.baking.watching import Watch, take_snapshot
from anna.godot.bridge.game import Game, start_games
from anna.godot.bridge.launch import Launch
from anna.nav.level import Level, Node, Player, Surface
from anna.nav.levels.actors import Actor, Kind, some_of
from anna.nav.levels.outlines import with_ground

_NUMBERS_PER_TRIANGLE = {"concave": 9, "csg": 9, "heightmap": 0.51}  # at most
_LEAST_REACH = 0.5  # metres


def survey(launch: Launch) -> Level:
    """Read the level's geometry and motion from Godot. A second process checks if the seed affects it."""
    with ExitStack() as stack:
        game, reseeded = start_games([launch, replace(launch, seed=launch.seed + 1)], {"mode": "bake"})
        stack.callback(game.close)
        stack.callback(reseeded.close)

        game.send_message({"ask": "geometry"})
        other_load = take_snapshot(reseeded).colliders
        outline, belts, geometry = receive_geometry(game)
        paths = [each["path"] for each in outline["colliders"]]
        if game.view.is_2d:
            triangles, colliders, surfaces, layers = outline_2d(geometry, game.view)
        else:
            triangles, colliders, surfaces = triangulate(geometry)
            layers = geometry.layers[colliders]
        nodes = _receive_nodes(game)
        mismatches = _cross_check(game, geometry, triangles, colliders, surfaces, layers != 0, paths)
        rows = _rows_by_collider(colliders)
        watch = Watch(game, _reaches(geometry, triangles, rows, paths))
        watch.run()

    verdicts = Verdicts(watch)
    actors: list[Actor] = []
    owners = np.full(len(triangles), -1, np.int32)
    kept = np.ones(len(triangles), bool)
    for index, own in rows.items():
        path = paths[index]
        if path in verdicts.areas and path in verdicts.loose:
            kept[own] = False
        elif actor := verdicts.actor(path, triangles[own].mean(axis=(0, 1)), belts[index]):
            owners[own] = len(actors)
            actors.append(actor)
            if actor.kind is Kind.FURNITURE:
                triangles[own] = _carried(triangles[own], watch.histories[path].first.pose, actor)
    actors += verdicts.late_actors()

    excused = verdicts.loose | verdicts.areas
    unreadable = {each["path"] for each in outline["colliders"] if each["unreadable"]}
    unfaithful = {
        "convex shapes that are scaled unevenly": {paths[i] for i in distorted_colliders(geometry)} - excused,
        "shapes that the engine does not reveal": unreadable - excused,
        **verdicts.flaws(other_load),
    }
    # In the engine a moving body lags a tick behind its node. Colliders listed above are not listed again.
    excused |= verdicts.moved.union(*unfaithful.values())
    unfaithful["places where the engine's rays disagree with the bake"] = places(
        mismatches, excused, game.view
    )
    belted = {paths[index] for index in np.flatnonzero(belts.any(axis=(1, 2)))}
    not_imitated = {
        "movable bodies that never moved": verdicts.idle() - belted,
        "conveyor belts on platforms": belted & {each.name for each in actors if each.kind is Kind.PLATFORM},
        "tiles that act as conveyor belts": {
            paths[collider]
            for collider, shape in zip(geometry.part_colliders, geometry.part_shapes, strict=True)
            if geometry.shapes[shape].is_belt
        },
    }
    facts = watch.latest.facts
    level = Level(
        triangles=triangles[kept],
        layers=layers[kept],
        surfaces=surfaces[kept],
        spawns=_points(outline["spawns"]),
        targets=_points(outline["targets"]),
        marker_names=tuple(outline["marker_names"]),
        tick_rate=launch.project.tick_rate,
        engine=f"{launch.engine.version} ({geometry.physics.value})",
        player=facts["player"] and _player(facts["player"]),
        removed=tuple(facts["removed"]),
        unfaithful=_phrases(unfaithful),
        actors=tuple(actors),
        owners=owners[kept] if actors else owners[:0],
        not_imitated=_phrases(not_imitated),
        nodes=nodes,
        view=game.view,
    )
    return with_ground(level)


def receive_geometry(game: Game) -> tuple[dict[str, Any], np.ndarray, Geometry]:
    """Take the answer to "geometry": its outline, each collider's conveyor velocity, and the shapes."""
    outline = game.receive_message()
    belts = np.nan_to_num(game.receive_numbers(6 * len(outline["colliders"]))).reshape(-1, 2, 3)
    listed = outline["shapes"]
    check_triangle_count(
        sum(int(s["numbers"] / _NUMBERS_PER_TRIANGLE.get(s["kind"], np.inf)) for s in listed)
    )
    parts = game.receive_numbers(outline["part_numbers"]).reshape(-1, 9, 3)
    shapes = [Shape(**{**each, "numbers": game.receive_numbers(each["numbers"])}) for each in listed]
    return (
        outline,
        belts,
        Geometry(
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
            triggers=np.flatnonzero([each["role"] == "area" for each in outline["colliders"]]),
        ),
    )


def _receive_nodes(game: Game) -> tuple[Node, ...]:
    game.send_message({"ask": "nodes"})
    listed = game.receive_message()
    positions = game.receive_numbers(3 * len(listed["paths"])).reshape(-1, 3)
    return tuple(
        Node(listed["paths"][index], tuple(positions[index].tolist()), index < listed["colliders"])
        for index in np.flatnonzero(np.isfinite(positions).all(axis=1)).tolist()
    )


def _cross_check(
    game: Game,
    geometry: Geometry,
    triangles: np.ndarray,
    colliders: np.ndarray,
    surfaces: np.ndarray,
    solid: np.ndarray,
    paths: list[str],
) -> list[Mismatch]:
    if not solid.any():
        return []
    plane_shapes = [
        index for index, shape in enumerate(geometry.shapes) if shape.kind in ("plane", "boundary")
    ]
    is_endless = np.isin(colliders, geometry.part_colliders[np.isin(geometry.part_shapes, plane_shapes)])
    corners = triangles[solid & ~is_endless].reshape(-1, 3)
    two_sided = (surfaces[solid] & Surface.TWO_SIDED) != 0
    check = CrossCheck(game, triangles[solid], two_sided, np.array(paths, object)[colliders[solid]])
    return check.mismatches(corners if len(corners) else np.zeros((1, 3)))


def _rows_by_collider(colliders: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(colliders, kind="stable")
    present, starts = np.unique(colliders[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts)[1:], strict=True))


def _reaches(
    geometry: Geometry, triangles: np.ndarray, rows: Mapping[int, np.ndarray], paths: list[str]
) -> dict[str, float]:
    """Return how far each collider extends from its origin, divided by the collider's largest scale."""
    poses = dict(zip(geometry.part_colliders.tolist(), geometry.body_poses, strict=True))
    return {
        paths[index]: max(float(abs(triangles[own] - poses[index][3]).max()), _LEAST_REACH)
        / float(np.linalg.norm(poses[index][:3], axis=1).max())
        for index, own in rows.items()
    }


def _carried(triangles: np.ndarray, start: np.ndarray, actor: Actor) -> np.ndarray:
    turn, shift = rigid_motions(start, np.array([actor.pose]))
    return triangles @ turn.as_matrix()[0].T + shift


def _phrases(paths_by_reason: Mapping[str, set[str]]) -> tuple[str, ...]:
    return tuple(f"{reason}: {some_of(paths)}" for reason, paths in paths_by_reason.items() if paths)


def _points(points: list[list[float]]) -> np.ndarray:
    return np.array(points, np.float32).reshape(-1, 3)


def _player(measures: dict[str, Any]) -> Player:
    x, y, z, radius, height = (
        round(float(number), 4) for number in (*measures["feet"], measures["radius"], measures["height"])
    )
    return Player((x, y, z), radius, height, measures["collision_mask"] % 2**32)
