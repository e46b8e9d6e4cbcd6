"""Levels made of boxes, with no engine, and ways to play in them."""

import numpy as np
from scipy.spatial.transform import Rotation

from anna.godot.baking import shapes
from anna.nav.episodes.body import RAY_COUNT
from anna.nav.episodes.controls import MOVES
from anna.nav.episodes.layout import NAVIGATION, WIDTHS
from anna.nav.episodes.referee import Referee
from anna.nav.level import Level, Surface
from anna.nav.levels.actors import Actor, Kind
from anna.nav.scene import NavigationScene
from anna.nav.settings import PilotSettings, TaskSettings
from anna.nav.task import Rules, Task
from anna.nav.twin.pilots import TwinPilots
from anna.nav.twin.world import DeviceWorld

ACTION = {name: number for number, name in enumerate(MOVES)}
FIRST_KNEE_RAY = 7


def box(at, size, *, pitch=0, layer=1, hazard=False):
    corners = Rotation.from_euler("x", pitch, degrees=True).apply(shapes.box(np.array(size)).reshape(-1, 3))
    return corners.reshape(-1, 3, 3) + at, layer, Surface.SOLID | (Surface.HAZARD if hazard else 0)


def floor(side=30, y=0):
    return box((0, y - 0.5, 0), (side, 1, side))


def level(*parts, spawns=(), targets=(), **facts):
    def by_triangle(column, dtype):
        return np.concatenate([np.full(len(part[0]), part[column], dtype) for part in parts])

    return Level(
        triangles=np.concatenate([part[0] for part in parts]).astype(np.float32),
        layers=by_triangle(1, np.uint32),
        surfaces=by_triangle(2, np.uint8),
        spawns=np.array(spawns, np.float32).reshape(-1, 3),
        targets=np.array(targets, np.float32).reshape(-1, 3),
        **facts,
    )


def with_actors(scenery, actors, **facts):
    """`actors` maps each `Actor` to its part. An area has the layer 0."""
    parts = [*scenery, *actors.values()]
    numbers = [-1] * len(scenery) + list(range(len(actors)))
    owners = np.repeat(numbers, [len(part[0]) for part in parts]).astype(np.int32)
    return level(*parts, actors=tuple(actors), owners=owners, **facts)


def shuttle(way, seconds=8, name="Lift"):
    """A platform that goes there and back, and slows down at each end."""
    share = (1 - np.cos(np.linspace(0, 2 * np.pi, 60 * seconds, endpoint=False))) / 2
    track = np.column_stack((share[:, None] * way, np.tile((0, 0, 0, 1), (len(share), 1))))
    return Actor(name=name, kind=Kind.PLATFORM, track=track.astype(np.float32))


def rules_for(baked, *, repeat=4, seed=0, task=None, layout=NAVIGATION, **pilot):
    return Rules.for_level(baked, PilotSettings(**pilot), TaskSettings(**(task or {})), repeat, seed, layout)


def drawn(rules, count):
    """The starting poses and the goals of the first episodes of `count` pilots."""
    referee = Referee(rules, count)
    referee.seed(np.arange(count))
    return referee.draw(np.ones(count, bool)), referee.episodes["goal_point"].copy()


def metres_to_goal(rules, feet):
    """The length of the path from `feet` to the first goal, or NaN with none."""
    routes = rules.routes
    (node,) = routes.walkable.grid.nearest(np.array([feet], np.float32), rules.body.height / 2)
    return routes.distances[0, node] if node >= 0 and np.isfinite(routes.distances[0, node]) else np.nan


class TwinScene(NavigationScene):
    engine = "twin"

    def __init__(self, baked, count, *, groups=1, repeat=4, judged=False, **settings):
        self.rules = rules_for(baked, repeat=repeat, **settings)
        super().__init__("test", PilotSettings(), judged=judged, layout=self.rules.layout)
        self._world = DeviceWorld(baked, self.rules.body)
        self._sizes = groups, count // groups, repeat
        self.start()

    def open_tasks(self):
        groups, count, repeat = self._sizes
        body = self.rules.body
        self.tasks = [Task(TwinPilots(self._world, body, count, repeat), self.rules) for _ in range(groups)]


class StraightAtTheGoal:
    """Turns to the goal, sprints, and jumps at whatever is in the way."""

    def act(self, obs, starts=None):
        angles = (WIDTHS[NAVIGATION] - RAY_COUNT - 6) // 2
        bearing = np.arctan2(obs[:, RAY_COUNT], obs[:, RAY_COUNT + angles])
        ahead = np.where(obs[:, FIRST_KNEE_RAY] < 0, ACTION["jump"], ACTION["sprint"])
        turn = np.where(bearing > 0, ACTION["turn left"], ACTION["turn right"])
        return np.where(np.abs(bearing) < 0.15, ahead, turn)
