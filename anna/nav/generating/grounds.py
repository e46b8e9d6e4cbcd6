"""Levels on a grid: rooms with doors and hurdles, and terraces of columns."""

import math

import numpy as np

from anna.nav.generating.blueprint import Block, Blueprint
from anna.nav.generating.bodies import rise_of, spread


def add_rooms(plan: Blueprint, random: np.random.Generator) -> None:
    """A floor with walls between its cells, each open, closed, low or with a door. Clutter lies around."""
    cell, rise = spread(random, 3.5, 10), rise_of(plan.pilot)
    count = round(random.uniform(22, 36) / cell)
    side, tall, thick = count * cell, rise + random.uniform(1, 2), spread(random, 0.2, 1)
    plan.blocks.append(Block((side / 2, 0, side / 2), (side, 1, side)))
    is_fenced, shares = random.random() < 0.6, random.dirichlet((2, 2, 3, 1))

    def wall(is_along_x: bool, line: float, start: float, end: float, height: float) -> None:
        middle, length = (start + end) / 2, end - start + thick
        top, size = (middle, height, line), (length, height, thick)
        plan.blocks.append(Block(top, size) if is_along_x else Block(top[::-1], size[::-1]))

    for is_along_x, line, row in np.ndindex(2, count + 1, count):
        start, end, at = row * cell, (row + 1) * cell, (bool(is_along_x), line * cell)
        kind = random.choice(("open", "closed", "door", "hurdle"), p=shares)
        if line in (0, count):
            kind = "closed" if is_fenced else "open"
        if kind == "door":
            width = min(2 * (plan.pilot.radius or 0.4) + thick + spread(random, 0.3, 2), cell - 0.2)
            door = random.uniform(start, end - width)
            wall(*at, start, door, tall)
            wall(*at, door + width, end, tall)
        elif kind != "open":
            wall(*at, start, end, tall if kind == "closed" else rise * random.uniform(0.4, 0.9))
    for _ in range(int(random.uniform(0, 0.025) * side**2)):
        x, z = random.uniform(0, side, 2)
        height, width, depth = (
            spread(random, 0.3, tall),
            spread(random, 0.5, cell / 2),
            spread(random, 0.5, cell / 2),
        )
        pitch = random.uniform(0.2, 1.1) * (random.random() < 0.3)
        size, is_round = (width, height + 2, depth), random.random() < 0.3
        plan.blocks.append(Block((x, height, z), size, random.uniform(0, 7), pitch, is_round))
    for _ in range(random.integers(6)):  # a ramp's side is a wall that is too low for the rays at first
        (x, z), length, pitch = random.uniform(0, side, 2), random.uniform(4, 10), random.uniform(0.15, 0.55)
        top, size = (x, length * math.sin(pitch) / 2, z), (random.uniform(1.5, 4), 0.4, length)
        plan.blocks.append(Block(top, size, random.uniform(0, 7), pitch))


def add_terraces(plan: Blueprint, random: np.random.Generator) -> None:
    """Columns of rolling height, with holes, ramps and slabs that float above them."""
    cell, step = spread(random, 1, 4.5), rise_of(plan.pilot) * random.uniform(0.35, 0.9)
    count, holes = round(random.uniform(14, 20) / math.sqrt(cell)), random.uniform(0, 0.35)
    waves = random.normal(0, 0.55, (3, 2))
    phases, swell = random.uniform(0, 7, 3), random.uniform(0.5, 2)
    heights = np.zeros((count, count))
    for i, j in np.ndindex(count, count):
        heights[i, j] = step * round(swell * np.sin(waves @ (i, j) + phases).sum() + random.normal(0, 0.3))
    for (i, j), height in np.ndenumerate(heights):
        x, z, depth = i * cell, j * cell, height - heights.min() + 1
        if random.random() < holes:
            continue
        plan.blocks.append(Block((x, height, z), (cell, depth, cell)))
        climb = heights[i, j - 1] - height if j else 0
        if 0 < climb < 0.9 * cell and random.random() < 0.4:
            size = cell, 0.3, math.hypot(cell, climb)
            plan.blocks.append(Block((x, height + climb / 2, z), size, pitch=math.atan2(climb, cell)))
        elif random.random() < 0.1:
            above = height + (plan.pilot.height or 2) + random.uniform(0.7, 3)
            plan.blocks.append(Block((x, above, z), (cell, 0.5, cell)))
