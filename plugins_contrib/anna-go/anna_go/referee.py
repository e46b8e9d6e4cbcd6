"""Asking players for moves, judging their offers, and ending the game."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from anna_go.board import OTHER, Board
from anna_go.game_log import Game, Offer
from anna_go.player import CommError, Player, Rejection
from anna_go.text import one_line
from anna_go.vertices import coordinates, move_of

_STICKY_OFFERS = 3


@dataclass(frozen=True)
class Limits:
    size: int = 19
    komi: float = 7.5
    max_moves: int = 360
    max_reject_retries: int = 8


@dataclass
class Ply:
    """The outcome of asking for one move: a legal `move`, or else an `end_reason`."""

    offers: list[Offer] = field(default_factory=list)
    move: int | None = None
    end_reason: str = ""
    error: str = ""


def play_game(black: Player, white: Player, limits: Limits, game_id: int = 0) -> Game:
    board, offers = Board(limits.size), []
    end_reason, error, result = "max_moves", "", None  # no result, as dead stones would count as alive
    while len(board.moves) < limits.max_moves:
        ply = ask(black if board.to_move == "B" else white, board, limits.komi, limits.max_reject_retries)
        offers += ply.offers
        if ply.move is None:
            end_reason, error = ply.end_reason, ply.error
            result = f"{OTHER[board.to_move]}+R" if end_reason == "resign" else None
            break
        board.play(ply.move)
        if board.both_passed:
            end_reason, result = "two_passes", counted_result(board, limits.komi)
            break
    return Game(
        game_id=game_id,
        end_reason=end_reason,
        error=error,
        plies=len(board.moves),
        n_events=len(offers),
        rejects=Counter(offer.reject for offer in offers if offer.reject),
        size=limits.size,
        komi=limits.komi,
        result=result,
        moves=offers,
    )


def counted_result(board: Board, komi: float) -> str:
    lead = board.score(komi)
    return f"{'B' if lead > 0 else 'W'}+{abs(lead):g}" if lead else "0"


def ask(player: Player, board: Board, komi: float, max_retries: int) -> Ply:
    """Ask the side to move until it offers a legal move, which is not yet played, or the game ends."""
    offers: list[Offer] = []
    rejected: list[Rejection] = []
    while True:
        began = time.perf_counter()
        try:
            text = player.offer(board, komi, tuple(rejected)).strip()
        except CommError as error:
            return Ply(offers, end_reason="comm_error", error=one_line(f"{board.to_move}: {error}"))
        if text.lower() == "resign":
            return Ply(offers, end_reason="resign")
        offer = _judged(text, board, ms=round((time.perf_counter() - began) * 1000, 1), retries=len(offers))
        offers.append(offer)
        if offer.reject is None:
            return Ply(offers, move_of(text, board.size))
        rejected.append(Rejection(text, offer.reject))
        said = [coordinates(each.text, board.size) or each.text.casefold() for each in rejected]
        if ending := _ending(said, max_retries):
            codes = ", ".join(sorted({each.code for each in rejected}))
            return Ply(offers, end_reason=ending, error=f"{board.to_move}: {ending} ({codes})")


def _judged(text: str, board: Board, ms: float, retries: int) -> Offer:
    is_pass, place = text.lower() == "pass", coordinates(text, board.size)
    try:
        code = board.judge(move_of(text, board.size))
    except ValueError:
        code = "off_board" if place else "unparsable"
    row, col = place or (None, None)
    offer = Offer(ply=len(board.moves), side=board.to_move, row=row, col=col, ok=not code, reject=code)
    offer.is_pass, offer.ms, offer.retries = is_pass, ms, retries
    offer.text = one_line(text) if code else None
    return offer


def _ending(rejected: Sequence[object], max_retries: int) -> str | None:
    if len(rejected) >= _STICKY_OFFERS and len(set(rejected[-_STICKY_OFFERS:])) == 1:
        return "sticky_offer"
    for length in range(2, len(rejected) // 2 + 1):
        if rejected[-length:] == rejected[-2 * length : -length]:  # a repeat of one offer was caught above
            return "reject_loop"
    return "retry_exhausted" if len(rejected) > max_retries else None
