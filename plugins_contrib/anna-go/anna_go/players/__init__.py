"""Players, by the names that users give them."""

import random
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import anna
from anna_go.child import find_engine
from anna_go.gtp.client import Client
from anna_go.gtp.links import PipeLink, SocketLink
from anna_go.player import CommError, Player, Rejection
from anna_go.players.aimless import RandomPlayer
from anna_go.players.engine import GNUGO_FLAGS, GtpPlayer

__all__ = ["FORMS", "CommError", "Player", "Rejection", "open_player"]

FORMS = "`random`, `gnugo[:LEVEL]`, `gtp:COMMAND`, `tcp:HOST:PORT`, `model:FILE` or `chat:URL[,NAME=VALUE]`"


def open_player(spec: str, *, seed: int | None = None, timeout: float = 240.0) -> Player:
    """Return the player that `spec` names. Nothing starts or connects until it is asked for a move."""
    kind, _, rest = spec.partition(":")
    if spec.endswith(".zip") and kind not in ("gtp", "model", "chat"):  # a bare model path, as for --opponent
        kind, rest = "model", spec
    if spec == "random":
        return RandomPlayer(seed)
    if kind == "gnugo":
        return GtpPlayer(Client(partial(PipeLink, _gnugo(rest or "1", seed)), timeout))
    if kind == "gtp":
        return GtpPlayer(Client(partial(PipeLink, _command(rest)), timeout))
    if kind == "tcp":
        return GtpPlayer(Client(partial(SocketLink, *_address(rest), timeout), timeout))
    if kind == "model":
        from anna_go.learning.player import ModelPlayer

        return ModelPlayer(Path(rest).expanduser(), seed)
    if kind == "chat":
        from anna_go.players.chat import ChatPlayer

        return ChatPlayer(rest, timeout)
    raise anna.InputError(f"Unknown player '{kind}'.", f"Give {FORMS}.")


def _gnugo(level: str, seed: int | None) -> list[str]:
    if level not in map(str, range(11)):
        raise anna.InputError(f"GNU Go has no level '{level}'.", "Give 0 to 10, as in gnugo:1.")
    own_seed = random.Random(seed).randrange(1, 2**31)  # GNU Go would take 0 to mean the clock
    return [find_engine("gnugo"), *GNUGO_FLAGS, f"--level={level}", f"--seed={own_seed}"]


def _command(line: str) -> list[str]:
    hint = 'Give a program and its arguments, as in "gtp:gnugo --mode gtp".'
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""  # a backslash separates folders
    try:
        program, *arguments = words
    except ValueError:
        raise anna.InputError(f"'{line}' is not a command.", hint) from None
    if shutil.which(program) is None:
        raise anna.InputError(f"{program} is not a program that can be run.", hint)
    return [program, *arguments]


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    try:
        if host.encode("idna") and 0 < int(port) < 2**16:
            return host.strip("[]"), int(port)
    except ValueError:
        pass
    raise anna.InputError(f"'{text}' is not a host and a port.", "Write it as tcp:127.0.0.1:9319.")
