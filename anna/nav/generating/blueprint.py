"""A blueprint: a level as a list of blocks, pads and targets, with the pilot that it was made for."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from anna.nav.level import Level, Surface
from anna.nav.levels.actors import ZERO, Actor, Kind, Vector
from anna.nav.settings import PilotSettings

TICK_RATE = 60
ROUND_SIDES = 12


@dataclass(frozen=True)
class Block:
    """A box or an upright cylinder. It hangs from `top`, the centre of its upper face, and turns there."""

    top: Vector
    size: Vector
    yaw: float = 0.0  # in radians, as is `pitch`
    pitch: float = 0.0
    is_round: bool = False
    travel: Vector = ZERO  # a moving platform goes this far and back, and slows down at each end
    seconds: float = 0.0  # for the way there and back

    @property
    def turn(self) -> Rotation:
        return Rotation.from_euler("YX", (self.yaw, self.pitch))

    def reach(self, heading: float) -> float:
        """The metres from its middle to its edge, towards `heading` radians to the left of -Z."""
        if self.is_round:
            return self.size[0] / 2
        across, along = abs(math.sin(heading - self.yaw)), abs(math.cos(heading - self.yaw))
        return 1 / max(2 * across / self.size[0], 2 * along / self.size[2])

    def triangles(self) -> np.ndarray:
        sides = ROUND_SIDES if self.is_round else 4
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        upper = np.column_stack((np.sin(angles), 0 * angles, np.cos(angles))) / (2 * np.cos(np.pi / sides))
        corners = np.vstack((upper, upper - (0, 1, 0))) * self.size
        faces = [(0, n, n + 1) for n in range(1, sides - 1)]
        faces += [(sides, sides + n + 1, sides + n) for n in range(1, sides - 1)]
        for n in range(sides):
            after = (n + 1) % sides
            faces += [(n, sides + n, sides + after), (n, sides + after, after)]
        return (self.turn.apply(corners) + self.top)[np.array(faces)]

    def track(self) -> np.ndarray:
        shares = (1 - np.cos(np.linspace(0, 2 * np.pi, round(TICK_RATE * self.seconds), endpoint=False))) / 2
        return np.column_stack((shares[:, None] * self.travel, np.tile((0, 0, 0, 1), (len(shares), 1))))


@dataclass(frozen=True)
class Pad:
    volume: Block
    speed: float  # upwards, in m/s


@dataclass
class Blueprint:
    name: str
    pilot: PilotSettings
    blocks: list[Block] = field(default_factory=list)
    pads: list[Pad] = field(default_factory=list)
    targets: list[Vector] = field(default_factory=list)

    def level(self) -> Level:
        """Return the level as Godot would bake it, with `pilot` as its measured player."""
        moving = [block for block in self.blocks if block.seconds]
        actors = [
            Actor(name=f"Platform{n}", kind=Kind.PLATFORM, track=block.track().astype(np.float32))
            for n, block in enumerate(moving)
        ]
        actors += [
            Actor(name=f"Pad{n}", kind=Kind.JUMP_PAD, vector=(0, p.speed, 0)) for n, p in enumerate(self.pads)
        ]
        parts = [(block, 1, -1) for block in self.blocks if not block.seconds]
        parts += [(block, 1, n) for n, block in enumerate(moving)]
        parts += [(pad.volume, 0, n) for n, pad in enumerate(self.pads, len(moving))]
        blocks, layers, owners = zip(*parts, strict=True)
        triangles = [block.triangles() for block in blocks]
        counts = [*map(len, triangles)]
        return Level(
            triangles=np.concatenate(triangles, dtype=np.float32),
            layers=np.repeat(layers, counts).astype(np.uint32),
            surfaces=np.full(sum(counts), Surface.SOLID, np.uint8),
            targets=np.array(self.targets, np.float32).reshape(-1, 3),
            tick_rate=TICK_RATE,
            actors=tuple(actors),
            owners=np.repeat(owners, np.multiply(counts, bool(actors))).astype(np.int32),
            movement=self.pilot.model_dump(exclude_unset=True),
        )
