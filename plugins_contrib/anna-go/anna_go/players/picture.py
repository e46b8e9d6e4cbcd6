"""The board as a picture, for a vision-language model or a film."""

import io

from PIL import Image, ImageDraw, ImageFont

from anna_go.board import Board, points
from anna_go.vertices import COLUMNS

_CELL = 40
_MARGIN = 56
_STONE_RADIUS = 18
_WOOD = "#dcb35c"
_FILLS = {"B": "black", "W": "white"}


def centre(point: int, size: int) -> tuple[int, int]:
    row, col = divmod(point, size)
    return _MARGIN + col * _CELL, _MARGIN + row * _CELL


def png(board: Board) -> bytes:
    file = io.BytesIO()
    drawing(board).save(file, "PNG")
    return file.getvalue()


def drawing(board: Board, caption: str = "") -> Image.Image:
    """Draw the board, with coordinates on all four sides and a red dot on the last move."""
    size = board.size
    far = _MARGIN + (size - 1) * _CELL
    width = far + _MARGIN
    image = Image.new("RGB", (width, width + _CELL * bool(caption)), _WOOD)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(20)
    for line in range(size):
        at = _MARGIN + line * _CELL
        draw.line((_MARGIN, at, far, at), "black", 2)
        draw.line((at, _MARGIN, at, far), "black", 2)
        for edge in (_MARGIN - 36, far + 36):
            draw.text((at, edge), COLUMNS[line], "black", font, anchor="mm")
            draw.text((edge, at), str(size - line), "black", font, anchor="mm")

    def disc(point: int, radius: int, fill: str) -> None:
        x, y = centre(point, size)
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill, "black")

    for side, stones in board.stones.items():
        for point in points(stones):
            disc(point, _STONE_RADIUS, _FILLS[side])
    if board.moves and board.moves[-1] != board.pass_move:
        disc(board.moves[-1], 5, "red")
    if caption:
        draw.text((width / 2, width + _CELL / 3), caption, "black", ImageFont.load_default(16), anchor="mm")
    return image
