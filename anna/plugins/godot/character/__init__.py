"""Trains the game's own character, through an adapter script, instead of anna's default capsule."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anna import RunSettings

# For training the real character in Godot, usually after a warm-up in the twin (anna's own simulation).
RECOMMENDED = {
    "timesteps": 100_000,
    "ppo.rollout": 4096,
    "ppo.minibatches": 8,
    "ppo.kept_share": 1.0,
    "ppo.n_epochs": 2,
    "ppo.learning_rate": 1e-3,
}


def recommended_for(settings: "RunSettings") -> Mapping[str, Any]:
    """Recommend settings for a character. The PPO values apply only after a warm-up in the twin."""
    return RECOMMENDED if settings.character and settings.engine == "auto" else _steps_for(settings)


def for_fine_tuning(settings: "RunSettings") -> Mapping[str, Any]:
    """The pretrained pilot takes the place of the warm-up."""
    return {**_steps_for(settings), "godot.character.warm_up_steps": 0}


def _steps_for(settings: "RunSettings") -> Mapping[str, Any]:
    """Recommend fewer steps if the real character trains, since Godot is slower than the twin."""
    return {"timesteps": RECOMMENDED["timesteps"]} if settings.character and settings.engine != "twin" else {}
