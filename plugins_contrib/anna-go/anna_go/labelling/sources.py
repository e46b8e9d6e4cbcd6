"""The games in the logs, SGF files and folders that a user names."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import anna
from anna_go.board import Board
from anna_go.game_log import GAMES_FILE, read_games
from anna_go.labelling.sgf_import import read_sgf


@dataclass(frozen=True)
class Record:
    source: str
    game_id: int  # a log's own, or the game's place in an SGF file, from 1
    board: Board  # at the end
    komi: float
    is_stuck: bool = False  # the last position has no move, and needs a label too

    @property
    def turns(self) -> range:
        """The turns that need labels."""
        return range(len(self.board.moves) + self.is_stuck)

    @property
    def digest(self) -> str:
        """A hash of the game, which is the same whichever file holds the game."""
        board = self.board
        game = (board.size, self.komi + 0.0, board.setup["B"], board.setup["W"], board.to_move, board.moves)
        return hashlib.sha256(repr(game).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Skipped:
    source: str
    game_id: int | None
    reason: str


def files_in(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = [path] if path.is_file() else sorted(filter(_holds_games, path.rglob("*")))
        if not found:
            cause = (
                f"{path} holds no {GAMES_FILE} and no .sgf file." if path.is_dir() else f"There is no {path}."
            )
            raise anna.InputError(cause, "Give logs of `anna go harden`, SGF files, or folders of them.")
        files += found
    return files


def games_in(file: Path) -> Iterator[Record | Skipped]:
    source = str(file).encode(errors="replace").decode()  # a name need not be valid text
    try:
        yield from _logged(file, source) if file.suffix.lower() == ".jsonl" else _saved(file, source)
    except OSError as error:
        yield Skipped(source, None, error.strerror or "it cannot be read")


def _holds_games(path: Path) -> bool:
    is_named_so = path.name == GAMES_FILE or path.suffix.lower() == ".sgf"
    return is_named_so and path.is_file() and not path.name.startswith("._")  # macOS's notes on a file


def _logged(file: Path, source: str) -> Iterator[Record | Skipped]:
    lines: list[int] = []
    for game in read_games(file, lines.append):
        try:
            yield Record(source, game.game_id, game.board(), game.komi, game.is_error)
        except ValueError as error:
            yield Skipped(source, game.game_id, str(error))
    if lines:
        more = f", nor do {len(lines) - 1:,} more" if len(lines) > 1 else ""
        yield Skipped(source, None, f"line {lines[0]} holds no game{more}")


def _saved(file: Path, source: str) -> Iterator[Record | Skipped]:
    number = 0
    for number, game in enumerate(read_sgf(file.read_bytes()), 1):
        if isinstance(game, str):
            yield Skipped(source, number, game)
        else:
            board, komi = game
            yield Record(source, number, board, komi, is_stuck=not board.moves and any(board.setup.values()))
    if not number:
        yield Skipped(source, None, "it is not SGF, and its name does not end in .jsonl as a log's does")
