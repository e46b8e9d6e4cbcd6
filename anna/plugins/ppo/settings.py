"""The `[ppo]` and `[bc]` tables of settings. A setting that Stable-Baselines3 also has keeps its SB3 name."""

import math
from typing import Literal

from pydantic import Field, PositiveInt

from anna import Count, Settings

_FEWEST_UPDATES = 8
_SHORTEST_ROLLOUT = 16  # steps per agent; with fewer, advantages are mostly the critic's guess
_SMALLEST_MINIBATCH = 32


class Towers(Settings):
    pi: tuple[PositiveInt, ...] = Field(description="The actor has these hidden layer sizes.")
    vf: tuple[PositiveInt, ...] = Field(description="The critic has these hidden layer sizes.")


class NetworkSettings(Settings):
    net_arch: tuple[PositiveInt, ...] | Towers = Field(
        (64, 64), description="Actor and critic have these hidden layers, or {pi = [...], vf = [...]}."
    )
    activation: Literal["tanh", "relu", "elu", "leaky_relu", "gelu", "silu"] = Field(
        "tanh", description="This activation follows each hidden layer."
    )
    log_std_init: float = Field(0.0, description="Continuous actions start with this log standard deviation.")
    memory: int = Field(
        0, ge=0, le=1024, description="The policy has a recurrent state of this many numbers."
    )
    memory_span: int = Field(32, ge=2, description="Memory is trained on sequences of this many steps.")


class BCSettings(NetworkSettings):
    learning_rate: float = Field(3e-3, gt=0, description="Adam's step size starts here, and falls to 0.")


class PPOSettings(NetworkSettings):
    rollout: Count = Field(2048, ge=1, description="A rollout has this many steps, summed over agents.")
    minibatches: int = Field(4, ge=1, description="A rollout is split into this many minibatches.")
    n_steps: Count | None = Field(
        None, ge=1, description="Each agent takes this many steps in a rollout. It overrides `rollout`."
    )
    batch_size: Count | None = Field(
        None, ge=2, description="A minibatch has this many steps. It overrides `minibatches`."
    )
    n_epochs: int = Field(10, ge=1, description="An update makes this many passes over the rollout.")
    kept_share: float = Field(
        1.0, gt=0, le=1, description="With no `memory`, updates use this share of steps, by large advantage."
    )

    learning_rate: float = Field(1e-3, gt=0, description="Adam starts the run with this step size.")
    learning_rate_decay: float = Field(1.0, ge=0, le=1, description="The step size falls by this share.")
    ent_coef: float = Field(0.0, ge=0, description="The entropy bonus starts with this weight.")
    ent_coef_decay: float = Field(0.0, ge=0, le=1, description="`ent_coef` falls by this share over the run.")

    gamma: float = Field(0.99, ge=0, le=1, description="Future rewards are discounted by this each step.")
    gae_lambda: float = Field(0.95, ge=0, le=1, description="Advantages trust the critic at 0, rewards at 1.")
    clip_range: float = Field(0.2, gt=0, description="Probability ratios are clipped to 1 ± this.")
    vf_coef: float = Field(0.5, ge=0, description="The critic's loss has this weight.")
    max_grad_norm: float = Field(0.5, gt=0, description="Gradients are clipped to this norm.")
    target_kl: float | None = Field(None, gt=0, description="Updates stop at 1.5 times this KL divergence.")
    normalize_advantage: bool = Field(True, description="Each minibatch's advantages are standardised.")
    normalize_reward: bool = Field(True, description="Rewards are divided by the deviation of returns.")

    game_reward: float = Field(1.0, ge=0, description="The game's own reward has this weight.")
    curiosity: float = Field(0.0, ge=0, description="A reward for new observations starts with this weight.")
    clone_steps: Count = Field(
        500_000, ge=0, description="With `demos`, first clone this many recorded decisions."
    )
    imitation: float = Field(1.0, ge=0, description="With `demos`, cloning them starts with this weight.")
    gail: float = Field(0.0, ge=0, description="With `demos`, a reward for playing alike has this weight.")

    @property
    def share(self) -> float:
        """Memory learns from whole sequences, so it keeps every step."""
        return 1.0 if self.memory else self.kept_share

    def sizes(self, rows: int, budget: int) -> tuple[int, int]:
        """Return `n_steps` and `batch_size` for a scene of `rows` agents and a run of `budget` steps."""
        wanted = max(round(self.rollout / rows), _SHORTEST_ROLLOUT)
        n_steps = self.n_steps or min(wanted, math.ceil(budget / _FEWEST_UPDATES / rows))
        even_share = math.ceil(n_steps * rows * self.share / self.minibatches)
        return n_steps, self.batch_size or max(even_share, _SMALLEST_MINIBATCH)
