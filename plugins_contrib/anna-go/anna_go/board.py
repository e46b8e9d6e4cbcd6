"""The referee's rules: area scoring, positional superko, no suicide.

A move is `row * size + col` from the top left, and `size * size` is a pass. A set of points is an int with
those bits set.
"""

import copy
from collections.abc import Iterable, Iterator
from typing import Literal

Side = Literal["B", "W"]
OTHER: dict[Side, Side] = {"B": "W", "W": "B"}
NAMES: dict[Side, str] = {"B": "Black", "W": "White"}
RULES = "chinese-ogs"  # KataGo's name for these rules
MIN_SIZE, MAX_SIZE = 2, 25


class IllegalMoveError(ValueError):
    def __init__(self, code: str) -> None:
        super().__init__(f"illegal move: {code}")
        self.code = code


def points(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Board:
    """A Go position with its history. `to_move` may be assigned, for records where a colour moves twice."""

    def __init__(
        self, size: int, black: Iterable[int] = (), white: Iterable[int] = (), to_move: Side = "B"
    ) -> None:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(f"a board has {MIN_SIZE} to {MAX_SIZE} lines, not {size}")
        self.size = size
        self.pass_move = size * size
        self.to_move = to_move
        self.moves: list[int] = []
        self.movers: list[Side] = []
        self._all = (1 << self.pass_move) - 1
        left_edge = self._all // ((1 << size) - 1)
        self._not_left = self._all & ~left_edge
        self._not_right = self._all & ~(left_edge << size - 1)
        self.setup = self._place(black, white)
        self.stones = dict(self.setup)
        self._ever = dict(self.setup)
        self._seen = {(self.stones["B"], self.stones["W"])}

    def copy(self) -> "Board":
        twin = copy.copy(self)
        twin.moves, twin.movers = self.moves.copy(), self.movers.copy()
        twin.stones, twin._ever, twin._seen = self.stones.copy(), self._ever.copy(), self._seen.copy()
        return twin

    def before(self, ply: int) -> "Board":
        """Return the board as it stood before move number `ply`."""
        earlier = Board(self.size, points(self.setup["B"]), points(self.setup["W"]))
        for side, move in zip(self.movers[:ply], self.moves, strict=False):
            earlier.to_move = side
            earlier.play(move)
        earlier.to_move = self.movers[ply]
        return earlier

    @property
    def empty(self) -> int:
        return self._all ^ self.stones["B"] ^ self.stones["W"]

    @property
    def both_passed(self) -> bool:
        return self.moves[-2:] == [self.pass_move] * 2

    def judge(self, move: int) -> str | None:
        """Return why a move is illegal (`off_board`, `occupied`, `suicide` or `ko`), or None if legal."""
        outcome = None if move == self.pass_move else self._after(move)
        return outcome if isinstance(outcome, str) else None

    def play(self, move: int) -> None:
        side = self.to_move
        if move != self.pass_move:
            outcome = self._after(move)
            if isinstance(outcome, str):
                raise IllegalMoveError(outcome)
            self.stones["B"], self.stones["W"] = outcome
            self._seen.add(outcome)
            self._ever[side] |= 1 << move
        self.moves.append(move)
        self.movers.append(side)
        self.to_move = OTHER[side]

    def legal(self) -> int:
        """Every legal move, the pass included."""
        empty = self.empty
        # A stone beside an empty point lives, and repeats nothing unless its colour has stood there before.
        legal = empty & self.beside(empty) & ~self._ever[self.to_move]
        for move in points(empty ^ legal):
            if not isinstance(self._after(move), str):
                legal |= 1 << move
        return legal | 1 << self.pass_move

    def eyes(self, side: Side) -> int:
        """The empty points with that side's stones all around, none of them in atari."""
        empty = self.empty
        eyes = empty & ~self.beside(self._all ^ self.stones[side])
        for chain in self._regions(self.beside(eyes), self.stones[side]):
            liberties = self.beside(chain) & empty
            if liberties.bit_count() == 1:
                eyes &= ~liberties
        return eyes

    def chains(self, side: Side) -> Iterator[tuple[int, int]]:
        """Yield the stones and the liberties of each of a side's chains."""
        empty = self.empty
        for chain in self._regions(self.stones[side], self.stones[side]):
            yield chain, self.beside(chain) & empty

    def area(self) -> dict[Side, int]:
        """Return each side's area: its stones, dead or not, and the empty points that reach only them."""
        empty = self.empty
        reach = {side: self._fill(self.beside(stones) & empty, empty) for side, stones in self.stones.items()}
        return {side: stones | reach[side] & ~reach[OTHER[side]] for side, stones in self.stones.items()}

    def score(self, komi: float) -> float:
        """Return Black's lead in points, after komi."""
        area = self.area()
        return area["B"].bit_count() - area["W"].bit_count() - komi

    def beside(self, mask: int) -> int:
        """Return the points next to any point of `mask`."""
        sideways = mask << 1 & self._not_left | mask >> 1 & self._not_right
        return sideways | mask << self.size & self._all | mask >> self.size

    def _fill(self, seed: int, within: int) -> int:
        while (grown := seed | self.beside(seed) & within) != seed:
            seed = grown
        return seed

    def _regions(self, seeds: int, within: int) -> Iterator[int]:
        while seeds:
            region = self._fill(seeds & -seeds, within)
            yield region
            seeds &= ~region

    def _without_liberty(self, seeds: int, stones: int, empty: int) -> int:
        """The chains among `stones` that hold a seed and touch no empty point."""
        breathing, dead = self.beside(empty), 0
        while seeds := seeds & ~breathing:
            chain = seeds & -seeds
            while not chain & breathing and (grown := chain | self.beside(chain) & stones) != chain:
                chain = grown
            if not chain & breathing:
                dead |= chain
            seeds &= ~chain
        return dead

    def _after(self, move: int) -> tuple[int, int] | str:
        """Return Black's and White's stones after a move, or the reason that the move is illegal."""
        if not 0 <= move < self.pass_move:
            return "off_board"
        stone, empty = 1 << move, self.empty
        if not stone & empty:
            return "occupied"
        empty ^= stone
        own, other = self.stones[self.to_move] | stone, self.stones[OTHER[self.to_move]]
        captured = self._without_liberty(self.beside(stone) & other, other, empty)
        if not captured and self._without_liberty(stone, own, empty):
            return "suicide"
        position = (own, other ^ captured) if self.to_move == "B" else (other ^ captured, own)
        return "ko" if position in self._seen else position

    def _place(self, black: Iterable[int], white: Iterable[int]) -> dict[Side, int]:
        blacks, whites = set(black), set(white)
        if blacks & whites or not all(0 <= point < self.pass_move for point in blacks | whites):
            raise ValueError("the setup stones overlap, or lie off the board")
        stones: dict[Side, int] = {"B": sum(1 << at for at in blacks), "W": sum(1 << at for at in whites)}
        empty = self._all ^ stones["B"] ^ stones["W"]
        if any(self._without_liberty(each, each, empty) for each in stones.values()):
            raise ValueError("some setup stones have no liberty")
        return stones
