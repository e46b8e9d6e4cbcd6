"""The game's own character in place of the stock pilot, driven through an adapter script."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anna import RunSettings

# For the slow steps on the real character, which usually follow a warm-up in the twin.
RECOMMENDED = {
    "timesteps": 100_000,
    "ppo.rollout": 4096,
    "ppo.minibatches": 8,
    "ppo.n_epochs": 2,
    "ppo.learning_rate": 1e-3,
}


def recommended_for(settings: "RunSettings") -> Mapping[str, Any]:
    """Settings for training a character. The gentle ones apply only after a warm-up in the twin."""
    if not settings.character or settings.engine == "twin":
        return {}
    return RECOMMENDED if settings.engine == "auto" else {"timesteps": RECOMMENDED["timesteps"]}
