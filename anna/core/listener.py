"""Listeners, which observe a training run, and the progress reports that they receive."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Progress:
    phase: str  # "train"; "warm-up" before it; or "fine-tune" after a check in the real scene
    final: bool  # the last report of its phase
    steps: int
    total_steps: int
    seconds: float
    steps_per_second: float
    episodes: int
    time_shares: Mapping[str, float]  # the fractions of time spent in "scene", "inference" and "learning"
    episode_means: Mapping[str, float]  # over recent episodes: "return", "length", success, scene metrics
    learner_metrics: Mapping[str, float]
    return_sum: float = 0.0  # of all `episodes`
    from_check: bool = False  # `episode_means` are those of the latest check, and stand until the next

    @property
    def scalars(self) -> dict[str, float]:
        """All numbers of this report, under names such as `time/seconds` and `episode/return`."""
        return {
            "time/seconds": self.seconds,
            "time/steps_per_second": self.steps_per_second,
            **{f"time/{name}_share": share for name, share in self.time_shares.items()},
            "episode/count": self.episodes,
            "episode/return_sum": self.return_sum,
            **{f"episode/{name}": mean for name, mean in self.episode_means.items()},
            **{name if "/" in name else f"learner/{name}": v for name, v in self.learner_metrics.items()},
        }


class Listener:
    """An observer of a training run. Override what you need."""

    def on_progress(self, progress: Progress) -> None:
        """Receive a report. It is called a few times a second at most, and after the last step."""

    def close(self) -> None:
        """Called once, however the run ends."""
