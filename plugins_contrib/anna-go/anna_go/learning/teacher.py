"""KataGo, for games that the referee has already passed."""

from collections.abc import Callable, Iterable, Iterator

import anna
from anna_go.labelling.analysis import Analysis, Query
from anna_go.labelling.engine import Engine


class Teacher:
    """`pulse` is called after each answer, so that a run hears its signals."""

    def __init__(self, engine: Engine, pulse: Callable[[], None]) -> None:
        self._engine, self._pulse = engine, pulse

    def analyse(self, queries: Iterable[Query]) -> Iterator[list[Analysis]]:
        """For each query, in the order of its turns."""
        for answer in self._engine.analyse(queries):
            if answer.error:
                raise anna.RunError(f"A legal game got no labels. {answer.error}", "Use KataGo 1.16.")
            yield [answer.turns[turn] for turn in answer.query.turns]
            self._pulse()
