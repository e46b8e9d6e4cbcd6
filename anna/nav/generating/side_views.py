"""Side-view levels: floating ledges, rolling ground, and caves of tiles."""

import math
from dataclasses import replace

import numpy as np

from anna.nav.generating.blueprint_2d import Blueprint2D, Mover, Point, disc, rectangle
from anna.nav.generating.bodies import range_of, rise_of, spread

_JOINTS = {"gap": 9, "over": 3, "step": 1.5, "ramp": 1.2, "ferry": 3, "lift": 3, "wheel": 0.8, "pad": 0.6}
_LEDGES, _ATTEMPTS = 22, 300

Ledge = tuple[float, float, float]  # its left end, its right end and its height


def add_floating_ledges(plan: Blueprint2D, random: np.random.Generator) -> None:
    _Ledges(plan, random).grow()


class _Ledges:
    def __init__(self, plan: Blueprint2D, random: np.random.Generator) -> None:
        self._plan, self._random, self._rise = plan, random, rise_of(plan.pilot)
        self._widest, self._one_way_share = random.uniform(3, 10), random.uniform(0, 0.8)
        self._ledges: list[Ledge] = [(-4, 4, 0)]
        self._taken = [(-4.0, -1.0, 4.0, 1.3)]  # rectangles that nothing new may overlap
        plan.solids.append(rectangle(-4, -1, 4, 0))

    def grow(self) -> None:
        random, plan = self._random, self._plan
        shares = np.array([*_JOINTS.values()]) * random.uniform(0.2, 1, len(_JOINTS)) ** 2
        for _ in range(_ATTEMPTS):
            if len(self._ledges) < _LEDGES:
                parent = self._ledges[-1 if random.random() < 0.6 else random.integers(len(self._ledges))]
                self._attach(parent, random.choice([*_JOINTS], p=shares / shares.sum()))
        has_targets = random.random() < 0.7
        for ledge in self._ledges[1:]:
            furnish(plan, random, ledge, has_targets=has_targets)
        if random.random() < 0.4:  # a miss then costs a climb back, and not the episode
            lefts, rights, heights = np.transpose(self._ledges)
            ground = heights.min() - max(1.5, 0.7 * self._rise)
            plan.solids.append(rectangle(lefts.min() - 4, ground - 1, rights.max() + 4, ground))

    def _attach(self, parent: Ledge, joint: str) -> None:
        random, plan = self._random, self._plan
        side, width = random.choice((-1, 1)), spread(random, 0.9, self._widest)
        edge, height = parent[int(side > 0)], parent[2]
        way = Blueprint2D("", plan.pilot, plan.view)  # what lies between, from the parent's edge rightwards
        gap, up = self._lay_out(joint, parent[1] - parent[0], way)

        left, right = sorted((edge + side * gap, edge + side * (gap + width)))
        top, thick = height + up, random.choice((0.3, 1.0, 1.0, 3.0)) if joint != "step" else abs(up) + 0.5
        thick = min(thick, up - 1.3) if joint == "over" else thick
        wanted = [(left, top - thick, right, top + 1.3)]
        if joint not in ("gap", "over", "step"):
            start, end = sorted((edge, edge + side * gap))
            wanted.append((start, min(height, top) - 1, end, max(height, top) + 2))
        if any(_overlap(new, old) for new in wanted for old in self._taken):
            return
        self._taken += wanted
        self._ledges.append((left, right, top))
        is_one_way = random.random() < self._one_way_share and thick <= 1
        (plan.one_ways if is_one_way else plan.solids).append(rectangle(left, top - thick, right, top))

        def placed(polygon: np.ndarray) -> np.ndarray:
            return polygon * (side, 1) + (edge, height)

        plan.solids += map(placed, way.solids)
        plan.pads += [(placed(polygon), speed) for polygon, speed in way.pads]
        plan.movers += [
            replace(each, polygon=placed(each.polygon), travel=(side * each.travel[0], each.travel[1]))
            for each in way.movers
        ]

    def _lay_out(self, joint: str, run_up: float, way: Blueprint2D) -> Point:
        """Add the joint's own parts to `way`, and return where the next ledge begins."""
        random, rise, pilot = self._random, self._rise, way.pilot
        up = rise * random.uniform(-1, 1) * random.choice((0.3, 0.95))
        if joint == "gap":
            return range_of(pilot, up, run_up) * random.uniform(0.2, 0.95) + 0.5, up
        if joint == "over":
            return -random.uniform(0, run_up), max(1.6, rise * random.uniform(0.5, 0.97))
        if joint == "step":
            return 0.0, rise * random.uniform(0.2, 0.97) * random.choice((-1, 1))
        if joint == "ramp":
            gap, up = random.uniform(2, 7) * np.array([1, random.uniform(-1, 1)])
            way.solids.append(np.array([(0, 0), (gap, up), (gap, up - 0.5), (0, -0.5)]))
            return gap, up
        if joint == "pad":
            up = rise + random.uniform(1, 6)
            speed = math.sqrt(2 * pilot.gravity * (up + random.uniform(0.7, 3)))
            way.pads.append((rectangle(-0.8, 0, 0, 0.3), speed))
            return random.uniform(0.5, 3), up
        return self._lay_out_ride(joint, range_of(pilot, 0, run_up), way)

    def _lay_out_ride(self, joint: str, leap: float, way: Blueprint2D) -> Point:
        random, rise = self._random, self._rise
        deck, height = spread(random, 1, 5), rise * random.uniform(-0.3, 0.6)
        if joint == "wheel":
            near, far = leap * random.uniform(0.3, 0.65, 2)
            wheel = disc(np.array([near + deck / 2 + 0.5, height - deck / 2]), deck / 2 + 0.5, 12)
            wheel[0, 0] += random.uniform(0, 1)
            way.movers.append(Mover(wheel, (0, 0), random.uniform(5, 20), turns=random.choice((-1, 1))))
            return near + deck + 1 + far, height
        near, far = (0.05 + leap * random.uniform(0, 0.5) * (random.random() < 0.5) for _ in range(2))
        across = leap * random.uniform(0.7, 1.6) + 2 if joint == "ferry" else 0
        up = rise * 1.2 + random.uniform(1, 8) if joint == "lift" or random.random() < 0.3 else 0
        seconds = max(random.uniform(3, 11), 4 * across / way.pilot.sprint_speed)
        height *= random.random() < 0.6
        polygon = rectangle(near, height - random.uniform(0.3, 1.2), near + deck, height)
        way.movers.append(Mover(polygon, (across, up), seconds, is_one_way=random.random() < 0.35))
        if joint == "ferry" and not up and across > 2 * deck and random.random() < 0.3:  # to be jumped over
            middle, top = near + (deck + across) / 2, height + rise * random.uniform(0.4, 0.8)
            way.solids.append(rectangle(middle - 1, height + 0.2, middle + 1, max(top, height + 0.5)))
        return near + deck + across + far, up


