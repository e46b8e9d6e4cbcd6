"""The records of games.jsonl and errors.jsonl."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from anna_go import json_lines
from anna_go.board import MAX_SIZE, MIN_SIZE, RULES, Board, Side

VERSION = 1
GAMES_FILE, ERRORS_FILE = "games.jsonl", "errors.jsonl"
ERROR_ENDINGS = ("comm_error", "sticky_offer", "reject_loop", "retry_exhausted")
_REJECT_TAIL = 12
# Within these, a game fits in the longest line that is read.
MAX_OFFERS, _MAX_TEXTS = 100_000, 500


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def is_error(end_reason: str, error: object) -> bool:
    return end_reason in ERROR_ENDINGS or bool(error)


class Offer(BaseModel):
    """One proposed move. `text` is what the player said, and is kept for a rejected offer."""

    model_config = ConfigDict(populate_by_name=True)

    ply: int
    side: Side
    row: int | None = None
    col: int | None = None
    is_pass: bool = Field(default=False, alias="pass")
    ok: bool
    reject: str | None = None
    ms: float = 0.0
    retries: int = 0
    text: str | None = None


class Game(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: int = VERSION
    ts: str = Field(default_factory=now)
    game_id: int
    end_reason: str
    error: str | None = ""
    plies: int = 0
    n_events: int = 0
    rejects: dict[str, int] = {}
    size: int = Field(default=19, ge=MIN_SIZE, le=MAX_SIZE)
    komi: float = 7.5
    rules: str = RULES
    result: str | None = None  # as in SGF; None unless the game ended by two passes or a resignation
    black: str = ""
    white: str = ""
    moves: list[Offer]

    @property
    def is_error(self) -> bool:
        return is_error(self.end_reason, self.error)

    def board(self) -> Board:
        """Return the position after the accepted moves. Raises ValueError if they are not a legal game."""
        board = Board(self.size)
        for offer in (each for each in self.moves if each.ok):
            try:
                board.play(self._move(offer, board))
            except ValueError as error:
                raise ValueError(f"ply {len(board.moves)}: {error}") from None
        return board

    def record(self) -> dict[str, Any]:
        record = self.model_dump(by_alias=True)
        with_text = [offer for offer in record["moves"] if offer["text"] is not None]
        without = [offer for offer in record["moves"] if offer["text"] is None]
        for offer in without + with_text[:-_MAX_TEXTS]:
            del offer["text"]
        return record

    def error_record(self) -> dict[str, Any]:
        tail = [
            offer.model_dump(include={"ply", "side", "reject", "retries", "text"})
            | {"rc": [offer.row, offer.col]}
            for offer in [each for each in self.moves if not each.ok][-_REJECT_TAIL:]
        ]
        head = self.model_dump(include={"version", "ts", "game_id", "end_reason", "error", "plies"})
        return head | {"reject_tail": tail}

    def _move(self, offer: Offer, board: Board) -> int:
        if offer.side != board.to_move:
            raise ValueError(f"{offer.side} moves out of turn")
        if offer.is_pass:
            return board.pass_move
        row, col = offer.row, offer.col
        if row is None or col is None or not (0 <= row < self.size and 0 <= col < self.size):
            raise ValueError(f"row {row}, column {col} is off the board")
        return row * self.size + col


def games_file(path: Path) -> Path:
    return json_lines.file_in(path, GAMES_FILE, "anna go harden")


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Yield each line's number and its record, or None if it lacks a `game_id` or an `end_reason`."""
    for number, found in json_lines.read_versioned(path, VERSION):
        record = found or {}
        is_game = type(record.get("game_id")) is int and isinstance(record.get("end_reason"), str)
        yield number, record if is_game else None


def game_in(record: dict[str, Any] | None) -> Game | None:
    try:
        return Game.model_validate(record)
    except ValidationError:
        return None


def read_games(path: Path, on_skip: Callable[[int], object] = lambda line: None) -> Iterator[Game]:
    """Yield the games of a log. `on_skip` gets the number of each line that holds no game."""
    for number, record in read_records(path):
        if game := game_in(record):
            yield game
        else:
            on_skip(number)
