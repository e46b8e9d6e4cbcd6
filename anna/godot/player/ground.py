"""A temporary test floor above the level, on which anna makes the player run, jump and climb."""

import math
from dataclasses import dataclass

import numpy as np

from anna.godot.player import fitting
from anna.godot.player.session import ON_FLOOR, YAW, Block, Held, PlayerSession, X, Y, Z

SLOWEST = 0.2  # metres a second
LOWEST_JUMP = 0.05
_OFF_FLOOR, _OFF_FLOOR_PIXELS = 0.01, 0.5
_TAP = 1 / 15  # seconds
_DROP = 1.5
_STRIDE = 0.25  # seconds over which a speed is taken
_LONGEST_RUN = 10.0
_LONGEST_RISE = 5.0
_PLATEAU = 0.005  # two speed samples that differ by less than this fraction count as top speed
_START = 0.75  # seconds of a start from rest to which the acceleration is fitted
_RELEASE_TICKS = 2  # Godot 4 reports a press or a release a tick late


class UnmeasurableError(Exception):
    """The player cannot be measured. The message is a clause such as "it did not come down after a jump"."""


@dataclass(frozen=True)
class Run:
    speed: float
    start: np.ndarray  # the distance covered by each of the first ticks
    heading: float  # the final direction of motion, in radians to the left of -Z
    veer: float  # the angle from the way that the player faced to that heading


@dataclass(frozen=True)
class Jump:
    apex: float
    seconds: float


