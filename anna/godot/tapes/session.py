"""Plays input with a level's own player in the whole running game. See also `scripts/playing/`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from anna.core.errors import RunError
from anna.godot.bridge.game import Game, start_games
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.output import OutputWatcher
from anna.godot.bridge.peer import is_hang
from anna.godot.bridge.script_errors import ScriptError
from anna.godot.tapes.tape import Step, Stick

CRASH, FREEZE, QUIT, LEFT = "crash", "freeze", "quit", "left"
FREEZE_SECONDS = 15.0
_LONGEST_LEG = 4.0  # seconds of play between two answers, so that silence means a freeze

Order = tuple[int, float | None, float | None, Sequence[str], Sequence[float] | None]  # see play_mode.gd


@dataclass
class Run:
    """All that has happened since the level loaded. Numbers of steps are indices of `steps`."""

    is_fresh: bool  # the process has played nothing before
    steps: list[Step] = field(default_factory=list)
    feet: list[tuple[float, float, float]] = field(default_factory=list)  # after each step, in metres
    grounded: list[bool] = field(default_factory=list)
    clock: list[int] = field(default_factory=list)  # the ticks up to the end of each step
    touches: list[tuple[int, str]] = field(default_factory=list)
    touched: dict[str, int] = field(default_factory=dict)  # the first of each
    teleports: list[int] = field(default_factory=list)  # the steps in which the game moved the player
    errors: dict[ScriptError, int] = field(default_factory=dict)  # with a step by which each had happened
    end: str = ""  # "reloaded", "gone", "paused", or one of the four above
    successor: str = ""  # the scene that the game has LEFT for
    output: str = ""  # the game's last lines before a CRASH

    @property
    def ticks(self) -> int:
        return self.clock[-1] if self.clock else 0

    @property
    def leads_to(self) -> str:
        return self.successor or (QUIT if self.end == QUIT else "")


class _Game(Game):
    @property
    def is_deaf(self) -> bool:
        """Whether its log is full, so that no further error is seen."""
        return bool(self._process and self._process.log_is_full)

    def _line_reader(self, log: Path) -> Callable[[str], None]:
        watcher = self._watcher = OutputWatcher(self.launch, log, warns=False)

        def read(line: str) -> None:
            watcher.read(line)
            self.errors.read(line)

        return read


class PlaySession:
    """One game process. A crash or a freeze ends its run, and raises nothing."""

    def __init__(
        self,
        launch: Launch,
        *,
        player: str = "",
        targets: Iterable[str] = (),
        reach: float = 1.0,
        known: Iterable[str] = (),
    ) -> None:
        """The `known` objectives are described even if the player can no longer set them off."""
        mode = {"mode": "play", "keep_player": True, "untouched": True, "player": player}
        (game,) = start_games(
            [launch], mode | {"targets": list(targets), "reach": reach, "known": list(known)}, _Game
        )
        assert isinstance(game, _Game)
        self._game, self.view, self.tick_rate = game, game.view, launch.project.tick_rate
        self._errors_read, self._prints_marks = 0, True
        self.is_careful = False  # it asks for one step at a time, to know in which the game fails
        self.run = Run(is_fresh=True)
        self.use(Stick())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._game.close()

    @property
    def can_reload(self) -> bool:
        return self.run.end not in (CRASH, FREEZE, QUIT) and not self._game.is_deaf

    def use(self, stick: Stick) -> None:
        self._tell("stick", stick=stick.model_dump())

    def reload(self) -> None:
        self.run = Run(is_fresh=False)
        self._tell("reload")

    def ask(self, question: str, **details: Any) -> dict[str, Any]:
        """The answer is empty if the game has failed."""
        self._tell(question, **details)
        try:
            return {} if self.run.end in (CRASH, FREEZE, QUIT) else self._game.receive_message()
        except RunError as error:
            self._fail(error)
            return {}

    def play(self, steps: Iterable[Step], *, toward: np.ndarray | None = None) -> None:
        """Play the steps as they are, or with the stick held `toward` a point."""
        aim = None if toward is None else toward.tolist()
        self._play(
            (step.ticks, None, None, step.buttons, aim) if aim else _order(step, None) for step in steps
        )

    def follow(self, steps: Sequence[Step], first: int = 0, last: int | None = None) -> None:
        """Play some of a run's or a tape's steps, and steer back to their course if the player leaves it."""
        ends = [steps[first - 1].at if first else (), *(step.at for step in steps[first:last])]
        places = (self.view.in_metres(np.array(at)).tolist() if at else None for at in ends)
        self._play(_order(step, place) for step, place in zip(steps[first:last], places, strict=False))

    def go(self, goal: np.ndarray, beats: int, escort: Mapping[str, Any], seed: int) -> str:
        """Let the escort play until something happens. Return "", or its verdict: see escort.gd."""
        beats = 1 if self.is_careful else beats
        return str(self._leg("go", goal=goal.tolist(), beats=beats, seed=seed, **escort).get("verdict", ""))

    def _play(self, orders: Iterable[Order]) -> None:
        leg: list[Order] = []
        longest, ticks = round(_LONGEST_LEG * self.tick_rate), 0
        for order in orders:
            for start in range(0, order[0], longest):
                leg.append((min(longest, order[0] - start), *order[1:4], None if start else order[4]))
                if (ticks := ticks + leg[-1][0]) >= longest or self.is_careful:
                    self._leg("play", steps=leg)
                    leg, ticks = [], 0
        if leg:
            self._leg("play", steps=leg)

    def _leg(self, request: str, **details: Any) -> dict[str, Any]:
        run = self.run
        if run.end:
            return {}
        first = len(run.steps)
        if answer := self.ask(request, **details):
            self._take(answer)
            self._prints_marks = (
                self._prints_marks and not self._game.is_deaf and self._game.errors.wait_for_mark()
            )
        else:  # the input that the game failed on belongs to the run, as far as it is known
            held = _order(run.steps[-1], None)[1:] if run.steps else (0, 0, (), None)
            for ticks, x, z, buttons, _ in details.get("steps", [(self.tick_rate, *held)]):
                x, z = held[:2] if x is None else (x, z)
                self._add(Step(ticks, ((x or 0) / 100, (z or 0) / 100), tuple(buttons)), None, False)
        errors = self._game.errors.all[self._errors_read :]
        self._errors_read += len(errors)
        for error in errors:
            run.errors.setdefault(error, max(first, len(run.steps) - 1))
        return answer

    def _take(self, answer: Mapping[str, Any]) -> None:
        run, rows = self.run, answer["rows"]
        for number, kind, what in answer["events"]:
            step = len(run.steps) + min(int(number), len(rows) - 1)
            if kind == "touched":
                run.touches.append((step, what))
                run.touched.setdefault(what, step)
            else:
                run.teleports.append(step)
        places = (
            self.view.shown(np.array([row[4:7] for row in rows])).round(1 if self.view.is_2d else 2) + 0.0
        )
        for (ticks, x, z, buttons, *feet, grounded), at in zip(rows, places.tolist(), strict=True):
            step_ = Step(int(ticks), (x / 100 + 0.0, z / 100 + 0.0), tuple(buttons), tuple(at))
            self._add(step_, (feet[0], feet[1], feet[2]), grounded)
        run.end, run.successor = answer["end"], answer["successor"] or ""

    def _add(self, step: Step, feet: tuple[float, float, float] | None, grounded: bool) -> None:
        run = self.run
        run.clock.append(run.ticks + step.ticks)
        run.steps.append(step)
        run.feet.append(feet or (run.feet[-1] if run.feet else (0.0, 0.0, 0.0)))
        run.grounded.append(grounded)

    def _tell(self, request: str, **details: Any) -> None:
        try:
            if self.run.end not in (CRASH, FREEZE, QUIT):
                self._game.send_message({"ask": request, **details})
        except RunError as error:
            self._fail(error)

    def _fail(self, error: RunError) -> None:
        self.run.end = FREEZE if is_hang(error) else CRASH
        self.run.output = error.output


def _order(step: Step, place: Sequence[float] | None) -> Order:
    return step.ticks, round(100 * step.stick[0]), round(100 * step.stick[1]), step.buttons, place
