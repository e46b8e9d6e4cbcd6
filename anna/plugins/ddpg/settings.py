"""The `[ddpg]`, `[wolpertinger]` and `[rdpg]` tables of settings."""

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
    critic_learning_rate: float | None = Field(
        None, gt=0, description="The critic uses this step size, or `learning_rate` if unset."
    )
    critic_l2: float = Field(0.0, ge=0, description="The critic's second layer gets this L2 penalty.")
    net_arch: Sizes = Field((64, 64), description="The actor and the critic have these hidden layer sizes.")
    activation: HiddenActivation | tuple[HiddenActivation, ...] = Field(
        "relu", description="This activation follows each hidden layer. A list gives one for each layer."
    )
    action_layer: int = Field(1, ge=1, description="The action enters the critic at this hidden layer.")
    inverter: bool = Field(False, description="Inverted gradients bound the actions, in place of tanh.")
    batch_norm: bool = Field(False, description="Each hidden layer gets batch norm before its activation.")

    noise: Literal["gaussian", "ou"] = Field(
        "gaussian", description="Exploration noise is Gaussian, or Ornstein-Uhlenbeck (ou), which drifts."
    )
    noise_sigma: float = Field(0.1, ge=0, description="The noise has this deviation, in half action ranges.")
    noise_theta: float = Field(0.15, gt=0, le=1, description="`ou` noise returns to 0 at this rate.")
    noise_decay: float = Field(0.0, ge=0, le=1, description="`noise_sigma` falls by this share over the run.")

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
    actions: Count = Field(1000, ge=2, description="Continuous actions become a grid of about this size.")
    neighbours: Count = Field(10, ge=1, description="The critic picks among this many nearest actions.")
    neighbour_ratio: float | None = Field(
        None, gt=0, le=1, description="If set, this share of all the actions replaces `neighbours`."
    )


class RDPGSettings(ActorCriticSettings):
    buffer_size: int = with_default(OffPolicySettings, "buffer_size", 1_000_000)
    batch_size: Count = Field(4, ge=1, description="Each update learns from this many episodes.")
    train_freq: int = with_default(OffPolicySettings, "train_freq", 7)
    learning_rate: float = with_default(OffPolicySettings, "learning_rate", 3e-3)
    inverter: bool = with_default(ActorCriticSettings, "inverter", True)
    max_grad_norm: float | None = with_default(OffPolicySettings, "max_grad_norm", 10.0)
    gamma: float = with_default(OffPolicySettings, "gamma", 0.95)
    n_steps: int = with_default(ReplaySettings, "n_steps", 2)
    tau: float = with_default(OffPolicySettings, "tau", 0.1)
    noise_sigma: float = with_default(ActorCriticSettings, "noise_sigma", 0.3)
    noise_decay: float = with_default(ActorCriticSettings, "noise_decay", 0.8)

    lstm_size: int = Field(32, ge=1, description="The actor's and the critic's LSTMs have this many units.")
    lstm_layers: int = Field(1, ge=1, description="Each LSTM has this many layers.")
    observe_changes: bool = Field(
        True, description="The networks also see the observation's last change, which an LSTM learns slowly."
    )
    longest_episode: Count = Field(
        1000, ge=1, description="Longer episodes are replayed in pieces of this many steps, with no memory."
    )
