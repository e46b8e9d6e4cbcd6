"""What a language model is told, and the move in its reply."""

import re
import string

from anna_go.board import NAMES, Board
from anna_go.vertices import COLUMNS, vertex

_MARKS = {"B": "X", "W": "O"}
_REASONS = {
    "occupied": "That point already has a stone.",
    "suicide": "That move would leave your stones without a liberty.",
    "ko": "That move would repeat an earlier position (ko).",
    "off_board": "That point is not on the board.",
    "unparsable": "That is not a move.",
}

_POINT = r"[a-z][0-9]{1,2}"
_MOVE = rf"({_POINT}|pass(?! on\b)|resign)\b"
_ECHOED_RANGE = re.compile(rf"\bA1 to {_POINT}\b", re.IGNORECASE)
# From the surest sign of a chosen move to the weakest. Within one, the last match counts.
_SIGNS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE | re.ASCII)
    for pattern in (
        rf"\b(?:my|final|(?<!'s )(?:best|next)) (?:move|answer)(?: is| will be| would be)?\W{{1,8}}{_MOVE}",
        rf"^\W{{0,8}}(?:(?:move|answer)\W{{1,8}})?{_MOVE}\W{{0,8}}$",
        rf"\bI(?:'ll|'d| will| would| shall)? (?:(?:play|choose|pick|move)(?: at| on| to)?\W{{1,4}})?{_MOVE}",
        rf"\A\W{{0,8}}{_MOVE} ?[.,;:!(-]",
        rf"(?:\*\*|\\boxed\{{|(?<!last )\b(?:move|answer)\W{{1,8}}){_MOVE}",
        rf"\b({_POINT})\b",
    )
]


def diagram(board: Board) -> str:
    size = board.size
    lines = ["   " + " ".join(COLUMNS[:size])]
    for row in range(size):
        marks = (
            next((_MARKS[side] for side, mask in board.stones.items() if mask >> point & 1), ".")
            for point in range(row * size, (row + 1) * size)
        )
        lines.append(f"{size - row:2} {' '.join(marks)}")
    return "\n".join(lines)


def question(board: Board, komi: float, *, pictured: bool = False) -> str:
    size = board.size
    lines = [f"You are playing Go as {NAMES[board.to_move]} on a {size}x{size} board, with komi {komi:g}."]
    if pictured:
        lines.append("The picture shows the board. The columns skip the letter I.")
    else:
        lines += ["X is Black, O is White and . is empty. The columns skip the letter I.", diagram(board)]
    if board.moves:
        lines.append(f"{NAMES[board.movers[-1]]}'s last move: {vertex(board.moves[-1], size)}.")
    return "\n".join([*lines, _request(size)])


def correction(code: str, size: int) -> str:
    return f"{_REASONS[code]} Choose another. {_request(size)}"


def _request(size: int) -> str:
    return (
        f"Answer with only an empty point from A1 to {COLUMNS[size - 1]}{size}, or pass. What is your move?"
    )


def move_in(reply: str) -> str:
    """Return the move that a reply settles on, or the whole reply if it names no move."""
    return _move_by(_SIGNS, reply) or _after_thinking(reply)


def move_before_cut(reply: str) -> str | None:
    """Return the move that an unfinished reply has settled on. A point that it only mentions is none."""
    whole_words = reply.rstrip(string.ascii_letters + string.digits)  # Q1 may be the start of Q16
    return _move_by(_SIGNS[:-1], whole_words)


def _move_by(signs: list[re.Pattern[str]], reply: str) -> str | None:
    said = _after_thinking(reply)
    if "<think>" not in said:  # an open tag means that the reply was cut off
        plain = _ECHOED_RANGE.sub("", said).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        for sign in signs:
            if found := sign.findall(plain):
                return found[-1]
    return None


def _after_thinking(reply: str) -> str:
    return reply.rpartition("</think>")[2].strip()
