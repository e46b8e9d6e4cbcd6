"""The `[ddpg]`, `[wolpertinger]` and `[rdpg]` tables."""

from typing import Literal, Self

from pydantic import Field, model_validator

from anna import Count
from anna.rl.off_policy_settings import (
    HiddenActivation,
    OffPolicySettings,
    ReplaySettings,
    Sizes,
    with_default,
)


class ActorCriticSettings(OffPolicySettings):
    learning_rate_decay: float = with_default(OffPolicySettings, "learning_rate_decay", 1.0)
    critic_learning_rate: float | None = Field(None, gt=0, description="Unset: the actor's `learning_rate`.")
    critic_l2: float = Field(0.0, ge=0, description="A penalty on the squares of the critic's second layer.")
    net_arch: Sizes = Field((64, 64), description="Hidden layers of the actor, and of the critic.")
    activation: HiddenActivation | tuple[HiddenActivation, ...] = Field(
        "relu", description="What follows the hidden layers: one for all, or one for each."
    )
    action_layer: int = Field(1, ge=1, description="The critic's hidden layer that the action joins.")
    inverter: bool = Field(False, description="Bound actions by inverting their gradients. Else by tanh.")
    batch_norm: bool = Field(False, description="Normalise each hidden layer before its activation.")

    noise: Literal["gaussian", "ou"] = Field("gaussian", description="Or Ornstein-Uhlenbeck, which drifts.")
    noise_sigma: float = Field(0.1, ge=0, description="Each step's deviation, in half ranges of the action.")
    noise_theta: float = Field(0.15, gt=0, le=1, description="How strongly `ou` is drawn back to 0.")
    noise_decay: float = Field(0.0, ge=0, le=1, description="The share of `noise_sigma` gone by the end.")

    @model_validator(mode="after")
    def _fits_the_layers(self) -> Self:
        if not isinstance(self.activation, str) and len(self.activation) != len(self.net_arch):
            raise ValueError("activation needs one name, or one for each layer of net_arch")
        if self.action_layer > len(self.net_arch):
            raise ValueError("action_layer is past the last layer of net_arch")
        if self.batch_norm and self.batch_size < 2:
            raise ValueError("batch_norm needs a batch_size of 2 or more")
        return self


class DDPGSettings(ActorCriticSettings, ReplaySettings):
    batch_size: int = with_default(OffPolicySettings, "batch_size", 256)
    train_freq: int = with_default(OffPolicySettings, "train_freq", 3)
    learning_rate: float = with_default(OffPolicySettings, "learning_rate", 3e-3)
    gamma: float = with_default(OffPolicySettings, "gamma", 0.98)
    n_steps: int = with_default(ReplaySettings, "n_steps", 1)


class WolpertingerSettings(DDPGSettings):
    actions: Count = Field(1000, ge=2, description="About how many points a box of actions is cut into.")
    neighbours: Count = Field(10, ge=1, description="The nearest actions that the critic picks among.")
    neighbour_ratio: float | None = Field(
        None, gt=0, le=1, description="In place of `neighbours`: their share of all the actions."
    )


class RDPGSettings(ActorCriticSettings):
    buffer_size: int = with_default(OffPolicySettings, "buffer_size", 1_000_000)
    batch_size: Count = Field(4, ge=1, description="Episodes in an update's batch.")
    train_freq: int = with_default(OffPolicySettings, "train_freq", 7)
    learning_rate: float = with_default(OffPolicySettings, "learning_rate", 3e-3)
    inverter: bool = with_default(ActorCriticSettings, "inverter", True)
    max_grad_norm: float | None = with_default(OffPolicySettings, "max_grad_norm", 10.0)
    gamma: float = with_default(OffPolicySettings, "gamma", 0.95)
    n_steps: int = with_default(ReplaySettings, "n_steps", 2)
    tau: float = with_default(OffPolicySettings, "tau", 0.1)
    noise_sigma: float = with_default(ActorCriticSettings, "noise_sigma", 0.3)
    noise_decay: float = with_default(ActorCriticSettings, "noise_decay", 0.8)

    lstm_size: int = Field(32, ge=1, description="Units of the actor's memory, and of the critic's.")
    lstm_layers: int = Field(1, ge=1, description="Layers of each.")
    observe_changes: bool = Field(
        True, description="Also read the observation's latest change, which an LSTM is slow to find."
    )
    longest_episode: Count = Field(
        1000, ge=1, description="Longer episodes are replayed in pieces, each from a blank memory."
    )
