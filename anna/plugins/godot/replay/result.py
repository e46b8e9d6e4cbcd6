"""The result of a replay: its pass or fail check, and its JSON form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from anna import GateError
from anna.godot.bridge.script_errors import ScriptError
from anna.godot.tapes.replaying import Replay
from anna.godot.tapes.session import CRASH, FREEZE, QUIT
from anna.nav.levels.actors import some_of

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class ReplayResult:
    path: Path  # of the tape
    scene: Path
    replay: Replay  # the last try
    tick_rate: int  # the game's, which may no longer be the tape's
    tries: int = 1
    video: Path | None = None
    is_watched: bool = False

    @property
    def was_closed(self) -> bool:
        """Whether its window closed early. The user may have done that, so a miss proves nothing."""
        replay = self.replay
        ended_as_taped = replay.tape.leads_to == QUIT and not replay.missed
        return self.is_watched and replay.run.end == QUIT and not ended_as_taped

    @property
    def departure(self) -> np.ndarray | None:
        return None if self.was_closed else self.replay.departure

    @property
    def reached(self) -> list[str]:
        """Those of the tape's objectives that it reached again."""
        missed = set(self.replay.missed)
        return [name for name in self.replay.tape.reaches if name not in missed]

    @property
    def seconds(self) -> float:
        return self.replay.run.ticks / self.tick_rate

    @property
    def position(self) -> np.ndarray | None:
        """Where the player ended, in metres."""
        run = self.replay.run
        known = (feet for feet, step in zip(run.feet[::-1], run.steps[::-1], strict=True) if step.at)
        return next(map(np.array, known), None)

    @property
    def happened_again(self) -> bool | None:
        """Whether the finding that the tape shows happened again. None if anna cannot tell."""
        run, tape = self.replay.run, self.replay.tape
        kind, _, name = tape.shows.partition(" ")
        if kind == "script_error":  # an edit above it moves its line
            messages = {error.message for error in run.errors if error.file == name.rpartition(":")[0]}
            happened = tape.message in messages
            if messages and not happened:  # a message may hold a value that differs between runs
                return None
        elif kind in (CRASH, FREEZE):
            happened = run.end == kind
        else:
            return None
        return None if self.was_closed and not happened else happened

    def enforce(self) -> None:
        if (missed := self.replay.missed) and not self.was_closed:
            raise GateError(
                f"The tape no longer reaches {some_of(missed)}.",
                "`anna playtest` looks for another way there.",
            )

    def to_json(self) -> dict[str, Any]:
        replay, tape, run = self.replay, self.replay.tape, self.replay.run
        return {
            "version": FORMAT_VERSION,
            "tape": str(self.path),
            "scene": str(self.scene),
            "reached": self.reached,
            "missed": replay.missed,
            "steady": tape.steady,
            "exact": replay.is_exact,
            "tries": self.tries,
            "ended": "closed" if self.was_closed else run.end or "finished",
            "leads_to": run.leads_to or None,
            "seconds": round(self.seconds, 2),
            "position": self._shown(self.position),
            "astray": self._shown(self.departure),
            "script_errors": [_error_json(error) for error in run.errors],
            "shows": tape.shows or None,
            "happened_again": self.happened_again,
            "tick_rate": self.tick_rate,
            "tape_tick_rate": tape.tick_rate,
            "video": self.video and str(self.video.absolute()),
        }

    def _shown(self, point: np.ndarray | None) -> list[float] | None:
        return None if point is None else (self.replay.tape.seen_as.shown(point).round(2) + 0.0).tolist()


def _error_json(error: ScriptError) -> dict[str, Any]:
    line = error.place.rpartition(":")[2]
    return {"message": error.message, "file": error.file or None, "line": int(line) if line else None}
