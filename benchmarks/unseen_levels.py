"""Levels of other kinds than the bundled ones. The pretrained pilot never trained on them."""

from collections.abc import Callable

import numpy as np

from benchmarks.level_writer import LevelWriter


def terrain(side: float, squares: int) -> np.ndarray:
    """Rolling ground with some slopes too steep to climb, as 2 × squares² triangles."""
    x, z = np.meshgrid(*[np.linspace(-side / 2, side / 2, squares + 1)] * 2, indexing="ij")
    y = (
        3 * np.sin(x / 9) * np.cos(z / 11)
        + 1.2 * np.sin(x / 3.7 + z / 5)
        + 0.15 * np.sin(1.9 * x) * np.sin(2.3 * z)
    )
    y += 5 / (1 + np.exp(2 * (np.hypot(x % 90 - 20, z % 90 - 70) - 7)))  # a mesa
    points = np.stack((x, y, z), axis=-1)
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))])


def hills() -> LevelWriter:
    """90 m of open terrain in 115,200 triangles, with boulders and no fence."""
    level = LevelWriter("Hills")
    triangles = terrain(90, 240)
    level.mesh("Terrain", triangles)
    random = np.random.default_rng(0)
    for x, y, z in triangles[random.choice(len(triangles), 40), 0]:
        width, depth = random.uniform(2, 6, 2)
        level.box("Boulder", (x, y, z), (width, 6, depth), yaw=random.uniform(0, 90))
    return level


def offices() -> LevelWriter:
    """Sixteen rooms under one roof, joined by doors 1.5 m wide, with desks."""
    level = LevelWriter("Offices")
    level.yard(48)
    level.box("Roof", (0, 3.25, 0), (50, 0.5, 50))
    random = np.random.default_rng(1)
    for line in (-12, 0, 12):
        for start in (-24, -12, 0, 12):
            for along_x in (True, False):
                door = start + random.uniform(2, 8)
                closed = not along_x and line != 0 and start in (-12, 12)
                for low, high in [(start, start + 12)] if closed else [(start, door), (door + 2, start + 12)]:
                    level.wall(*(((low, line), (high, line)) if along_x else ((line, low), (line, high))))
    for x in (-18, -6, 6, 18):
        for z in (-18, -6, 6, 18):
            level.box(
                "Desk", (x + random.uniform(-2, 2), 0.4, z), (3, 0.8, 1.5), "accent", random.uniform(0, 180)
            )
    return level


def islands() -> LevelWriter:
    """Sixteen platforms at several heights over lava, with gaps of 3 m and a few narrow bridges."""
    level = LevelWriter("Islands")
    level.hazard((0, -4, 0), (90, 2, 90))
    heights = np.random.default_rng(2).choice([0, 0.5, 1.0], (4, 4))
    for (i, j), height in np.ndenumerate(heights):
        x, z = 13.0 * i - 19.5, 13.0 * j - 19.5
        level.box("Island", (x, height - 1, z), (10, 2, 10), "floor")
        if i < 3 and (i + j) % 2:
            level.ramp((x + 5, height, z), (x + 8, heights[i + 1, j], z), 1.5)
    return level


UNSEEN: dict[str, Callable[[], LevelWriter]] = {"hills": hills, "offices": offices, "islands": islands}
