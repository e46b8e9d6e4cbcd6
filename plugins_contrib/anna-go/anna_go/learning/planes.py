"""A position as the student sees it: planes of the board, from the mover's side."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from operator import or_

import numpy as np
from gymnasium import spaces

from anna_go.board import OTHER, Board, points
from anna_go.learning.settings import MOST_KOMI

THEIRS, LEGAL, OWN_EYES, OWN_AREA = 1, 2, 3, 4  # the planes that are read by name
PLANES = 22  # all hold 0 or 1 but the last, which is the mover's komi
_COUNTED = (1, 2, 3)  # numbers of liberties with a plane each


def observation_space(size: int) -> spaces.Box:
    return spaces.Box(-1, 1, (PLANES, size, size), np.float32)


def observe(boards: Sequence[Board], komi: float) -> np.ndarray:
    size = boards[0].size
    width = (size * size + 7) // 8
    packed = b"".join(mask.to_bytes(width, "little") for board in boards for mask in _masks(board))
    bits = np.frombuffer(packed, np.uint8).reshape(len(boards), PLANES - 1, width)
    komis = np.array([komi if board.to_move == "W" else -komi for board in boards])
    return unpack(bits, np.clip(komis / MOST_KOMI, -1, 1), size)


def pack(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pack observations into bits and a komi, in a thirtieth of the memory."""
    flat = planes.reshape(len(planes), PLANES, -1)
    return np.packbits(flat[:, :-1] > 0, axis=2, bitorder="little"), flat[:, -1, 0].copy()


def unpack(bits: np.ndarray, komis: np.ndarray, size: int) -> np.ndarray:
    planes = np.empty((len(bits), PLANES, size * size), np.float32)
    planes[:, :-1] = np.unpackbits(bits, axis=2, count=size * size, bitorder="little")
    planes[:, -1] = komis[:, None]
    return planes.reshape(-1, PLANES, size, size)


@cache
def symmetries(size: int) -> np.ndarray:
    """Return the board's 8 symmetries as permutations of the moves. The first is the identity."""
    grid = np.arange(size * size).reshape(size, size)
    return np.array(
        [[*np.rot90(each, turns).flat, size * size] for each in (grid, grid.T) for turns in range(4)]
    )


def _masks(board: Board) -> list[int]:
    me, them = board.to_move, OTHER[board.to_move]
    everywhere = (1 << board.pass_move) - 1
    legal, area = board.legal() & everywhere, board.area()
    own_chains, their_chains = list(board.chains(me)), list(board.chains(them))
    captures, ataris = (_union(free for _, free in their_chains if free.bit_count() == n) for n in (1, 2))
    last, before_last = [*(1 << move for move in board.moves[:-3:-1]), 0, 0][:2]
    return [
        board.stones[me],
        board.stones[them],
        legal,
        board.eyes(me),
        area[me],
        area[them],
        *(
            _union(stones for stones, free in chains if free.bit_count() == count)
            for chains in (own_chains, their_chains)
            for count in _COUNTED
        ),
        *_liberties_after(board, own_chains, legal & ~captures),
        captures,
        ataris,
        last & everywhere,
        before_last & everywhere,
        everywhere if last > everywhere else 0,  # the other side has just passed
        everywhere,  # which shows the edge, where a convolution pads with zeros
    ]


def _liberties_after(board: Board, chains: list[tuple[int, int]], moves: int) -> list[int]:
    """Return the moves that would leave their chain with one, two and three liberties, as three masks."""
    joined: dict[int, int] = {}
    for _, free in chains:
        for move in points(free):
            joined[move] = joined.get(move, 0) | free
    by_count = dict.fromkeys(_COUNTED, 0)
    empty, neighbours = board.empty, _neighbours(board.size)
    for move in points(moves):
        count = ((neighbours[move] & empty | joined.get(move, 0)) & ~(1 << move)).bit_count()
        if count in by_count:
            by_count[count] |= 1 << move
    return list(by_count.values())


@cache
def _neighbours(size: int) -> list[int]:
    board = Board(size)
    return [board.beside(1 << point) for point in range(size * size)]


def _union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)
