"""Cramped levels of cubes, as a GridMap makes them: narrow ways that climb from a small yard."""

import math

import numpy as np

from anna.nav.generating.blueprint import Block, Blueprint
from anna.nav.generating.bodies import range_of, rise_of, spread

_HEADINGS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_WAYS, _CUBES = 5, 36  # in a level, and at most in a way


def add_ledges(plan: Blueprint, random: np.random.Generator) -> None:
    cube, step = random.uniform(0.9, 1.6), min(rise_of(plan.pilot) * random.uniform(0.5, 0.85), 2)
    count, headroom = round(random.uniform(13, 20) / cube), (plan.pilot.height or 2) + step + 1.5
    side = (count - 1) * cube
    yard = side + cube + 2 * spread(random, 1, 3)
    plan.blocks.append(Block((side / 2, 0, side / 2), (yard, 1, yard)))
    tops: dict[tuple[int, int], list[float]] = {}
    for _ in range(_WAYS):
        cell, heading, height = random.integers(count, size=2), random.integers(4), 0.0
        for number in range(_CUBES):
            event = random.choice(("on", "up", "gap", "lift"), p=(0.66, 0.17, 0.15, 0.02)) if number else "up"
            up = step * (event == "up" or (event == "gap" and random.random() < 0.4))
            widest = min(0.6 * range_of(plan.pilot, up, cube), 3.5)
            stride = 1 + (event == "gap") * math.floor(random.uniform(0.5, 1) * widest / cube + 0.3)
            turns = (0, 1, 3) if random.random() < 0.75 else random.permutation((1, 3))
            for turn in turns:
                ahead = cell + stride * _HEADINGS[(heading + turn) % 4]
                is_free = all(abs(height + up - other) > headroom for other in tops.get(tuple(ahead), []))
                if is_free and ahead.min() >= 0 and ahead.max() < count:
                    break
            else:
                break
            cell, heading, height = ahead, (heading + turn) % 4, height + up
            top = float(cell[0] * cube), height, float(cell[1] * cube)
            heights = tops.setdefault(tuple(cell), [])
            heights.append(height)
            if event == "lift":
                travel, seconds = random.uniform(2.5, 5), random.uniform(3, 7)
                plan.blocks.append(Block(top, (cube, 0.4, cube), travel=(0, travel, 0), seconds=seconds))
                heights.append(height := height + travel)
            else:
                plan.blocks.append(Block(top, (cube, height if height < headroom - 1 else 0.6, cube)))
                plan.targets += [(top[0], height + 0.3, top[2])] * (random.random() < 0.4)
