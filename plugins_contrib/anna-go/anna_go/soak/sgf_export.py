"""A logged game as SGF."""

from collections import defaultdict

from sgfmill import sgf

from anna_go.game_log import Game
from anna_go.text import one_line


def to_sgf(game: Game) -> bytes:
    """Return a game as SGF, with rejected offers as comments. Raises ValueError if the game is illegal."""
    board = game.board()
    record = sgf.Sgf_game(game.size)
    root = record.get_root()
    facts = {"GN": f"game {game.game_id}", "DT": game.ts[:10], "PB": game.black, "PW": game.white}
    for name, text in (facts | {"RU": "Chinese", "RE": game.result or "Void"}).items():
        root.set(name, one_line(text))
    root.set("KM", game.komi)

    notes = defaultdict(list)
    ply = 0
    for offer in game.moves:
        ply += offer.ok
        if not offer.ok:
            notes[ply].append(f"{offer.side} was rejected ({offer.reject}): {offer.text or ''}")
    notes[ply].append(f"End: {game.end_reason}. {game.error or ''}".strip())

    nodes = [root]
    for side, move in zip(board.movers, board.moves, strict=True):
        nodes.append(record.extend_main_sequence())
        row, col = divmod(move, game.size)
        nodes[-1].set_move(side.lower(), None if move == board.pass_move else (game.size - 1 - row, col))
    for ply, lines in notes.items():
        nodes[ply].set("C", "\n".join(map(one_line, lines)))
    return record.serialise()
