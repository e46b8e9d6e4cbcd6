"""Copies of a PettingZoo parallel environment as a scene. Each possible agent has a fixed batch index."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from anna.core.errors import InputError
from anna.core.step import Step, join_steps
from anna.training.adapters.copies import CopiesScene


def agents_of(env: ParallelEnv) -> list[Any]:
    if not (agents := getattr(env, "possible_agents", None)):
        raise InputError(
            f"{type(env.unwrapped).__name__} does not list its possible_agents.",
            "List every agent that may ever play, since each keeps a row of the batch.",
        )
    return agents


class ParallelScene(CopiesScene):
    """PettingZoo copies as a scene. Agent `red_0` is on team `red`, unless the metadata sets `one_team`."""

    def __init__(self, first: ParallelEnv, make: Callable[[], ParallelEnv], games: int, repeat: int) -> None:
        super().__init__(first, make, games, repeat)
        self._slots = {agent: slot for slot, agent in enumerate(agents_of(first))}
        self._describe(
            self._common_space(first.observation_space),
            self._common_space(first.action_space),
            getattr(first.unwrapped, "max_cycles", None),
        )
        self.state_space = getattr(first, "state_space", None)
        one_team = getattr(first, "metadata", {}).get("one_team")
        prefixes = ["" if one_team else str(agent).rpartition("_")[0] for agent in self._slots]
        team_names = list(dict.fromkeys(prefixes))
        self.teams = tuple(team_names.index(prefix) for prefix in prefixes)

    def reset(self, seed: int) -> Step:
        return join_steps([self._open(env, seed + game) for game, env in enumerate(self.envs)])

    def step(self, actions: np.ndarray) -> Step:
        by_game = np.split(self._actions.for_env(actions), self.games)
        return join_steps([self._play(env, chosen) for env, chosen in zip(self.envs, by_game, strict=True)])

    def _open(self, env: ParallelEnv, seed: int | None) -> Step:
        seen, _ = env.reset(seed=seed)
        obs = self._observations.batch([seen.get(agent) for agent in self._slots])
        extra = {"game_over": np.zeros(1, bool), "alive": self._playing(env), "state": self._state(env)}
        return Step.first(obs, len(self._slots), **extra)

    def _play(self, env: ParallelEnv, actions: np.ndarray) -> Step:
        rewards = np.zeros(len(self._slots), np.float32)
        terminated, truncated = np.zeros((2, len(self._slots)), bool)
        seen: dict[Any, Any] = {}
        for _ in range(self._repeat):
            acting = {agent: self._slots[agent] for agent in env.agents}
            obs, paid, ends, cuts, infos = env.step({agent: actions[slot] for agent, slot in acting.items()})
            seen.update(obs)
            for agent, slot in acting.items():
                rewards[slot] += paid.get(agent, 0)
                terminated[slot], truncated[slot] = ends.get(agent, False), cuts.get(agent, False)
            if not (playing := self._playing(env, terminated | truncated)).any():
                break

        batch = self._observations.batch([seen.get(agent) for agent in self._slots])
        step = Step(batch, rewards, terminated, truncated, game_over=np.array([not playing.any()]))
        if (terminated | truncated).any():
            step.final_obs = step.obs
        if playing.any():
            step.alive, step.state = playing, self._state(env)
            return step

        said = [info["is_success"] for info in infos.values() if "is_success" in info]
        step.success = self._success([any(said) if said else None])
        # Only a truncated game needs its final state, and some environments have none after terminating.
        step.final_state = self._state(env, blank=not (truncated & ~terminated).any())
        opening = self._open(env, None)
        step.obs, step.alive, step.state = opening.obs, opening.alive, opening.state
        return step

    def _playing(self, env: ParallelEnv, ended: np.ndarray | bool = False) -> np.ndarray:
        """For each agent, whether it still plays. All are false if all have `ended`, even if still listed."""
        listed = np.zeros(len(self._slots), bool)
        listed[[self._slots[agent] for agent in env.agents]] = True
        return listed & (listed > ended).any()

    def _state(self, env: ParallelEnv, *, blank: bool = False) -> np.ndarray | None:
        if (space := self.state_space) is None:
            return None
        return np.array([np.zeros(space.shape or ()) if blank else env.state()], space.dtype)

    def _common_space(self, space_of: Callable[[Any], Any]) -> Any:
        first, *others = self._slots
        for agent in others:
            if space_of(agent) != space_of(first):
                raise InputError(
                    f"All agents must share their spaces, but {first} has {space_of(first)} "
                    f"and {agent} has {space_of(agent)}.",
                    "Pad them to one size, as SuperSuit's pad_observations and pad_action_space do.",
                )
        return space_of(first)
