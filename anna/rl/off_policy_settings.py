"""Settings that off-policy learners share. The names are Stable-Baselines3's wherever it has one.

Everything counts steps of single agents, so nothing shifts with the number of agents that play at once.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from anna.core.settings import Count, Settings
from anna.rl.schedules import geometric, linear

HiddenActivation = Literal["relu", "tanh", "elu", "leaky_relu", "gelu", "silu", "softplus", "sigmoid"]
Sizes = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


def with_default(model: type[Settings], name: str, default: Any) -> Any:
    """For a subclass: a field of `model` with another default, and the same limits and description."""
    field = model.model_fields[name]
    changed = Field(default, description=field.description)
    changed.metadata = list(field.metadata)
    return changed


class OffPolicySettings(Settings):
    buffer_size: Count = Field(100_000, ge=2, description="Steps that the replay holds.")
    storage: Literal["float32", "float16"] = Field(
        "float32", description="How the replay keeps observations that are floats."
    )
    learning_starts: Count = Field(
        1000, ge=0, description="Steps of random play before the first update; half the run at most."
    )
    batch_size: Count = Field(128, ge=1, description="The size of an update's batch.")
    train_freq: Count = Field(1, ge=1, description="Steps of all agents together between bursts of updates.")
    gradient_steps: Count = Field(1, ge=1, description="Updates in a burst.")

    learning_rate: float = Field(1e-3, gt=0, description="Adam's step size at the start of the run.")
    learning_rate_decay: float = Field(0.0, ge=0, le=1, description="The share of it gone by the end.")
    max_grad_norm: float | None = Field(None, gt=0, description="Longer gradients are cut to this length.")
    gamma: float = Field(0.99, ge=0, le=1, description="The discount for each step.")
    tau: float = Field(0.05, gt=0, le=1, description="How far the target networks move. 1: a hard copy.")
    target_update_interval: Count = Field(
        1, ge=1, description="Steps between their moves, of which there is one for each update at most."
    )

    convolutions: tuple[tuple[PositiveInt, PositiveInt, PositiveInt], ...] | None = Field(
        None,
        description="[channels, kernel, stride] of each. Unset: what suits any images.",
    )
    diagnostics: bool = Field(
        False, description="Log the time of each phase of an update, and the network's outputs."
    )

    def rate_share(self, progress: float) -> float:
        """The share of the learning rates that is left."""
        return linear(1, 1 - self.learning_rate_decay, progress)

    @property
    def updates_between_targets(self) -> int:
        return max(1, round(self.target_update_interval * self.gradient_steps / self.train_freq))


class ReplaySettings(OffPolicySettings):
    """For learners that replay single steps."""

    n_steps: int = Field(3, ge=1, le=1000, description="Steps of real reward in a target.")
    priority_alpha: float = Field(
        0.0, ge=0, le=1, description="How much more often large errors are replayed. 0: uniformly."
    )
    priority_beta: float = Field(
        0.6, ge=0, le=1, description="How much of that bias is corrected at first. It rises to 1 by the end."
    )
    frame_stack: bool = Field(
        False, description="The observation's first axis holds its latest frames: store each only once."
    )


class EpsilonSettings(Settings):
    """The share of random actions over a run."""

    exploration_initial_eps: float = Field(1.0, ge=0, le=1, description="ε once learning starts.")
    exploration_final_eps: float = Field(0.02, ge=0, le=1, description="The floor of ε.")
    exploration_fraction: float = Field(
        0.1, gt=0, le=1, description="The share of the run after the warm-up over which ε falls."
    )
    exploration_schedule: Literal["linear", "geometric"] = Field(
        "linear", description="Whether ε falls by equal amounts or by equal factors."
    )
    exploration_factor: float | None = Field(
        None, gt=0, le=1, description="Multiply ε by this at each step, in place of the two above."
    )
    play_eps: float = Field(0.001, ge=0, le=1, description="ε of a trained model that is asked to sample.")

    @model_validator(mode="after")
    def _can_fall_by_factors(self) -> Self:
        ends = self.exploration_initial_eps, self.exploration_final_eps
        if self.exploration_schedule == "geometric" and not all(ends):
            raise ValueError("a geometric ε needs exploration_initial_eps and exploration_final_eps above 0")
        return self

    def epsilon(self, progress: float, steps: int) -> float:
        """Both count from the end of the warm-up, which so uses up none of the schedule."""
        start, end = self.exploration_initial_eps, self.exploration_final_eps
        if self.exploration_factor:
            return max(end, start * self.exploration_factor ** max(0, steps))
        fall = linear if self.exploration_schedule == "linear" else geometric
        return fall(start, end, progress / self.exploration_fraction)
