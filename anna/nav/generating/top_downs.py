"""Top-down levels: rooms with doors and clutter, on a square or an isometric grid."""

import numpy as np

from anna.nav.generating.blueprint_2d import Blueprint2D, Mover, disc, rectangle
from anna.nav.generating.bodies import spread

_ISOMETRIC = np.array([(1, 0.5), (-1, 0.5)])


def add_floor_plan(plan: Blueprint2D, random: np.random.Generator) -> None:
    cell, thick = spread(random, 3, 9), spread(random, 0.2, 1.2)
    count, shares = round(random.uniform(22, 36) / cell), random.dirichlet((2, 2, 3))
    solids = []
    for is_along_x, line, row in np.ndindex(2, count + 1, count):
        start, end = row * cell, (row + 1) * cell
        kind = "closed" if line in (0, count) else random.choice(("open", "closed", "door"), p=shares)
        width = min(1 + thick + spread(random, 0.15, 2), cell - 0.2)
        door = random.uniform(start, end - width)
        for first, last in {"open": [], "closed": [(start, end)]}.get(
            kind, [(start, door), (door + width, end)]
        ):
            wall = rectangle(first, line * cell, last + thick, line * cell + thick)
            solids.append(wall if is_along_x else wall[:, ::-1])

    side, turn = count * cell, _ISOMETRIC if random.random() < 0.4 else np.eye(2)
    middles = (np.indices((count, count)).reshape(2, -1).T + 0.5) * cell + thick / 2
    start = middles[len(middles) // 2] @ turn
    plan.solids += [each @ turn for each in solids]
    plan.start = (start[0], start[1])
    for _ in range(int(random.uniform(0, 0.05) * side**2)):
        place, kind = random.uniform(1, side - 1, 2) @ turn, random.random()
        radius = spread(random, 0.3, 0.6 if kind < 0.25 else cell / 3)
        polygon = disc(place, radius, random.choice((3, 4, 4, 10)), random.uniform(0, 7))
        if np.linalg.norm(place - start) < radius + 1.5:
            continue
        if kind < 0.03:
            x, y = random.uniform(-5, 5, 2)
            plan.movers.append(Mover(polygon, (x, y), random.uniform(4, 9)))
        else:
            (plan.strays if kind < 0.25 else plan.hazards if kind < 0.4 else plan.solids).append(polygon)
