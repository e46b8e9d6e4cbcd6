"""Answering one GTP controller on behalf of a player."""

import inspect
import math
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import IO

import anna
from anna_go.board import Board, Side
from anna_go.player import Player
from anna_go.players.prompt import diagram
from anna_go.referee import Limits, ask, counted_result
from anna_go.text import one_line
from anna_go.vertices import move_of, vertex

MAX_COMMAND_BYTES = 8192
MAX_MOVES = 10_000
_COLOURS: dict[str, Side] = {"b": "B", "black": "B", "w": "W", "white": "W"}
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_HTTP = re.compile(rb"[A-Z]+ \S+ HTTP/")


class Session:
    """A GTP session with one controller. A command's handler fails by raising ValueError."""

    def __init__(self, player: Player, limits: Limits) -> None:
        self._player = player
        self._only_size: int | None = getattr(player, "size", None)
        self._board = Board(self._only_size or limits.size)
        self._komi = limits.komi
        self._max_retries = limits.max_reject_retries
        self._has_quit = False
        self._commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "anna-go",
            "version": lambda: version("anna-go"),
            "known_command": lambda name: str(name in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": self._quit,
            "boardsize": self._boardsize,
            "clear_board": lambda: self._boardsize(str(self._board.size)),
            "komi": self._set_komi,
            "fixed_handicap": self._fixed_handicap,
            "place_free_handicap": self._fixed_handicap,
            "set_free_handicap": self._set_free_handicap,
            "play": self._play,
            "genmove": self._genmove,
            "undo": self._undo,
            "showboard": lambda: "\n" + diagram(self._board),
            "final_score": lambda: counted_result(self._board, self._komi),
        }

    def converse(self, commands: IO[bytes], send: Callable[[bytes], object]) -> None:
        while not self._has_quit and (line := commands.readline(MAX_COMMAND_BYTES + 1)):
            if len(line) > MAX_COMMAND_BYTES:
                send(b"? line too long\n\n")
                return
            if _HTTP.match(line):  # or any web page could post commands to a loopback port
                return
            if reply := self.answer(line.decode(errors="replace")):
                send(reply.encode())

    def answer(self, line: str) -> str:
        """Return the GTP reply to a line, or "" for a blank line or a comment."""
        words = _CONTROL.sub("", line).partition("#")[0].split()
        if not words:
            return ""
        number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
        try:
            return f"={number} {self._run(*words) or ''}\n\n"
        except (ValueError, anna.AnnaError) as error:
            reason = " ".join(str(error).splitlines())
            return f"?{number} {one_line(reason)}\n\n"

    def _run(self, name: str = "", *arguments: str) -> str | None:
        if name not in self._commands:
            raise ValueError("unknown command")
        try:
            inspect.signature(self._commands[name]).bind(*arguments)
        except TypeError:
            raise ValueError("syntax error") from None
        return self._commands[name](*arguments)

    def _quit(self) -> None:
        self._has_quit = True

    def _boardsize(self, size: str) -> None:
        with suppress(ValueError):
            if self._only_size in (None, int(size)):
                self._board = Board(int(size))
                return
        raise ValueError("unacceptable size")

    def _set_komi(self, komi: str) -> None:
        self._komi = _number(komi)

    def _fixed_handicap(self, count: str) -> str:
        size = self._board.size
        vertices = [vertex(row * size + col, size) for row, col in _star_points(int(_number(count)), size)]
        self._set_free_handicap(*vertices)
        return " ".join(vertices)

    def _set_free_handicap(self, *vertices: str) -> None:
        if any(self._board.stones.values()):
            raise ValueError("board not empty")
        size = self._board.size
        self._board = Board(size, black=[move_of(each, size) for each in vertices], to_move="W")

    def _play(self, colour: str, point: str) -> None:
        self._give_turn(colour)
        try:
            self._board.play(move_of(point, self._board.size))
        except ValueError:
            raise ValueError("illegal move") from None

    def _genmove(self, colour: str) -> str:
        self._give_turn(colour)
        ply = ask(self._player, self._board, self._komi, self._max_retries)
        if ply.error:
            raise ValueError(ply.error)
        if ply.move is None:
            return "resign"
        self._board.play(ply.move)
        return vertex(ply.move, self._board.size)

    def _undo(self) -> None:
        if not self._board.moves:
            raise ValueError("cannot undo")
        self._board = self._board.before(len(self._board.moves) - 1)

    def _give_turn(self, colour: str) -> None:
        if colour.lower() not in _COLOURS:
            raise ValueError("syntax error")
        if len(self._board.moves) >= MAX_MOVES:
            raise ValueError("too many moves")
        self._board.to_move = _COLOURS[colour.lower()]


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise ValueError("syntax error")


def _star_points(count: int, size: int) -> list[tuple[int, int]]:
    """Return the rows and columns of GTP's fixed handicap stones."""
    if size < 7 or not 2 <= count <= (9 if size % 2 and size > 7 else 4):
        raise ValueError("invalid number of stones")
    near = 3 if size >= 13 else 2
    far, middle = size - 1 - near, size // 2
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    centre = [(middle, middle)] if count > 4 and count % 2 else []
    return (corners + sides)[: count - len(centre)] + centre
