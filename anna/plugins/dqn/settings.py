"""The `[dqn]` table of settings."""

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

    double: bool = Field(True, description="Targets value the action that the online network picks.")
    dueling: bool = Field(True, description="The network has separate value and advantage streams.")
    loss: Literal["huber", "mse"] = Field("huber", description="This loss is applied to the TD errors.")
    adam_eps: float = Field(1e-8, gt=0, description="Adam adds this to its denominator.")
    net_arch: Sizes | None = Field(
        None, description="Hidden layers have these sizes. If unset, images get [512] and others [128, 128]."
    )
    activation: HiddenActivation = Field("relu", description="This activation follows each hidden layer.")
    symmetric: bool = Field(False, description="Dense weights are shared among the scene's symmetries.")
    optimistic_start: bool = Field(
        True, description="Q-values start at the discounted sum of the warm-up's mean reward, if positive."
    )
    standardize_vectors: bool = Field(True, description="Vectors are standardised from the warm-up's data.")
    standardize_images: bool = Field(
        False, description="Pixels are standardised from the warm-up's data, not divided by 255."
    )
