"""Steps one process's agents as a batch, and tracks episode ends, which the protocol leaves unclear."""

import logging
from typing import Any

import numpy as np

from anna import Observation, Step, map_arrays
from anna.plugins.godot.godot_rl.agent_spec import AgentSpec
from anna.plugins.godot.godot_rl.frames import Frames, Outcome
from anna.plugins.godot.godot_rl.game import Game
from anna.toolkit import ONCE

log = logging.getLogger(__name__)

_SUCCESS, _TRUNCATED, _LAST_OBSERVATION = "is_success", "TimeLimit.truncated", "terminal_observation"
_MOST_METRIC = float(np.finfo(np.float32).max)


class Batch:
    def __init__(
        self, game: Game, spec: AgentSpec, frames: Frames, *, repeat: int, episode_ticks: int
    ) -> None:
        self.game = game
        self._frames = frames
        self._repeat = repeat
        self._episode_ticks = episode_ticks
        self._rows = len(spec.learners)
        self._ages = np.zeros(self._rows, int)  # in ticks
        self._obs: Observation = None
        self._has_warned = False

    def ask_for_reset(self) -> None:
        if self.game.due:
            self.game.reply()
        self.game.ask({"type": "reset"})

    def settle(self) -> None:
        """Send one all-zero action after a reset, since that step still has stale rewards and `done`s."""
        self.game.reply()
        space = self._frames.roster.action_space
        self.send(np.zeros((self._rows, *(space.shape or ())), space.dtype))

    def first_step(self) -> Step:
        self._obs = self._outcome().obs
        self._frames.roster.restart()
        self._ages[:] = 2 * self._repeat  # a lower bound: the reset and the idle step
        return Step.first(self._obs, self._rows)

    def send(self, actions: np.ndarray) -> None:
        self.game.ask({"type": "action", "action": self._frames.decisions(actions)}, reply="step")

    def receive(self) -> Step:
        outcome = self._outcome()
        self._ages += self._repeat
        self._ages[outcome.done] = 0
        cut = self._ages >= self._episode_ticks
        step = Step(outcome.obs, outcome.reward, outcome.done, cut)
        if cut.any():
            self._ages[cut] %= self._episode_ticks  # keeps truncations in sync with the game's restarts
            step.final_obs = outcome.obs
            self._warn_of_cut()
        if outcome.endings:
            step.final_obs = map_arrays(np.copy, outcome.obs)
            for row, info in outcome.endings.items():
                self._note_ending(step, row, info)
        self._obs = outcome.obs
        self._frames.roster.note_returns(step)
        return step

    def _outcome(self) -> Outcome:
        reply = self.game.reply()
        with self.game.reading():
            return self._frames.outcome(reply)

    def _note_ending(self, step: Step, row: int, info: dict[str, Any]) -> None:
        if info.get(_TRUNCATED):
            step.terminated[row], step.truncated[row] = False, True
        # `done` comes with the next episode's observation, so use the previous one as the final one.
        last, index = self._obs, row
        if info.get(_LAST_OBSERVATION):
            with self.game.reading():
                last = self._frames.observation([info[_LAST_OBSERVATION]], [row])
            index = 0
        map_arrays(lambda final, own: final.__setitem__(row, own[index]), step.final_obs, last)

        if _SUCCESS in info:
            step.success = np.zeros(self._rows, bool) if step.success is None else step.success
            step.success[row] = bool(info[_SUCCESS])
        metrics = dict(step.metrics)
        for name, value in info.items():
            if name not in (_SUCCESS, _TRUNCATED) and isinstance(value, int | float):
                values = metrics.setdefault(name, np.full(self._rows, np.nan))
                values[row] = value if abs(value) < _MOST_METRIC else np.nan
        step.metrics = metrics

    def _warn_of_cut(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                "An episode of %s passed %s ticks with no `done`, so anna cuts it there. If the game "
                "restarts it then, have it set `done`; if episodes have another length, set "
                "godot.godot_rl.episode_ticks.",
                self.game.launch.scene,
                f"{self._episode_ticks:,}",
                extra=ONCE,
            )
