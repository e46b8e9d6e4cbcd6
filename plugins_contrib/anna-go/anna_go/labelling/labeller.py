"""Labels the turns of games that labels.jsonl does not hold yet."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cache
from itertools import groupby
from pathlib import Path

import anna
from anna_go import json_lines
from anna_go.labelling.analysis import Query
from anna_go.labelling.engine import LARGEST_BOARD, Answer, Engine
from anna_go.labelling.installation import Installation
from anna_go.labelling.labels import Label, read_labels
from anna_go.labelling.sources import Record, Skipped
from anna_go.text import one_line

log = logging.getLogger("anna.go")

_Job = tuple[Record, list[int]]  # a game, and the turns that have no label yet


class Labeller:
    def __init__(self, file: Path, katago: Installation, *, visits: int, threads: int) -> None:
        self.labelled = 0  # games
        self.skipped: list[Skipped] = []
        self._file, self._katago, self._visits, self._threads = file, katago, visits, threads
        self._met_again: Counter[str] = Counter()
        self._refused: set[str] = set()
        self._done: dict[str, int] = defaultdict(int)  # by a game's digest, with a bit for each turn
        for label in read_labels(file) if file.exists() else ():
            if (label.network, label.visits) != (katago.network_name, visits):
                raise anna.InputError(
                    f"The labels in {file} are by {one_line(label.network)} with --visits {label.visits}.",
                    "Use the same network and visits, or choose another --out.",
                )
            self._done[label.digest] |= 1 << label.turn

    @property
    def known(self) -> int:
        """The number of games that were already labelled, in an earlier run or as a duplicate."""
        return sum(count for digest, count in self._met_again.items() if digest not in self._refused)

    def label(self, games: Iterable[Record | Skipped]) -> None:
        with ExitStack() as running:

            @cache
            def engine(size: int) -> Engine:
                started = Engine(self._katago, size, visits=self._visits, threads=self._threads)
                return running.enter_context(closing(started))

            for size, jobs in groupby(self._jobs(games), lambda job: job[0].board.size):
                asked: deque[_Job] = deque()
                for answer in engine(size).analyse(_queries(jobs, asked)):
                    self._write(*asked.popleft(), answer)

    def _jobs(self, games: Iterable[Record | Skipped]) -> Iterator[_Job]:
        for game in games:
            if isinstance(game, Skipped):
                self._skip(game)
            elif not game.turns:
                self._skip(Skipped(game.source, game.game_id, "it has no moves"))
            elif game.board.size > LARGEST_BOARD:
                self._skip(Skipped(game.source, game.game_id, f"KataGo reads up to {LARGEST_BOARD} lines"))
            elif turns := self._claim(game):
                yield game, turns
            else:
                self._met_again[game.digest] += 1

    def _claim(self, game: Record) -> list[int]:
        done = self._done[game.digest]
        self._done[game.digest] |= (1 << len(game.turns)) - 1
        return [turn for turn in game.turns if not done >> turn & 1]

    def _write(self, game: Record, turns: list[int], answer: Answer) -> None:
        if answer.error:
            self._refused.add(game.digest)
            self._skip(Skipped(game.source, game.game_id, answer.error))
            return
        labels = [
            Label.of(game, turn, answer.turns, self._katago.network_name, self._visits) for turn in turns
        ]
        json_lines.append(self._file, *(label.model_dump() for label in labels))
        self.labelled += 1
        log.info("Labelled game %d in %s.", game.game_id, one_line(game.source))

    def _skip(self, skipped: Skipped) -> None:
        self.skipped.append(skipped)
        game = "" if skipped.game_id is None else f"game {skipped.game_id} "
        log.warning("Skipped %sin %s: %s.", game, one_line(skipped.source), one_line(skipped.reason))


def _queries(jobs: Iterable[_Job], asked: deque[_Job]) -> Iterator[Query]:
    """Yield a query for each job. It includes the turn after each move, to measure the points lost."""
    for game, turns in jobs:
        asked.append((game, turns))
        following = (turn + 1 for turn in turns if turn < len(game.board.moves))
        yield Query(game.board, game.komi, sorted({*turns, *following}))
