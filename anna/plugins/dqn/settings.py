"""The `[dqn]` table."""

from typing import Literal

from pydantic import Field

from anna.rl.off_policy_settings import EpsilonSettings, HiddenActivation, ReplaySettings, Sizes, with_default


class DQNSettings(EpsilonSettings, ReplaySettings):
    train_freq: int = with_default(ReplaySettings, "train_freq", 8)
    learning_rate: float = with_default(ReplaySettings, "learning_rate", 2e-3)
    tau: float = with_default(ReplaySettings, "tau", 0.02)
    learning_rate_decay: float = with_default(ReplaySettings, "learning_rate_decay", 1.0)
    max_grad_norm: float | None = with_default(ReplaySettings, "max_grad_norm", 10.0)
    priority_alpha: float = with_default(ReplaySettings, "priority_alpha", 0.5)

    double: bool = Field(True, description="The online network picks the action that the target values.")
    dueling: bool = Field(True, description="Separate streams for a state's value and the advantages.")
    loss: Literal["huber", "mse"] = Field("huber", description="The loss of a TD error.")
    adam_eps: float = Field(1e-8, gt=0, description="What Adam adds to the spread that it divides by.")
    net_arch: Sizes | None = Field(
        None, description="Hidden layers. Unset: [512] after convolutions, else [128, 128]."
    )
    activation: HiddenActivation = Field("relu", description="What follows each hidden layer.")
    symmetric: bool = Field(False, description="Share dense weights among the scene's symmetries.")
    optimistic_start: bool = Field(
        True, description="Start values at the warm-up's mean reward, paid for ever, if positive."
    )
    standardize_vectors: bool = Field(True, description="Centre and scale vectors by those of the warm-up.")
    standardize_images: bool = Field(
        False, description="Centre and scale pixels by those of the warm-up, in place of dividing by 255."
    )
