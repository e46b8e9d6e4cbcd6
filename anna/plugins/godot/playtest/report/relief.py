"""A 3D level from above, shaded by height. It is a picture, so its size does not grow with the triangles."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from anna.nav.level import Level, Surface
from anna.nav.pilot import Y
from anna.plugins.godot.playtest.report.frame import Frame
from anna.plugins.godot.playtest.report.shapes import mask_of

_SHADES = ("#b8b1a6", "#dfd7c6", "#fdf3d6")  # from low to high, as the legend in page.css has them
_DETAIL = 1.4  # pixels to a unit of the map
_STEPS = 32  # of shade
_NOTHING, _LEDGE, _WALL, _DEADLY = 0, _STEPS + 1, _STEPS + 2, _STEPS + 3
_OTHER_COLOURS = bytes.fromhex("747c88 4c525c eeaaa2")
_LEAST_LEDGE = 0.3  # metres
_BATCH = 2_000_000  # pixels


@dataclass(frozen=True)
class Relief:
    url: str
    tops: np.ndarray  # the height that each pixel shows
    sorts: list[str]  # what it shows besides floors

    def hides(self, frame: Frame, points: np.ndarray) -> np.ndarray:
        """Which of these points lie under a floor that the picture shows."""
        x, y = np.clip(frame.plot(points) * _DETAIL, 0, np.subtract(self.tops.shape[::-1], 1)).astype(int).T
        return self.tops[y, x] > points[:, Y] + 1


def relief(frame: Frame, level: Level, heights: tuple[float, float], ceiling: float) -> Relief:
    """The level with all above `ceiling` cut away. `heights` get the first and last shade."""
    width, height = np.ceil(frame.size * _DETAIL).astype(int).tolist()
    hazards = level.hazards()
    shown = np.flatnonzero(level.stops(mask_of(level)) | hazards)
    corners = np.dstack((frame.plot(level.triangles[shown]) * _DETAIL, level.triangles[shown][..., Y]))
    low, high = corners.min(axis=1), corners.max(axis=1)
    is_near = ((high[:, :2] > 0) & (low[:, :2] < (width, height))).all(axis=1)
    is_closed = ((level.surfaces[shown] & Surface.SOLID) != 0) & ~hazards[shown]
    is_below, is_above = is_near & (low[:, 2] <= ceiling), is_near & (high[:, 2] > ceiling)

    tops, deadly = np.full((2, width * height), -np.inf, np.float32)
    for chosen, highest in ((~hazards[shown], tops), (hazards[shown], deadly)):
        for pixels, ups, _ in _covered(corners[is_below & chosen], width, height):
            np.maximum.at(highest, pixels[ups <= ceiling], ups[ups <= ceiling])
    # The ceiling is inside a solid where the faces above it that look up and down do not cancel out.
    winding = np.zeros(width * height, np.int32)
    for pixels, ups, facings in _covered(corners[is_above & is_closed], width, height):
        np.add.at(winding, pixels[ups > ceiling], facings[ups > ceiling])

    ground, is_floor = np.maximum(tops, heights[0] - 1e4).reshape(height, width), np.isfinite(tops)
    share = np.clip((ground - heights[0]) / (heights[1] - heights[0]), 0, 1)
    colours = np.where(is_floor.reshape(share.shape), 1 + np.round(share * (_STEPS - 1)), _NOTHING)
    # A kill plane under the whole level is as good as the void, and would only turn the map red.
    colours.flat[(deadly >= tops) & (deadly > heights[0] - 1)] = _DEADLY
    colours[_ledges(ground, max(_LEAST_LEDGE, 2 / (frame.scale * _DETAIL)))] = _LEDGE
    colours.flat[winding != 0] = _WALL
    picture = Image.frombytes("P", (width, height), colours.astype(np.uint8).tobytes())
    pen = ImageDraw.Draw(picture)
    for cut in _section(corners[is_below & is_above & ~hazards[shown]], ceiling).tolist():
        pen.line(cut, _WALL, 2)
    sorts = [sort for sort, colour in (("wall", _WALL), ("deadly", _DEADLY)) if picture.histogram()[colour]]
    return Relief(_as_url(picture), ground, sorts)


def _covered(corners: np.ndarray, width: int, height: int) -> Iterator[tuple[np.ndarray, ...]]:
    """In batches, the pixels in each triangle, with its height there and which way it faces."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    boxes = np.ceil(np.clip(corners[..., :2], 0, (width, height)) - 0.5)
    tops, sizes = boxes[..., 1].min(axis=1).astype(int), np.ptp(boxes, axis=1).astype(int)
    seen = np.flatnonzero((np.abs(normals[:, 2]) > 1e-6) & sizes.all(axis=1))
    batches = np.cumsum(sizes[seen].prod(axis=1)) // _BATCH
    for batch in np.split(seen, np.flatnonzero(np.diff(batches)) + 1):
        owners, rows = batch.repeat(sizes[batch, 1]), _counted(tops[batch], sizes[batch, 1])
        starts, y = corners[owners], rows[:, None] + 0.5
        ends = np.roll(starts, -1, axis=1)
        crosses = (starts[..., 1] < y) != (ends[..., 1] < y)
        along = (y - starts[..., 1]) / np.where(crosses, ends[..., 1] - starts[..., 1], 1)
        x = np.ceil(np.clip(starts[..., 0] + along * (ends[..., 0] - starts[..., 0]), 0, width) - 0.5)
        lefts = x.min(axis=1, where=crosses, initial=width).astype(int)
        counts = np.maximum(x.max(axis=1, where=crosses, initial=0).astype(int) - lefts, 0)
        slopes, origins = -normals[owners, :2] / normals[owners, 2:], starts[:, 0]
        at_zero = origins[:, 2] + (slopes * (np.insert(y, 0, 0.5, axis=1) - origins[:, :2])).sum(axis=1)
        columns = _counted(lefts, counts)
        yield (
            (rows * width).repeat(counts) + columns,
            (at_zero.repeat(counts) + slopes[:, 0].repeat(counts) * columns).astype(np.float32),
            np.sign(normals[owners, 2]).astype(np.int32).repeat(counts),
        )


def _counted(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Ranges of these lengths from these numbers, end to end."""
    return np.arange(counts.sum()) + (firsts - np.cumsum(counts) + counts).repeat(counts)


def _ledges(ground: np.ndarray, least: float) -> np.ndarray:
    padded = np.pad(ground, 1, mode="edge")
    lowest = np.minimum.reduce([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])
    return ground - lowest > least


def _section(corners: np.ndarray, ceiling: float) -> np.ndarray:
    """The two ends of the line along which the ceiling cuts each triangle."""
    ends = np.roll(corners, -1, axis=1)
    crosses = (corners[..., 2] > ceiling) != (ends[..., 2] > ceiling)
    starts, ways = corners[crosses], (ends - corners)[crosses]
    points = starts[:, :2] + ways[:, :2] * (ceiling - starts[:, 2:]) / ways[:, 2:]
    return np.unique(np.clip(points, -1e5, 1e5).round().reshape(-1, 4), axis=0)


def _as_url(picture: Image.Image) -> str:
    stops = np.array([list(bytes.fromhex(shade[1:])) for shade in _SHADES])
    ramp = [np.interp(np.linspace(0, len(stops) - 1, _STEPS), range(len(stops)), each) for each in stops.T]
    picture.putpalette(bytes(3) + np.transpose(ramp).astype(np.uint8).tobytes() + _OTHER_COLOURS)
    picture.save(file := io.BytesIO(), "png", transparency=_NOTHING)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
