"""The `[qmix]` and `[vdn]` tables of settings."""

from typing import Self

from pydantic import Field

from anna import Count
from anna.rl.off_policy_settings import (
    EpsilonSettings,
    HiddenActivation,
    OffPolicySettings,
    Sizes,
    with_default,
)

_CYCLES_BETWEEN_UPDATES = 4


class VDNSettings(EpsilonSettings, OffPolicySettings):
    batch_size: Count = Field(32, ge=1, description="Each update learns from this many whole-team steps.")
    train_freq: Count = Field(
        0, ge=0, description="Updates run after this many single-agent steps. 0 means four team steps."
    )
    learning_rate: float = with_default(OffPolicySettings, "learning_rate", 5e-4)
    max_grad_norm: float | None = with_default(OffPolicySettings, "max_grad_norm", 10.0)
    tau: float = with_default(OffPolicySettings, "tau", 0.02)
    exploration_final_eps: float = with_default(EpsilonSettings, "exploration_final_eps", 0.05)
    exploration_fraction: float = with_default(EpsilonSettings, "exploration_fraction", 0.5)

    net_arch: Sizes = Field((64, 64), description="The agents' shared network has these hidden layer sizes.")
    activation: HiddenActivation = Field("relu", description="This activation follows each hidden layer.")
    symmetric: bool = Field(False, description="Dense weights are shared among the scene's symmetries.")

    def for_team(self, size: int) -> Self:
        return self.model_copy(update={"train_freq": self.train_freq or _CYCLES_BETWEEN_UPDATES * size})


class QMIXSettings(VDNSettings):
    mixer_width: int = Field(32, ge=1, description="The mixer's hidden layer has this many units.")
    hypernet_width: int = Field(
        64, ge=1, description="The mixer's hypernetworks have this many hidden units."
    )
