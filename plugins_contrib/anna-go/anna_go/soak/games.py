"""Playing games one after another."""

import itertools
import time
from collections.abc import Iterator, Mapping

from anna_go.board import Side
from anna_go.game_log import Game
from anna_go.player import Player
from anna_go.referee import Limits, play_game
from anna_go.soak.logbook import Logbook
from anna_go.text import one_line

_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 0.5, 60.0


def soak(
    logbook: Logbook,
    players: Mapping[Side, Player],
    names: Mapping[Side, str],
    limits: Limits,
    max_games: int,
    sleep_seconds: float,
) -> Iterator[Game]:
    """Play games, and yield each game once it is logged. With `max_games` 0 there is no end."""
    backoff = 0.0
    for played in range(max_games) if max_games else itertools.count():
        if played:
            time.sleep(max(sleep_seconds, backoff))
        game = play_game(players["B"], players["W"], limits, logbook.last_id + 1)
        game.black, game.white = one_line(names["B"]), one_line(names["W"])
        logbook.add(game)
        yield game
        longer = min(max(2 * backoff, _FIRST_BACKOFF_SECONDS), _LONGEST_BACKOFF_SECONDS)
        backoff = longer if game.end_reason == "comm_error" else 0.0
