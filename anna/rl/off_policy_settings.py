"""Settings of off-policy algorithms, named as in Stable-Baselines3. Steps are summed over all agents."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from anna.core.settings import Count, Settings
from anna.rl.schedules import geometric, linear

HiddenActivation = Literal["relu", "tanh", "elu", "leaky_relu", "gelu", "silu", "softplus", "sigmoid"]
Sizes = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


def with_default(model: type[Settings], name: str, default: Any) -> Any:
    """Return a copy of the pydantic field `name` of `model` with a new default, for use in a subclass."""
    field = model.model_fields[name]
    changed = Field(default, description=field.description)
    changed.metadata = list(field.metadata)
    return changed


class OffPolicySettings(Settings):
    buffer_size: Count = Field(100_000, ge=2, description="The replay buffer holds this many steps.")
    storage: Literal["float32", "float16"] = Field(
        "float32", description="The replay buffer stores float observations in this type."
    )
    learning_starts: Count = Field(
        1000, ge=0, description="Play is random for this many steps before learning, or half the run if less."
    )
    batch_size: Count = Field(128, ge=1, description="Each update learns from this many steps.")
    train_freq: Count = Field(1, ge=1, description="Updates run after this many steps, summed over agents.")
    gradient_steps: Count = Field(1, ge=1, description="This many updates run every `train_freq` steps.")

    learning_rate: float = Field(1e-3, gt=0, description="Adam starts the run with this step size.")
    learning_rate_decay: float = Field(0.0, ge=0, le=1, description="The step size falls by this share.")
    max_grad_norm: float | None = Field(None, gt=0, description="Gradients are clipped to this norm.")
    gamma: float = Field(0.99, ge=0, le=1, description="Future rewards are discounted by this each step.")
    tau: float = Field(0.05, gt=0, le=1, description="Target networks move by this share. 1 copies them.")
    target_update_interval: Count = Field(
        1, ge=1, description="Target networks move after this many steps, and at most once an update."
    )

    convolutions: tuple[tuple[PositiveInt, PositiveInt, PositiveInt], ...] | None = Field(
        None,
        description="Each convolution is [channels, kernel, stride]. If unset, they suit the image size.",
    )
    diagnostics: bool = Field(
        False, description="The log also gets the time of each update phase, and the network's outputs."
    )

    def rate_share(self, progress: float) -> float:
        """Return the share of the initial learning rate that applies at `progress`."""
        return linear(1, 1 - self.learning_rate_decay, progress)

    @property
    def updates_between_targets(self) -> int:
        return max(1, round(self.target_update_interval * self.gradient_steps / self.train_freq))


class ReplaySettings(OffPolicySettings):
    n_steps: int = Field(3, ge=1, le=1000, description="A target sums this many steps of real reward.")
    priority_alpha: float = Field(
        0.0, ge=0, le=1, description="Replay favours large errors by this exponent. 0 is uniform."
    )
    priority_beta: float = Field(
        0.6, ge=0, le=1, description="The importance-sampling exponent rises from this to 1 over the run."
    )
    frame_stack: bool = Field(
        False, description="Frames stacked on the observation's first axis are each stored only once."
    )


class EpsilonSettings(Settings):
    """Settings for ε, the share of actions that are random."""

    exploration_initial_eps: float = Field(1.0, ge=0, le=1, description="ε starts at this value.")
    exploration_final_eps: float = Field(0.02, ge=0, le=1, description="ε falls to this value.")
    exploration_fraction: float = Field(
        0.1, gt=0, le=1, description="ε falls over this share of the run that follows the warm-up."
    )
    exploration_schedule: Literal["linear", "geometric"] = Field(
        "linear", description="ε falls by equal amounts (linear) or by equal factors (geometric)."
    )
    exploration_factor: float | None = Field(
        None, gt=0, le=1, description="If set, ε is multiplied by this each step, in place of the schedule."
    )
    play_eps: float = Field(0.001, ge=0, le=1, description="A trained model samples actions with this ε.")

    @model_validator(mode="after")
    def _can_fall_by_factors(self) -> Self:
        ends = self.exploration_initial_eps, self.exploration_final_eps
        if self.exploration_schedule == "geometric" and not all(ends):
            raise ValueError("a geometric ε needs exploration_initial_eps and exploration_final_eps above 0")
        return self

    def epsilon(self, progress: float, steps: int) -> float:
        """Return ε. `progress` and `steps` both count from the end of the warm-up."""
        start, end = self.exploration_initial_eps, self.exploration_final_eps
        if self.exploration_factor:
            return max(end, start * self.exploration_factor ** max(0, steps))
        fall = linear if self.exploration_schedule == "linear" else geometric
        return fall(start, end, progress / self.exploration_fraction)
