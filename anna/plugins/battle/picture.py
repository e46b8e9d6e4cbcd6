"""Draws a battle from above. An agent pales as it loses health, and a bar shows each army's survivors."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from anna import Film
from anna.plugins.battle.field import Battlefield

_CYCLES_PER_SECOND = 8
_WIDTH = 450
_HEADER = 36
_GROUND, _WALL, _INK = (247, 245, 240), (90, 90, 96), (40, 40, 44)
_COLOURS = {"red": (214, 57, 44), "blue": (36, 104, 204)}


class Camera:
    """Records one battle as a video, and ignores the battles after it."""

    def __init__(self) -> None:
        self.film = Film(_CYCLES_PER_SECOND)
        self._next_cycle = 0

    def shoot(self, field: Battlefield) -> None:
        if field.cycles == self._next_cycle:
            self.film.add(draw(field))
            self._next_cycle += 1
        else:
            self._next_cycle = -1


def draw(field: Battlefield) -> np.ndarray:
    state = field.state()
    cell = max(3, _WIDTH // len(state))
    width = cell * len(state)
    image = Image.new("RGB", (width, _HEADER + width), _GROUND)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    pen.rectangle((0, _HEADER, width - 1, _HEADER + width - 1), outline=_WALL, width=cell)
    pen.text((width / 2, 15), f"cycle {field.cycles}", _INK, font, "mm")
    for army, channel, edge, inwards in ((field.red, 1, 0, 1), (field.blue, 3, width, -1)):
        colour, left = _COLOURS[army.side], army.size - army.losses
        pen.text((edge + 8 * inwards, 15), f"{army.side} {left}", colour, font, "lm" if inwards > 0 else "rm")
        if left:
            pen.line(
                (edge, _HEADER - 4, edge + inwards * left / army.size * width / 2, _HEADER - 4), colour, 4
            )
        for x, y in np.argwhere(state[..., channel]):
            strength = 0.3 + 0.7 * state[x, y, channel + 1]
            shade = tuple(round(strength * own + (1 - strength) * 255) for own in colour)
            corner = (x * cell, _HEADER + y * cell)
            pen.ellipse((*corner, corner[0] + cell - 1, corner[1] + cell - 1), shade)
    return np.asarray(image)
