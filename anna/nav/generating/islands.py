"""Levels of islands, which are joined by gaps, steps, bridges, ferries, lifts and jump pads."""

import math
from dataclasses import replace

import numpy as np

from anna.nav.generating.blueprint import Block, Blueprint, Pad
from anna.nav.generating.bodies import range_of, rise_of, spread
from anna.nav.levels.actors import Vector

_JOINTS = {"gap": 0.5, "step": 0.12, "bridge": 0.14, "ferry": 0.07, "lift": 0.11, "pad": 0.06}
_ISLANDS, _ATTEMPTS = 18, 300


def add_islands(plan: Blueprint, random: np.random.Generator) -> None:
    _Archipelago(plan, random).grow()


def _moved(point: Vector, heading: float, metres: float, up: float = 0.0) -> Vector:
    return point[0] - metres * math.sin(heading), point[1] + up, point[2] - metres * math.cos(heading)


class _Archipelago:
    def __init__(self, plan: Blueprint, random: np.random.Generator) -> None:
        self._plan, self._random, self._pilot = plan, random, plan.pilot
        self._rise = rise_of(plan.pilot)
        self._widest = random.uniform(3, 11)  # metres across an island
        self._islands = [Block((0, 0, 0), (8, 1, 8))]
        self._taken = [(np.zeros(3), 5.0)]  # the places and radii that a new island keeps away from

    def grow(self) -> None:
        random = self._random
        shares = np.array([*_JOINTS.values()]) * random.uniform(0.2, 1, len(_JOINTS)) ** 2
        for _ in range(_ATTEMPTS):
            if len(self._islands) < _ISLANDS:
                parent = self._islands[-1 if random.random() < 0.6 else random.integers(len(self._islands))]
                self._attach(parent, random.choice([*_JOINTS], p=shares / shares.sum()))
        for island in self._islands:
            self._furnish(island)
        self._plan.blocks += self._islands
        if random.random() < 0.35:  # a miss then costs a walk back, and not the episode
            tops = np.array([island.top for island in self._islands])
            (x, _, z), (width, _, depth) = (
                (tops.min(0) + tops.max(0)) / 2,
                np.minimum(np.ptp(tops, 0) + 12, 50),
            )
            self._plan.blocks.append(Block((x, tops[:, 1].min() - 0.6 * self._rise, z), (width, 1, depth)))

    def _attach(self, parent: Block, joint: str) -> None:
        random, pilot = self._random, self._pilot
        heading, side = random.uniform(0, 2 * math.pi), spread(random, 1, self._widest)
        is_round, is_pillar = random.random() < 0.35, random.random() < 0.4
        size = (
            side,
            8 if is_pillar else random.uniform(0.3, 1),
            side * (1 if is_round else spread(random, 0.6, 1.7)),
        )
        tilt = random.uniform(-0.3, 0.3) * (joint == "gap" and not is_pillar and random.random() < 0.2)
        island = Block((0, 0, 0), size, heading + random.normal(0, 0.4), tilt, is_round)
        edge, run_up = _moved(parent.top, heading, parent.reach(heading)), 1.6 * parent.reach(heading)
        up = self._rise * random.uniform(-1, 1) * random.choice((0.3, 0.95))
        leap, deck = range_of(pilot, 0, run_up), spread(random, 1, 4)
        blocks, pads = [], []
        if joint == "gap":
            gap = range_of(pilot, up, run_up) * random.uniform(0.25, 0.95)
        elif joint == "step":
            gap, up = random.uniform(-0.5, 0.3), self._rise * random.uniform(0.3, 1)
        elif joint == "bridge":
            gap = leap * random.uniform(1, 1.5) + 2
            up = gap * random.uniform(-0.6, 0.6) * (random.random() < 0.6)
            length = math.hypot(gap, up) + 0.2
            middle, width = _moved(edge, heading, gap / 2, up / 2), spread(random, 0.8, 3)
            blocks = [Block(middle, (width, 0.3, length), heading, math.atan2(up, gap))]
        elif joint == "pad":
            up, gap = self._rise + random.uniform(1, 7), random.uniform(0.3, 1) * min(leap, 5)
            speed = math.sqrt(2 * pilot.gravity * (up + random.uniform(0.7, 3)))
            pads = [Pad(Block(_moved(edge, heading, -0.6, 0.4), (1.2, 0.4, 1.2), heading), speed)]
        else:
            near, far = (0.1 + leap * random.uniform(0, 0.5) * (random.random() < 0.5) for _ in range(2))
            across = leap * random.uniform(1, 1.6) + 2 if joint == "ferry" else 0
            up = self._rise * 1.3 + random.uniform(1, 5) if joint == "lift" or random.random() < 0.3 else 0
            gap = near + deck + across + far
            start = _moved(edge, heading, near + deck / 2, self._rise * random.uniform(-0.3, 0.4))
            travel = _moved((0, 0, 0), heading, across, up)
            seconds = max(random.uniform(3, 10), 4 * across / pilot.sprint_speed)
            blocks = [
                Block(start, (deck, random.uniform(0.3, 1), deck), heading, travel=travel, seconds=seconds)
            ]

        island = replace(island, top=_moved(edge, heading, gap + island.reach(heading + math.pi), up))
        way = [_moved(edge, heading, gap * share, up * share) for share in (0.3, 0.7)] * bool(blocks or pads)
        wanted = [
            (np.array(island.top), max(island.size[::2]) / 2),
            *((np.array(at), deck / 2) for at in way),
        ]
        if all(self._is_free(place, radius, parent) for place, radius in wanted):
            self._islands.append(island)
            self._taken += wanted
            self._plan.blocks += blocks
            self._plan.pads += pads

    def _is_free(self, place: np.ndarray, radius: float, parent: Block) -> bool:
        return all(
            math.dist(place[::2], other[::2]) > radius + reach or abs(place[1] - other[1]) > 10
            for other, reach in self._taken
            if tuple(other) != parent.top
        )

    def _furnish(self, island: Block) -> None:
        random, side = self._random, min(island.size[::2])

        def spot(up: float) -> Vector:
            heading = random.uniform(0, 2 * math.pi)
            return _moved(island.top, heading, island.reach(heading) * random.uniform(0, 0.85), up)

        self._plan.targets += [spot(0.3), spot(0.3)]
        if random.random() < 0.3:
            self._plan.targets.append(spot((self._pilot.height or 2) + self._rise * random.uniform(0.5, 1)))
        for _ in range(int(random.random() * (side - 2) / 2) * (not island.pitch)):
            height = spread(random, 0.4, 4)
            size = spread(random, 0.4, side / 3), height, spread(random, 0.4, side / 3)
            self._plan.blocks.append(Block(spot(height), size, random.uniform(0, 3)))
