"""The `[ppo]` table. The names are Stable-Baselines3's wherever it has one."""

import math
from typing import Literal

from pydantic import Field, PositiveInt

from anna import Count, Settings

_FEWEST_UPDATES = 8
_SHORTEST_ROLLOUT = 16  # steps of each agent: over fewer, advantages are mostly the critic's guess
_SMALLEST_MINIBATCH = 32


class Towers(Settings):
    pi: tuple[PositiveInt, ...] = Field(description="The actor's hidden layers.")
    vf: tuple[PositiveInt, ...] = Field(description="The critic's hidden layers.")


class PPOSettings(Settings):
    rollout: Count = Field(2048, ge=1, description="Steps of all agents together between two updates.")
    minibatches: int = Field(4, ge=1, description="Gradient steps in one pass over a rollout.")
    n_steps: Count | None = Field(None, ge=1, description="Steps of each agent. Unset: from `rollout`.")
    batch_size: Count | None = Field(None, ge=2, description="Minibatch size. Unset: from `minibatches`.")
    n_epochs: int = Field(10, ge=1, description="Passes over each rollout.")

    learning_rate: float = Field(1e-3, gt=0, description="Adam's step size at the start of the run.")
    learning_rate_decay: float = Field(1.0, ge=0, le=1, description="The share of it gone by the end.")
    ent_coef: float = Field(0.0, ge=0, description="The weight of the entropy bonus at the start.")
    ent_coef_decay: float = Field(0.0, ge=0, le=1, description="The share of it gone by the end.")

    gamma: float = Field(0.99, ge=0, le=1, description="The discount for each step.")
    gae_lambda: float = Field(0.95, ge=0, le=1, description="From 0, trust the critic, to 1, trust rewards.")
    clip_range: float = Field(0.2, gt=0, description="How far an update may move an action's probability.")
    vf_coef: float = Field(0.5, ge=0, description="The weight of the critic's loss.")
    max_grad_norm: float = Field(0.5, gt=0, description="Longer gradients are cut to this length.")
    target_kl: float | None = Field(None, gt=0, description="End an update at 1.5 times this divergence.")
    normalize_advantage: bool = Field(True, description="Standardise the advantages of each minibatch.")
    normalize_reward: bool = Field(True, description="Learn from rewards scaled by the spread of returns.")

    net_arch: tuple[PositiveInt, ...] | Towers = Field(
        (64, 64), description="Hidden layers of the actor and of the critic, or {pi = [...], vf = [...]}."
    )
    activation: Literal["tanh", "relu", "elu", "leaky_relu", "gelu", "silu"] = Field(
        "tanh", description="What follows each hidden layer."
    )
    log_std_init: float = Field(0.0, description="The log of the first spread of continuous actions.")

    def sizes(self, rows: int, budget: int) -> tuple[int, int]:
        """`n_steps` and `batch_size` for a scene of `rows` agents and a run of `budget` steps."""
        wanted = max(round(self.rollout / rows), _SHORTEST_ROLLOUT)
        n_steps = self.n_steps or min(wanted, math.ceil(budget / _FEWEST_UPDATES / rows))
        even_share = math.ceil(n_steps * rows / self.minibatches)
        return n_steps, self.batch_size or max(even_share, _SMALLEST_MINIBATCH)
