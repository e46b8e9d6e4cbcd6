"""Starts the games of one playtest, and makes tapes of their runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from anna.godot.bridge.launch import Launch
from anna.godot.tapes.replaying import Replay, open_game, replay
from anna.godot.tapes.session import PlaySession, Run
from anna.godot.tapes.tape import Step, Tape, merged

_BEATS_A_SECOND = 15
_LONGEST_STEP = 0.5  # seconds


@dataclass(frozen=True)
class Games:
    launch: Launch
    blank: Tape  # with no steps
    known: Sequence[str] = ()  # the objectives of a baseline

    @property
    def beat(self) -> int:
        """The ticks between two changes of input."""
        return max(1, round(self.blank.tick_rate / _BEATS_A_SECOND))

    def beats(self, seconds: float, stick: tuple[float, float] = (0, 0), *buttons: str) -> list[Step]:
        return [Step(self.beat, stick, buttons)] * max(1, round(seconds * self.blank.tick_rate / self.beat))

    def open(self) -> PlaySession:
        return open_game(self.blank, self.launch, self.known)

    def renewed(self, session: PlaySession | None, *, fresh: bool = False) -> PlaySession:
        """A session at the level's start: this one reloaded if it can be, or else a new one."""
        if session and session.can_reload and not fresh:
            session.reload()
            return session
        if session:
            session.close()
        return self.open()

    def steps_of(self, run: Run, last: int | None = None) -> tuple[Step, ...]:
        """The steps of a run up to and with the step `last`."""
        steps = run.steps[: None if last is None else last + 1]
        return merged(steps, round(_LONGEST_STEP * self.blank.tick_rate))

    def tape_of(self, run: Run, last: int | None = None, **facts: Any) -> Tape:
        return self.blank.model_copy(update={"steps": self.steps_of(run, last), **facts})

    def replay(self, tape: Tape) -> Replay:
        return replay(tape, self.launch)
