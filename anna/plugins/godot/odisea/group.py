"""Steps several Odisea processes together, and joins their state messages into arrays."""

from collections.abc import Sequence

import numpy as np

from anna import Step
from anna.nav.episodes.behaviour import BehaviourMetrics
from anna.plugins.godot.odisea.frames import Ending, Frame
from anna.plugins.godot.odisea.game import Game
from anna.plugins.godot.odisea.link import RESET

# Indices into the observation, and the scale of each value (what 1.0 stands for).
_RAYS, _RAY_METRES = slice(0, 8), 20
_DISTANCE, _DISTANCE_METRES = 8, 50
_BEARING = 9
_RIGHT, _BACK, _TOP_SPEED = 10, 11, 20
_FORWARD_ACTIONS = (1, 2, 3)


class Group:
    def __init__(self, games: Sequence[Game], *, width: int, repeat: int, limit: int, judged: bool) -> None:
        self._games = games
        self._width = width
        self._repeat = repeat
        self._limit = limit
        self._behaviour = BehaviourMetrics(len(games)) if judged else None
        self._playing = list(range(len(games)))
        self._frames: list[Frame] = []
        self._actions: list[int] = []
        self._lengths = np.zeros(len(games), int)

    def reset(self) -> Step:
        if self._actions:  # finish the pending step, or its replies would be taken for the reset's
            self._play_out()
        self._playing = list(range(len(self._games)))
        self._frames = [Frame((), 0, False)] * len(self._games)
        return Step.first(self._restart(self._playing), len(self._games))

    def retire(self, rows: np.ndarray) -> None:
        self._playing = [row for row in self._playing if not rows[row]]

    def send(self, actions: np.ndarray) -> None:
        self._actions = actions.tolist()
        for row in self._playing:
            self._games[row].send(self._actions[row])

    def receive(self) -> Step:
        actions = self._actions
        rewards, endings = self._play_out()
        obs = self._observations()
        self._lengths += 1
        terminated, success = np.zeros(len(obs), bool), np.zeros(len(obs), bool)
        truncated = self._lengths == self._limit  # old versions of the game have no step limit
        for row, ending in endings.items():
            truncated[row] = ending is Ending.TIMEOUT
            terminated[row] = ending is not Ending.TIMEOUT
            success[row] = ending is Ending.SUCCESS
        step = Step(obs, np.array(rewards, np.float32), terminated, truncated, success=success)
        if self._behaviour:
            step.metrics = _judge(self._behaviour, obs, actions)
        if endings or truncated.any():
            step.final_obs, step.obs = obs, self._restart(np.flatnonzero(step.ended).tolist())
        return step

    def _play_out(self) -> tuple[list[float], dict[int, Ending]]:
        """Finish a step, resending each action every tick. Return summed rewards and episode endings."""
        games, rows = self._games, self._playing
        rewards = [0.0] * len(games)
        endings = {}
        for ticks_left in reversed(range(self._repeat)):
            for row in rows:
                frame = self._frames[row] = games[row].receive()
                rewards[row] += frame.reward
                if frame.done:
                    endings[row] = frame.ending
                elif ticks_left:
                    games[row].send(self._actions[row])
            if endings:
                rows = [row for row in rows if row not in endings]
        self._actions = []
        return rewards, endings

    def _restart(self, rows: list[int]) -> np.ndarray:
        for row in rows:
            self._games[row].send(RESET)
        for row in rows:
            self._frames[row] = self._games[row].receive()
        self._lengths[rows] = 0
        obs = self._observations()
        if self._behaviour:
            self._behaviour.begin(np.array(rows), obs[rows, _BEARING])
        return obs

    def _observations(self) -> np.ndarray:
        """The latest observations, cut or zero-padded to the model's input size (12 or 13)."""
        return np.array([(*frame.obs, 0.0)[: self._width] for frame in self._frames], np.float32)


def _judge(behaviour: BehaviourMetrics, obs: np.ndarray, actions: list[int]) -> dict[str, np.ndarray]:
    return behaviour.add(
        wall=_RAY_METRES * obs[:, _RAYS].min(axis=1),
        speed=_TOP_SPEED * np.minimum(1, np.hypot(obs[:, _RIGHT], obs[:, _BACK])),
        distance=_DISTANCE_METRES * obs[:, _DISTANCE],
        bearing=obs[:, _BEARING],
        forward=np.array([action in _FORWARD_ACTIONS for action in actions]),
    )
