"""The queries to KataGo's analysis engine, and its answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from anna_go.board import RULES, Board, points
from anna_go.vertices import move_of, vertex


@dataclass(frozen=True)
class Query:
    """A request to analyse some turns of a game. Turn t is the position after t of the board's moves."""

    board: Board
    komi: float
    turns: Sequence[int]

    def to_json(self, visits: int) -> dict[str, Any]:
        board, size = self.board, self.board.size
        return {
            "initialStones": [
                [side, vertex(point, size)]
                for side, stones in board.setup.items()
                for point in points(stones)
            ],
            "initialPlayer": board.movers[0] if board.moves else board.to_move,
            "moves": [
                [side, vertex(move, size)] for side, move in zip(board.movers, board.moves, strict=True)
            ],
            "rules": RULES,
            "komi": self.komi,
            "boardXSize": size,
            "boardYSize": size,
            "analyzeTurns": list(self.turns),
            "maxVisits": visits,
            "includePolicy": True,
            "includeOwnership": True,
            "overrideSettings": {"reportAnalysisWinratesAs": "SIDETOMOVE"},
        }


@dataclass(frozen=True)
class Analysis:
    """KataGo's analysis of one position, from the side to move."""

    best: int
    policy: list[float]  # by move: shares of the visits, or the network's prior if nothing was searched
    win_rate: float
    lead: float
    ownership: list[float]

    @classmethod
    def of(cls, reply: Mapping[str, Any], size: int) -> Self:
        if searched := reply["moveInfos"]:
            weights = [0.0] * (size * size + 1)
            for each in searched:
                weights[move_of(each["move"], size)] = each["visits"]
            best = move_of(min(searched, key=lambda each: each["order"])["move"], size)
        else:
            weights = [max(prior, 0.0) for prior in reply["policy"]]  # an illegal move has -1
            best = weights.index(max(weights))
        total, root = sum(weights), reply["rootInfo"]
        policy = [weight / total for weight in weights]
        return cls(best, policy, root["winrate"], root["scoreLead"], reply["ownership"])
