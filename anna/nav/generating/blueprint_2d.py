"""A 2D level as a list of polygons, in metres with y upwards, and the pilot that it was made for."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from anna.nav.episodes.body import make_body
from anna.nav.generating.blueprint import TICK_RATE, Block
from anna.nav.level import Level, Player, Surface
from anna.nav.levels.actors import ZERO, Actor, Kind
from anna.nav.levels.outlines import edges_around, merged, one_way_surfaces, walls, with_ground
from anna.nav.levels.view import View
from anna.nav.settings import PilotSettings

Point = tuple[float, float]


def rectangle(left: float, bottom: float, right: float, top: float) -> np.ndarray:
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], float)


def disc(middle: np.ndarray, radius: float, corners: int, angle: float = 0.0) -> np.ndarray:
    angles = angle + np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return middle + radius * np.column_stack((np.cos(angles), np.sin(angles)))


@dataclass(frozen=True, eq=False)
class Mover:
    polygon: np.ndarray
    travel: Point  # there and back in `seconds`
    seconds: float
    is_one_way: bool = False
    turns: int = 0  # anticlockwise in `seconds`, about the mean of its corners

    def actor(self, name: str, view: View) -> Actor:
        (x, y, z), hub = (
            _in_space([self.travel], view)[0].tolist(),
            _in_space([self.polygon.mean(axis=0)], view)[0],
        )
        track = Block(ZERO, ZERO, travel=(x, y, z), seconds=self.seconds).track()
        angles = np.linspace(0, 2 * np.pi * self.turns, len(track), endpoint=False)
        turned = Rotation.from_rotvec(np.outer(angles, (0, 0, 1)))
        track = np.column_stack((track[:, :3] + hub - turned.apply(hub), turned.as_quat()))
        pose = (1, 0, 0), (0, 1, 0), (0, 0, 1), (hub[0], hub[1], hub[2])
        return Actor(name=name, kind=Kind.PLATFORM, pose=pose, track=track.astype(np.float32))


@dataclass
class Blueprint2D:
    name: str
    pilot: PilotSettings
    view: View
    start: Point = (0.0, 0.0)
    solids: list[np.ndarray] = field(default_factory=list)
    one_ways: list[np.ndarray] = field(default_factory=list)
    hazards: list[np.ndarray] = field(default_factory=list)
    strays: list[np.ndarray] = field(default_factory=list)  # obstacles that no map shows, as with foes
    movers: list[Mover] = field(default_factory=list)
    pads: list[tuple[np.ndarray, float]] = field(default_factory=list)  # each with its upward speed
    targets: list[Point] = field(default_factory=list)

    def level(self, *, with_strays: bool = False) -> Level:
        """Return the level as Godot would bake it, with `pilot` as its measured player."""
        pieces = [
            (*self._walls(self.solids + self.strays * with_strays), 1, -1),
            (*self._walls(self.one_ways, is_one_way=True), 1, -1),
            (*walls(_outline(self.hazards), Surface.SOLID | Surface.HAZARD, self.view), 0, -1),
        ]
        actors: list[Actor] = []
        for mover in self.movers:
            pieces.append((*self._walls([mover.polygon], is_one_way=mover.is_one_way), 1, len(actors)))
            actors.append(mover.actor(f"Mover{len(actors)}", self.view))
        for polygon, speed in self.pads:
            pieces.append((*self._walls([polygon]), 0, len(actors)))
            actors.append(Actor(name=f"Pad{len(actors)}", kind=Kind.JUMP_PAD, vector=(0, speed, 0)))

        triangles, surfaces, layers, owners = zip(*pieces, strict=True)
        counts, body = [*map(len, triangles)], make_body(self.pilot, view=self.view)
        x, y, z = _in_space([self.start], self.view)[0].tolist()
        level = Level(
            triangles=np.concatenate(triangles),
            layers=np.repeat(layers, counts).astype(np.uint32),
            surfaces=np.concatenate(surfaces),
            targets=_in_space(self.targets, self.view),
            tick_rate=TICK_RATE,
            player=Player((x, y, z), body.radius, body.height, 1),
            actors=tuple(actors),
            owners=np.repeat(owners, np.multiply(counts, bool(actors))).astype(np.int32),
            movement=self.pilot.model_dump(exclude_unset=True),
            view=self.view,
        )
        return with_ground(level)

    def _walls(
        self, polygons: list[np.ndarray], *, is_one_way: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        edges = _outline(polygons)
        return walls(
            edges, one_way_surfaces(edges, np.array([0, -1])) if is_one_way else Surface.SOLID, self.view
        )


def _in_space(points: list[Point], view: View) -> np.ndarray:
    placed = np.zeros((len(points), 3), np.float32)
    placed[:, view.axes] = np.reshape(points, (-1, 2))
    return placed


def _outline(polygons: list[np.ndarray]) -> np.ndarray:
    return merged(np.concatenate([np.zeros((0, 2, 2)), *(edges_around(each[None]) for each in polygons)]))