def _overlap(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return all(one[axis] < other[axis + 2] - 0.01 and other[axis] < one[axis + 2] - 0.01 for axis in (0, 1))


def furnish(plan: Blueprint2D, random: np.random.Generator, ledge: Ledge, *, has_targets: bool) -> None:
    left, right, top = ledge
    if has_targets:
        plan.targets.append((random.uniform(left, right), top + 0.3))
        if random.random() < 0.3:
            plan.targets.append(
                (random.uniform(left, right), top + 1 + plan.pilot.jump_height * random.random())
            )
    if right - left > 4:
        x, kind = random.uniform(left + 1, right - 2.5), random.random()
        if kind < 0.3:
            plan.strays.append(rectangle(x, top, x + random.uniform(0.5, 1.2), top + random.uniform(0.4, 1)))
        elif kind < 0.45:
            plan.hazards.append(rectangle(x, top, x + random.uniform(0.5, 1.5), top + 0.4))


def add_rolling_ground(plan: Blueprint2D, random: np.random.Generator) -> None:
    """Stretches of ground with steps, slopes and pits between them, and rows of ledges overhead."""
    rise, x, height, has_targets = rise_of(plan.pilot), -3.0, 0.0, random.random() < 0.4
    for number in range(22):
        width = spread(random, 1, 9) if number else 6
        plan.solids.append(rectangle(x, height - 3 * rise, x + width, height))
        if number:
            furnish(plan, random, (x, x + width, height), has_targets=has_targets)
        above = height
        while random.random() < 0.45:
            above += max(1.8, rise * random.uniform(0.5, 0.95))
            left = x + random.uniform(-2, width)
            ledge = left, left + spread(random, 1, 6), above
            shapes = plan.one_ways if random.random() < 0.5 else plan.solids
            shapes.append(rectangle(left, above - random.uniform(0.3, 0.7), ledge[1], above))
            furnish(plan, random, ledge, has_targets=has_targets)
        x, up, kind = x + width, rise * random.uniform(-0.9, 0.9), random.random()
        if kind < 0.3:
            run = abs(up) / random.choice((0.3, 0.5, 1.0, 1.0, 1.8))
            foot = min(height, height + up) - rise
            plan.solids.append(np.array([(x, foot), (x + run, foot), (x + run, height + up), (x, height)]))
            x += run
        elif kind < 0.6:
            x += range_of(plan.pilot, abs(up), width) * random.uniform(0.2, 0.85) + 0.5
        height += up


def add_caves(plan: Blueprint2D, random: np.random.Generator) -> None:
    """Tiles, with halls and low tunnels cut out of them, and shelves to climb by."""
    rise = rise_of(plan.pilot)
    tile = min(random.uniform(0.6, 1.6), 0.9 * rise)
    across, up = round(random.uniform(30, 55) / tile), round(random.uniform(16, 30) / tile)
    low, jump = math.ceil(1.1 / tile), max(1, math.floor(0.95 * rise / tile))
    is_rock, x, y = np.ones((across, up), bool), across // 2, 1
    plan.start = ((x + 0.5) * tile, y * tile)
    shelves, is_eastwards = [], True
    for _ in range(random.integers(14, 26)):
        width = int(random.integers(2, max(4, round(14 / tile))))
        height = low + (int(random.integers(2 * jump + 3)) if random.random() < 0.75 else 0)
        is_eastwards = x < 4 or (x < across - 4 and is_eastwards != (random.random() < 0.15))
        left = x if is_eastwards else max(1, x - width + 1)
        right, top = min(across - 1, left + width), min(up - 1, y + height)
        is_rock[left:right, y:top] = False
        x = right - 1 if is_eastwards else left
        level = int(np.clip(y + random.integers(-jump // 2, jump + 1), 1, up - 1 - low))
        is_rock[max(1, x - 1) : min(across - 1, x + 2), min(y, level) : max(y, level) + low] = False
        y = level
        shelves += [
            (int(random.integers(left, right)), each) for each in range(y + jump, top - low + 1, jump)
        ]
    shelves = shelves[:: random.integers(1, 3)]
    for x, y in shelves:
        width = min(int(random.integers(1, 4)), across - x)
        if random.random() < 0.5:
            is_rock[x : x + width, y - 1] = True
        else:
            plan.one_ways.append(rectangle(x * tile, y * tile - 0.2, (x + width) * tile, y * tile))
    is_rock[across // 2, 1 : 1 + low] = False
    plan.solids += [tile * rectangle(x, y, x + 1, y + 1) for x, y in np.argwhere(is_rock)]
