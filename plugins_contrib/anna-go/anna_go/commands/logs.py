"""`anna go replay` and `anna go export`."""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

import anna
from anna.console.figures import counted
from anna.console.options import command
from anna.console.terminal import Terminal
from anna_go.commands import options
from anna_go.game_log import ERRORS_FILE, GAMES_FILE, Game, games_file, read_games
from anna_go.players import FORMS, open_player
from anna_go.referee import ask
from anna_go.soak.sgf_export import to_sgf
from anna_go.text import one_line
from anna_go.vertices import vertex

log = logging.getLogger("anna.go")

_Log = Annotated[Path, typer.Argument(metavar="LOG", help=f"A {GAMES_FILE}, or its folder.")]
_Ids = Annotated[
    list[int] | None, typer.Option("--game", metavar="ID", help="This game; repeat it for more.")
]


@command()
def replay(
    terminal: Terminal,
    source: _Log,
    player: Annotated[str, typer.Option("--player", metavar="PLAYER", help=f"{FORMS}.")],
    ids: _Ids = None,
    timeout_s: options.Timeout = options.TIMEOUT_SECONDS,
    max_reject_retries: options.Retries = options.LIMITS.max_reject_retries,
    seed: options.Seed = None,
) -> None:
    """Replay the last position of each error game to a player. Exits with 3 if the player fails again."""
    rows = []
    with closing(open_player(player, seed=seed, timeout=timeout_s)) as opened:
        for game in _chosen(source, ids, errors_only=not ids):
            ply = ask(opened, game.board(), game.komi, max_reject_retries)
            move = None if ply.move is None else vertex(ply.move, game.size)
            rejected = [{"text": each.text, "reject": each.reject} for each in ply.offers if not each.ok]
            now = {"move": move, "end_reason": ply.end_reason or None, "error": ply.error}
            rows.append({"game_id": game.game_id, "was": game.end_reason, **now, "rejected": rejected})
            outcome = f"plays {move}" if move else ply.error or "resigns"
            terminal.say(f"Game {game.game_id} ({one_line(game.end_reason)}): now {outcome}")
            for each in rejected:
                terminal.say(f"  {each['reject']}: {each['text']}")
    failed = sum(bool(row["error"]) for row in rows)
    terminal.report = {"replayed": len(rows), "failed": failed, "games": rows}
    if failed:
        raise anna.GateError(f"The player failed in {failed} of {len(rows)} positions.")
    terminal.say(f"The player failed in 0 of {len(rows)} positions." if rows else "There are no error games.")


@command()
def export(
    terminal: Terminal,
    source: _Log,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write.", show_default="sgf, beside the log")
    ] = None,
    ids: _Ids = None,
    errors: Annotated[bool, typer.Option("--errors", help="Only the error games.")] = False,
) -> None:
    """Write logged games as SGF files, with rejected offers as comments."""
    folder = out or games_file(source).parent / "sgf"
    if any(each.is_file() for each in (folder, *folder.parents)):
        raise anna.InputError(f"{folder} is not a folder.", "Choose another --out.")
    files: dict[Path, None] = {}
    for game in _chosen(source, ids, errors_only=errors):
        path, repeats = folder / f"game-{game.game_id:06}.sgf", 1
        while path in files:  # logs that were joined repeat their numbers
            repeats += 1
            path = folder / f"game-{game.game_id:06}-{repeats}.sgf"
        with anna.atomic_write(path) as file:
            file.write(to_sgf(game))
        files[path] = None
    terminal.report = {"games": len(files), "out": folder, "files": list(files)}
    terminal.say(f"Wrote {counted(len(files), 'game')} to {folder}.")


def _chosen(source: Path, ids: list[int] | None, *, errors_only: bool) -> Iterator[Game]:
    """Yield the chosen games whose moves are legal, and warn about the others."""
    path = games_file(source)
    if path.name == ERRORS_FILE:  # it has no moves
        path = games_file(path.parent)
    skipped: list[int] = []
    found = set()
    for game in read_games(path, skipped.append):
        found.add(game.game_id)
        if (ids and game.game_id not in ids) or (errors_only and not game.is_error):
            continue
        try:
            game.board()
        except ValueError as error:
            if ids:
                raise anna.InputError(f"Game {game.game_id} of {path} is damaged: {error}.") from None
            log.warning("Skipped game %d: %s.", game.game_id, error)
        else:
            yield game
    if skipped and not found:
        raise anna.InputError(
            f"{path} holds no games.", f"Give a {GAMES_FILE} of `anna go harden`, in UTF-8."
        )
    if skipped:
        log.warning("Lines of %s that hold no game: %d, from line %d.", path, len(skipped), skipped[0])
    if missing := sorted(set(ids or ()) - found):
        raise anna.InputError(f"{path} has no game {missing[0]}.", f"Its highest is {max(found, default=0)}.")
