"""A GTP engine as a player."""

from collections.abc import Sequence
from contextlib import suppress

from anna_go.board import Board, points
from anna_go.gtp.client import Client
from anna_go.player import Rejection
from anna_go.vertices import move_of, vertex

# The referee's rules. It counts stones as they stand, so dead ones must be captured before a pass.
GNUGO_FLAGS = (
    "--mode=gtp",
    "--chinese-rules",
    "--positional-superko",
    "--forbid-suicide",
    "--capture-all-dead",
    "--never-resign",
)


class GtpPlayer:
    """A GTP engine as a player. It is sent only the moves that it lacks, and can play both colours."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._held: list[str] = []  # the commands that lead to the engine's position; none when in doubt

    def offer(self, board: Board, komi: float, rejected: Sequence[Rejection] = ()) -> str:
        size, side = board.size, board.to_move
        stones = [(owner, point) for owner, mask in board.setup.items() for point in points(mask)]
        stones += zip(board.movers, board.moves, strict=True)
        wanted = [f"boardsize {size}", "clear_board", f"komi {komi:g}"]
        wanted += (f"play {owner} {vertex(move, size)}" for owner, move in stones)

        held, self._held = self._held, []
        for command in wanted[len(held) :] if wanted[: len(held)] == held else wanted:
            self._client.ask(command)
        text = self._client.ask(f"genmove {side}")
        # An engine may or may not have played an illegal move, so `undo` would be a guess: replay instead.
        with suppress(ValueError):
            if board.judge(move := move_of(text, size)) is None:
                self._held = [*wanted, f"play {side} {vertex(move, size)}"]
        return text

    def close(self) -> None:
        self._held = []
        self._client.close()
