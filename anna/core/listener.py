"""What observers of a training run are told."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Progress:
    """The state of a training run at one moment."""

    phase: str  # "train"; "warm-up" before it; or "fine-tune" after a check in the real scene
    final: bool  # the last report of its phase
    steps: int
    total_steps: int
    seconds: float
    steps_per_second: float
    episodes: int
    time_shares: Mapping[str, float]  # "scene", "inference" and "learning", as parts of 1
    episode_means: Mapping[str, float]  # over recent episodes: "return", "length", success, scene metrics
    learner_metrics: Mapping[str, float]

    @property
    def scalars(self) -> dict[str, float]:
        """Every figure, under a grouped name."""
        return {
            "time/seconds": self.seconds,
            "time/steps_per_second": self.steps_per_second,
            **{f"time/{name}_share": share for name, share in self.time_shares.items()},
            "episode/count": self.episodes,
            **{f"episode/{name}": mean for name, mean in self.episode_means.items()},
            **{name if "/" in name else f"learner/{name}": v for name, v in self.learner_metrics.items()},
        }


class Listener:
    """An observer of a training run. Override what you need."""

    def on_progress(self, progress: Progress) -> None:
        """Called at the learner's safe points, a few times a second at most, and after the last step."""

    def close(self) -> None:
        """Called once, however the run ends."""
