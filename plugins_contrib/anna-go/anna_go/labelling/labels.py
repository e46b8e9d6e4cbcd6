"""The records of labels.jsonl."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

import anna
from anna_go import json_lines
from anna_go.board import MAX_SIZE, MIN_SIZE, OTHER, RULES, Board, Side, points
from anna_go.labelling.analysis import Analysis
from anna_go.labelling.sources import Record
from anna_go.vertices import move_of, vertex

VERSION = 1
LABELS_FILE = "labels.jsonl"


class Label(BaseModel):
    """The label of one position. It is self-contained, and its values are from the side to move."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: int
    source: str
    game_id: int
    digest: str
    turn: int = Field(ge=0, le=100_000)
    side: Side
    played: str | None  # None where an error ended the game
    best: str
    points_lost: float | None
    win_rate: float = Field(ge=0, le=1)
    score_lead: float
    network: str
    visits: int
    size: int = Field(ge=MIN_SIZE, le=MAX_SIZE)
    komi: float
    rules: str = RULES
    setup: dict[Side, list[str]]
    moves: list[str]  # the moves before this position, with the colours alternating
    policy: dict[str, float]
    ownership: list[float]

    @classmethod
    def of(cls, game: Record, turn: int, analyses: dict[int, Analysis], network: str, visits: int) -> Self:
        board, size, here = game.board, game.board.size, analyses[turn]
        has_move = turn < len(board.moves)
        return cls(
            version=VERSION,
            source=game.source,
            game_id=game.game_id,
            digest=game.digest,
            turn=turn,
            side=board.movers[turn] if has_move else board.to_move,
            played=vertex(board.moves[turn], size) if has_move else None,
            best=vertex(here.best, size),
            # The next turn's lead is the other side's.
            points_lost=round(here.lead + analyses[turn + 1].lead, 2) if has_move else None,
            win_rate=round(here.win_rate, 4),
            score_lead=round(here.lead, 2),
            network=network,
            visits=visits,
            size=size,
            komi=game.komi,
            setup={side: [vertex(at, size) for at in points(mask)] for side, mask in board.setup.items()},
            moves=[vertex(move, size) for move in board.moves[:turn]],
            policy={vertex(move, size): kept for move, p in enumerate(here.policy) if (kept := round(p, 5))},
            ownership=[round(each, 2) for each in here.ownership],
        )

    def board(self) -> Board:
        """Rebuild the label's position. Raises ValueError if an edit has made the position impossible."""
        black, white = ([move_of(at, self.size) for at in self.setup.get(side, ())] for side in OTHER)
        board = Board(self.size, black, white, OTHER[self.side] if len(self.moves) % 2 else self.side)
        for move in self.moves:
            board.play(move_of(move, self.size))
        return board

    def analysis(self) -> Analysis:
        policy = [0.0] * (self.size**2 + 1)
        for move, share in self.policy.items():
            policy[move_of(move, self.size)] = share
        if len(self.ownership) != self.size**2 or max(map(abs, self.ownership)) > 1:
            raise ValueError("its ownership does not fit the board")
        if min(policy) < 0 or abs(sum(policy) - 1) > 0.01:
            raise ValueError("its policy does not sum to 1")
        return Analysis(move_of(self.best, self.size), policy, self.win_rate, self.score_lead, self.ownership)


def read_labels(path: Path) -> Iterator[Label]:
    """Yield a file's labels. A line torn by a kill is skipped, and any other bad line is an error."""
    for number, record in json_lines.read_versioned(path, VERSION):
        if record is None:
            continue
        try:
            label = Label.model_validate(record)
            label.board(), label.analysis()
        except ValueError as error:
            fault = (
                f"bad or no '{error.errors()[0]['loc'][0]}'" if isinstance(error, ValidationError) else error
            )
            cause = f"Line {number} of {path} is not a label: {fault}."
            raise anna.InputError(
                cause, "Use a file that `anna go label` wrote, or remove that line."
            ) from None
        yield label
