"""KataGo as the teacher, which labels games that are known to be legal."""

from collections.abc import Callable, Iterable, Iterator

import anna
from anna_go.labelling.analysis import Analysis, Query
from anna_go.labelling.engine import Engine


class Teacher:
    """Labels positions with KataGo. `pulse` runs after each answer, so that a run handles its signals."""

    def __init__(self, engine: Engine, pulse: Callable[[], None]) -> None:
        self._engine, self._pulse = engine, pulse

    def analyse(self, queries: Iterable[Query]) -> Iterator[list[Analysis]]:
        """Yield each query's analyses, in the order of its turns."""
        for answer in self._engine.analyse(queries):
            if answer.error:
                raise anna.RunError(f"A legal game got no labels. {answer.error}", "Use KataGo 1.16.")
            yield [answer.turns[turn] for turn in answer.query.turns]
            self._pulse()
