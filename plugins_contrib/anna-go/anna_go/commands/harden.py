"""`anna go harden` and `anna go stop`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

import anna
from anna.console.options import command
from anna.console.terminal import Terminal
from anna.toolkit import shell_line
from anna_go.board import Board, Side
from anna_go.commands import options
from anna_go.commands.options import HOST, LIMITS, PORT
from anna_go.game_log import MAX_OFFERS
from anna_go.players import FORMS, Player, open_player
from anna_go.referee import Limits
from anna_go.soak import daemon
from anna_go.soak.games import soak
from anna_go.soak.logbook import ISSUES_FILE, STATUS_FILE, Logbook
from anna_go.text import one_line

_OUT_DIR = Path("logs/text_client_harden")
_OutDir = Annotated[
    Path, typer.Option("--out-dir", "--out", metavar="DIR", help="The folder of the logs and reports.")
]


@command()
def harden(
    terminal: Terminal,
    black: Annotated[
        str | None, typer.Option(metavar="PLAYER", help=f"{FORMS}.", show_default="the server")
    ] = None,
    white: Annotated[str | None, typer.Option(metavar="PLAYER", help="White, as for --black.")] = None,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="The GTP server's host.", show_default=HOST)
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Its GTP port.", show_default=str(PORT))
    ] = None,
    white_port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="A second server, for White.")
    ] = None,
    out_dir: _OutDir = _OUT_DIR,
    max_games: Annotated[int, typer.Option(min=0, metavar="N", help="Games to play; 0 for no end.")] = 0,
    max_moves: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most moves in a game, passes included.")
    ] = LIMITS.max_moves,
    timeout_s: options.Timeout = options.TIMEOUT_SECONDS,
    sleep_s: Annotated[
        float,
        typer.Option(
            min=0,
            max=options.DAY_SECONDS,
            callback=options.a_number,
            metavar="SECONDS",
            help="The pause between games.",
        ),
    ] = 0.5,
    max_reject_retries: options.Retries = LIMITS.max_reject_retries,
    size: options.Size = LIMITS.size,
    komi: options.Komi = LIMITS.komi,
    seed: options.Seed = None,
    foreground: Annotated[bool, typer.Option("--foreground", help="Do not detach.")] = False,
) -> None:
    """Play games without end, and log every illegal move and protocol fault."""
    given = {name: value for name, value in locals().items() if name not in ("terminal", "foreground")}
    folder = out_dir.expanduser().absolute()
    specs = _specs(black, white, host, port, white_port)
    if max_moves * (max_reject_retries + 1) > MAX_OFFERS:
        raise anna.InputError(
            f"A game could have more than {MAX_OFFERS:,} offers, which is too many to log.",
            "Lower --max-moves or --max-reject-retries.",
        )
    for spec in set(specs.values()):  # refuse a bad player before writing or detaching
        with closing(open_player(spec)) as player:
            if getattr(player, "size", size) != size:  # the offer raises an error that names its size
                player.offer(Board(size), komi)
    if foreground:
        limits = Limits(size, komi, max_moves, max_reject_retries)
        _play(terminal, folder, specs, limits, max_games, sleep_s, timeout_s, seed)
        return
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value is not None]
    pid = daemon.detach(folder, ["go", "harden", "--foreground", *flags])
    terminal.report = {"pid": pid, "out_dir": folder}
    terminal.say(f"The soak runs in the background, as process {pid}.")
    terminal.say(f"Status: {out_dir / STATUS_FILE}")
    where = [] if out_dir == _OUT_DIR else ["--out-dir", str(out_dir)]
    terminal.say("Stop:   ", shell_line(["anna", "go", "stop", *where]))


@command()
def stop(terminal: Terminal, out_dir: _OutDir = _OUT_DIR) -> None:
    """Stop the soak test that `anna go harden` started. The game in progress is dropped."""
    folder = out_dir.expanduser().absolute()
    if not folder.is_dir():
        raise anna.InputError(f"There is no folder {out_dir}.", "Give the --out-dir of `anna go harden`.")
    pid = daemon.stop(folder)
    terminal.report = {"stopped": pid is not None, "pid": pid, "out_dir": folder}
    none = f"No soak is running in {out_dir}. For another folder, give --out-dir."
    terminal.say(f"Stopped the soak in {out_dir}." if pid else none)


def _specs(
    black: str | None, white: str | None, host: str | None, port: int | None, white_port: int | None
) -> dict[Side, str]:
    idle = {
        "--white-port": white_port and white,
        "--port": port and black and (white or white_port),
        "--host": host and black and white,
    }
    if flag := next((name for name, is_idle in idle.items() if is_idle), None):
        raise anna.InputError(f"{flag} would have no effect: neither side uses that server.", "Leave it out.")
    server = f"tcp:{host or HOST}"
    return {"B": black or f"{server}:{port or PORT}", "W": white or f"{server}:{white_port or port or PORT}"}


def _play(
    terminal: Terminal,
    folder: Path,
    specs: dict[Side, str],
    limits: Limits,
    max_games: int,
    sleep_seconds: float,
    timeout: float,
    seed: int | None,
) -> None:
    endpoint = " against ".join(dict.fromkeys(specs.values()))
    with daemon.claim(folder), ExitStack() as stack:
        logbook = Logbook(folder, endpoint)
        stack.callback(_conclude, terminal, logbook, folder)
        opened: dict[str, Player] = {}
        for spec in dict.fromkeys(specs.values()):  # a player that has both sides has one board
            # A resumed soak must not play its first games again.
            own_seed = None if seed is None else hash((seed, logbook.last_id, len(opened))) % 2**31
            opened[spec] = stack.enter_context(closing(open_player(spec, seed=own_seed, timeout=timeout)))
        daemon.announce(folder)
        players = {side: opened[spec] for side, spec in specs.items()}
        for game in soak(logbook, players, specs, limits, max_games, sleep_seconds):
            line = f"Game {game.game_id}: {game.end_reason} after {game.plies} moves. "
            terminal.say((line + (game.error or game.result or "")).rstrip())


def _conclude(terminal: Terminal, logbook: Logbook, folder: Path) -> None:
    logbook.close()
    terminal.report = logbook.summary() | {"out_dir": folder}
    counts = "".join(f", {count:,} {one_line(name)}" for name, count in logbook.end_counts.most_common())
    terminal.say(f"Games:  {logbook.games:,} in all{counts}")
    terminal.say(f"Report: {folder / ISSUES_FILE}")
