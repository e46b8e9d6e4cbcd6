"""What a scene returns for a batch of agents, and cutting and joining such batches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

Observation = Any
"""An array with one row per agent, or a dict of such arrays."""


def map_arrays(function: Callable[..., Any], *observations: Observation) -> Observation:
    """Apply `function` to arrays, or key by key to dicts of arrays."""
    if isinstance(observations[0], Mapping):
        return {key: function(*(each[key] for each in observations)) for key in observations[0]}
    return function(*observations)


def count_rows(obs: Observation) -> int:
    return len(next(iter(obs.values())) if isinstance(obs, Mapping) else obs)


@dataclass(slots=True)
class Step:
    """The result of resetting or stepping a scene. The scene never writes to these arrays again.

    A *game* is one copy of the environment. A *row* is one agent, and a game's rows are adjacent. A game that
    ends restarts in the same step: `obs` is then the new episode's, and `final_obs` the old one's.
    """

    obs: Observation
    reward: np.ndarray  # float32, by row
    terminated: np.ndarray  # by row: the agent's episode is over, and nothing follows
    truncated: np.ndarray  # by row: a limit cut the episode short, so values still bootstrap
    final_obs: Observation | None = None  # `obs` before any restart; None when no row ended
    success: np.ndarray | None = None  # by game; valid only for the games that ended in this step
    metrics: Mapping[str, np.ndarray] = field(default_factory=dict)  # by game; valid only where it ended

    # Only for games with several agents.
    game_over: np.ndarray | None = None  # by game
    alive: np.ndarray | None = None  # by row: `obs` is a living agent's, and its next action counts
    state: np.ndarray | None = None  # by game: the global state that goes with `obs`
    final_state: np.ndarray | None = None  # by game: the global state that goes with `final_obs`

    @classmethod
    def first(cls, obs: Observation, rows: int, **extra: Any) -> Self:
        """Build the step that a reset returns: `obs` for `rows` agents, with no rewards and no endings."""
        return cls(obs, np.zeros(rows, np.float32), np.zeros(rows, bool), np.zeros(rows, bool), **extra)

    @property
    def living(self) -> np.ndarray:
        """For each agent, whether it is alive. All are true if the scene does not set `alive`."""
        return np.ones(len(self.reward), bool) if self.alive is None else self.alive

    @property
    def ended(self) -> np.ndarray:
        """For each game (environment copy), whether its episode ended in this step."""
        return self.terminated | self.truncated if self.game_over is None else self.game_over


class PlayedRollout(NamedTuple):
    """Steps of a whole batch, in which the scene itself sampled a policy's actions."""

    scores: np.ndarray  # the policy's outputs, by step and row
    actions: np.ndarray  # by step and row
    outcomes: Sequence[Step]


def opening_of(first: Step, rows: slice) -> Step:
    """Cut the step that a reset returned down to the agents in the slice `rows`."""
    alive = None if first.alive is None else first.alive[rows]
    return Step.first(map_arrays(lambda array: array[rows], first.obs), rows.stop - rows.start, alive=alive)


def join_steps(steps: Sequence[Step]) -> Step:
    """Concatenate the steps of consecutive parts of a batch into one step for the whole batch."""
    if len(steps) == 1:
        return steps[0]

    def joined(name: str, otherwise: Callable[[Step], Any]) -> Any:
        if all(getattr(step, name) is None for step in steps):
            return None
        parts = [otherwise(step) if getattr(step, name) is None else getattr(step, name) for step in steps]
        return map_arrays(lambda *arrays: np.concatenate(arrays), *parts)

    def metric(step: Step, name: str) -> np.ndarray:
        return step.metrics[name] if name in step.metrics else np.full(len(step.ended), np.nan)

    names = dict.fromkeys(name for step in steps for name in step.metrics)
    return Step(
        obs=map_arrays(lambda *arrays: np.concatenate(arrays), *(step.obs for step in steps)),
        reward=np.concatenate([step.reward for step in steps]),
        terminated=np.concatenate([step.terminated for step in steps]),
        truncated=np.concatenate([step.truncated for step in steps]),
        final_obs=joined("final_obs", lambda step: step.obs),
        success=joined("success", lambda step: np.zeros(len(step.ended), bool)),
        metrics={name: np.concatenate([metric(step, name) for step in steps]) for name in names},
        game_over=joined("game_over", lambda step: step.ended),
        alive=joined("alive", lambda step: step.living),
        state=joined("state", lambda step: step.state),
        final_state=joined("final_state", lambda step: step.state),
    )