class ProvingGround:
    """Runs movement tests. Each starts where the last ended, as a teleport would swing the camera."""

    def __init__(self, session: PlayerSession, altitude: float) -> None:
        self._session = session
        self._altitude = altitude
        self._rate = session.tick_rate
        self._off_floor = max(_OFF_FLOOR, session.view.is_2d * _OFF_FLOOR_PIXELS / session.view.pixels)
        self.knows_floor = False  # whether the body reports is_on_floor()

    def land(self, depth: float) -> float:
        """Drop the player, whose shapes reach `depth` below its origin, and return the measured gravity."""
        session = self._session
        session.lift = depth
        if session.view.is_top_down:  # the level's walls are all that could be in its way
            session.make_ghost()
            self._altitude = 0.0
            session.play(1)
            return 0.0
        session.set_floor(self._altitude)
        session.play(1)  # the floor comes to the player
        for drop in (_DROP, 3 * _DROP):  # a body may hover well above its shapes
            self._put(drop)
            fall = self._play(session.ticks(_STRIDE))
            while len(fall) < session.ticks(6) and fall[-1, Y] > -_DROP and not self._has_landed(fall, drop):
                fall = np.concatenate((fall, self._play(session.ticks(_STRIDE))))
            gains = np.diff(fall[:, Y], 2)[: max(np.diff(fall[:, Y]).argmin(), 1)] * -(self._rate**2)
            if self._has_landed(fall, drop) and fall[-1, Y] > -_DROP:
                session.lift += float(fall[-1, Y])
                self.knows_floor = bool(fall[-5:, ON_FLOOR].any())
                if len(speeding := gains[gains > 0.4]) > 2:
                    return float(np.median(speeding))
                return 2 * float(np.diff(fall[:, Y]).min() * self._rate) ** 2 / drop  # at a steady speed
        raise UnmeasurableError("it did not fall and come to rest on a floor")

    def rest(self) -> None:
        for _ in range(30):
            self._put(0.0)
            track = self._play(self._session.ticks(0.1))
            stands = track[-1, ON_FLOOR] or not self.knows_floor
            if stands and np.ptp(track[:, :3], axis=0).max() < self._off_floor / 2:
                return

    def wait(self, seconds: float) -> None:
        self._play(self._session.ticks(seconds))

    def drifts(self) -> bool:
        return _distances(self._play(self._session.ticks(_STRIDE)))[-1] / _STRIDE > SLOWEST

    def run(self, held: Held) -> Run:
        """Hold the inputs until the player's speed stops changing, and return its speed and heading."""
        self.rest()
        stride = self._session.ticks(_STRIDE)
        track, speeds = self._play(1), [0.0]
        while len(track) < self._session.ticks(_LONGEST_RUN):
            track = np.concatenate((track, self._play(stride, held)))
            speeds.append(float(_distances(track[-stride - 1 :])[-1]) * self._rate / stride)
            if len(speeds) > 4 and np.ptp(speeds[-3:]) <= 2 * _PLATEAU * max(speeds[-1], SLOWEST):
                break
        x, z = track[-1, [X, Z]] - track[-stride, [X, Z]]
        heading, covered = math.atan2(-x, -z), _distances(track)
        start = covered[(covered > 1e-4).argmax() :][: self._session.ticks(_START)]
        speed = speeds[-1] if speeds[-1] > SLOWEST else max(speeds)  # the game may fence it in
        return Run(speed, start, heading, math.remainder(heading - track[-1, YAW], math.tau))

    def turn(self, held: Held) -> float:
        """The player's turn rate in degrees a second to the left, or 0 if it does not turn on the spot."""
        self.rest()
        track = self._play(self._session.ticks(1.0), held)[-self._session.ticks(_STRIDE) - 1 :]
        if _distances(track)[-1] / _STRIDE > SLOWEST:
            return 0.0
        return math.degrees(float(np.diff(np.unwrap(track[:, YAW])).mean())) * self._rate

    def jump(self, held: Held) -> Jump | None:
        self.rest()
        heights = self._rise(held, patience=0.5)
        heights = np.concatenate((heights, self._play(self._session.ticks(0.1))[:, Y]))
        if heights.max() < LOWEST_JUMP:
            return None
        while heights[heights.argmax() :].min() > self._off_floor:
            if len(heights) > self._session.ticks(3 * _LONGEST_RISE):
                raise UnmeasurableError("it did not come down after a jump")
            heights = np.concatenate((heights, self._play(self._session.ticks(0.1))[:, Y]))
        top = int(heights.argmax())
        first = int(np.flatnonzero(np.append(0, heights[:top]) <= self._off_floor / 2)[-1])
        flight = heights[first : top + int((heights[top:] <= self._off_floor).argmax())]
        return Jump(float(heights[top]), fitting.flight_ticks(flight) / self._rate)

    def jump_cut(self, held: Held, apex: float) -> float:
        """Tap jump, and return the share of its upward speed that the player seems to keep on release."""
        self.rest()
        pressed = self._play(self._session.ticks(_TAP) + 1, held)[:, Y]
        heights = np.concatenate((pressed, self._rise({}, patience=0.0)))
        let_go = min(float(heights[len(pressed)]), 0.9 * apex)
        return math.sqrt(max(float(heights.max()) - let_go, 0) / (apex - let_go))

    def air_jumps(self, jump: Held, way: Held, most: int) -> list[float]:
        """Hold `way`, press jump again at each apex up to `most` times, and return what each press gains."""
        self.rest()
        held = {**way, **jump}
        self._rise(held, patience=0.5)
        gains: list[float] = []
        while len(gains) < most:
            released = self._play(_RELEASE_TICKS, way)[:, Y]
            heights = np.concatenate((released, self._rise(held, patience=0.15)))
            gained = heights - np.minimum.accumulate(heights)
            if gained.max() < LOWEST_JUMP or heights.min() < LOWEST_JUMP:
                break
            gains.append(float(gained.max()))
        return gains

    def start_in_air(self, forward: Held, jump: Held, gravity: float) -> np.ndarray:
        """Move forward from rest in mid-air, and return the total distance covered after each tick."""
        self.rest()
        if jump:
            for _ in range(self._rate):
                if self._play(1, jump)[0, Y] > self._off_floor:
                    break
        else:
            self._put(gravity * _START**2 / 2)
        track = self._play(_RELEASE_TICKS, jump)[-1:]
        track = np.concatenate((track, self._play(self._session.ticks(_START), {**forward, **jump})))
        covered = _distances(track)[1 : int(np.append(track[:, Y] <= self._off_floor, True).argmax())]
        return covered[int(len(covered) > 1 and covered[0] < 1e-4) :]  # as on the floor, without that delay

    def climbs_step(self, forward: Held, run: Run, height: float, radius: float) -> bool:
        gap = radius + 0.5
        track = self._walk_at(forward, run, gap, height, 0.0, seconds=1 + 2 * gap / run.speed)
        return bool(((track[:, Y] > 0.8 * height) & (_distances(track) > gap + radius)).any())

    def climbs_slope(self, forward: Held, run: Run, degrees: float, radius: float) -> bool:
        """Whether the player climbs high enough, or is still climbing when time runs out."""
        if self.knows_floor:
            gap, seconds, enough = radius + min(run.speed / 2, 3.0), 1.25, 1.0
        else:  # after a run-up, a rigid body coasts some way up a slope that it cannot climb
            gap, seconds, enough = radius + 0.1, 3.0, 10.0
        track = self._walk_at(forward, run, gap, 0.0, math.radians(degrees), seconds + gap / run.speed)
        heights = track[:, Y] * (track[:, ON_FLOOR] if self.knows_floor else 1)
        end = heights[-self._session.ticks(_STRIDE) :]
        return bool(heights.max() > enough or (end[-1] > end[0] + 0.01 and end.min() > radius / 2))

    def _walk_at(
        self, forward: Held, run: Run, gap: float, height: float, pitch: float, seconds: float
    ) -> np.ndarray:
        self.rest()
        x, _, z = self._session.feet.tolist()
        edge = (x - gap * math.sin(run.heading), self._altitude + height, z - gap * math.cos(run.heading))
        self._session.set_block(Block((40, 2, 40), edge, run.heading, pitch))
        track = self._play(self._session.ticks(min(seconds, 4.0)), forward)
        self._session.set_block(None)
        return track

    def _rise(self, held: Held, patience: float) -> np.ndarray:
        """Hold jump until the player stops rising (or for `patience` seconds), and return its heights."""
        heights = self._play(_RELEASE_TICKS + 1, held)[:, Y]
        while len(heights) < self._session.ticks(_LONGEST_RISE):
            has_risen = (heights - np.minimum.accumulate(heights)).max() > self._off_floor
            if heights[-1] <= heights[-2] and (has_risen or len(heights) > self._session.ticks(patience)):
                return heights
            heights = np.concatenate((heights, self._play(2, held)[:, Y]))
        raise UnmeasurableError(f"it flew upwards for as long as anna held {' and '.join(held)}")

    def _put(self, height: float) -> None:
        x, _, z = self._session.feet
        self._session.place((x, self._altitude + height, z))

    def _play(self, ticks: int, held: Held | None = None) -> np.ndarray:
        """Play some ticks, and return the player's state at each, with heights relative to the test floor."""
        track = self._session.play(ticks, held)
        if self._session.is_gone:
            raise UnmeasurableError("the game removed it or changed the scene while anna measured it")
        track[:, Y] -= self._altitude
        return track

    def _has_landed(self, fall: np.ndarray, drop: float) -> bool:
        return bool(fall[-1, Y] < drop - 0.1 and np.ptp(fall[-10:, Y]) < self._off_floor / 2)


def _distances(track: np.ndarray) -> np.ndarray:
    return np.append(0.0, np.cumsum(np.hypot(*np.diff(track[:, [X, Z]], axis=0).T)))
