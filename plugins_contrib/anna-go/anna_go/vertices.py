"""GTP's names for points: a column letter that skips I, and a row counted from the bottom."""

import re

COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_VERTEX = re.compile(r"([A-HJ-Z])([0-9]{1,3})", re.IGNORECASE | re.ASCII)


def vertex(move: int, size: int) -> str:
    row, col = divmod(move, size)
    return "pass" if move == size * size else f"{COLUMNS[col]}{size - row}"


def coordinates(text: str, size: int) -> tuple[int, int] | None:
    """Return a vertex's row and column, which may be off the board, or None if the text is no vertex."""
    match = _VERTEX.fullmatch(text.strip())
    return (size - int(match[2]), COLUMNS.index(match[1].upper())) if match else None


def move_of(text: str, size: int) -> int:
    """Raises ValueError unless the text is a pass or a point of the board."""
    if text.strip().lower() == "pass":
        return size * size
    place = coordinates(text, size)
    if place is None or not all(0 <= each < size for each in place):
        raise ValueError(f"{text[:20]!r} is no point of a {size}x{size} board")
    return place[0] * size + place[1]
