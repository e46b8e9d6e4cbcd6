"""`anna go serve`."""

import itertools
import logging
import sys
from contextlib import closing, suppress
from typing import Annotated

import typer

import anna
from anna.console.options import command
from anna.console.terminal import Terminal
from anna_go.commands import options
from anna_go.commands.options import HOST, LIMITS, PORT
from anna_go.gtp.server import Server
from anna_go.gtp.session import Session
from anna_go.players import FORMS, Player, open_player
from anna_go.referee import Limits

log = logging.getLogger("anna.go")


@command()
def serve(
    terminal: Terminal,
    player: Annotated[str, typer.Argument(help=f"{FORMS}.")],
    host: Annotated[str, typer.Option(metavar="NAME", help="The address to listen on.")] = HOST,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 picks any.")] = PORT,
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Speak on stdin and stdout, for a Go program that starts engines.")
    ] = False,
    size: options.Size = LIMITS.size,
    komi: options.Komi = LIMITS.komi,
    timeout_s: options.Timeout = options.TIMEOUT_SECONDS,
    max_reject_retries: options.Retries = LIMITS.max_reject_retries,
    seed: options.Seed = None,
) -> None:
    """Offer a player over GTP, so that a Go program can play it."""
    limits, opened = Limits(size, komi, max_reject_retries=max_reject_retries), itertools.count()

    def new_player() -> Player:
        return open_player(player, seed=None if seed is None else seed + next(opened), timeout=timeout_s)

    if stdio:
        if (host, port) != (HOST, PORT):
            raise anna.InputError("--stdio listens on no address.", "Leave out --host and --port.")
        if sys.stdout is sys.stderr:
            raise anna.InputError("--stdio and --json both need the standard output.", "Leave out --json.")
        with closing(new_player()) as only, suppress(BrokenPipeError):
            Session(only, limits).converse(sys.stdin.buffer, _print)
        return
    open_player(player).close()
    with Server(host or HOST, port, new_player, limits) as server:
        if not server.socket.getsockname()[0].startswith(("127.", "::1")):
            log.warning("GTP has no password: anyone who reaches this port can use the player.")
        terminal.report = {"player": player, "host": host, "port": server.port}
        terminal.say(f"Serving {player} over GTP on {host or HOST}:{server.port}")
        server.serve_forever()


def _print(reply: bytes) -> None:
    sys.stdout.buffer.write(reply)
    sys.stdout.buffer.flush()
