"""Scoring the baselines, in about as many steps as the model's own episodes took."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from anna.core.learner import Policy
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.settings import RunSettings
from anna.training.evaluation.baselines import ConstantPolicy, RandomPolicy, best_constant_action
from anna.training.evaluation.episodes import play
from anna.training.evaluation.scores import Score, score_of
from anna.training.evaluation.tracking import tracking
from anna.training.models.model_file import Manifest
from anna.training.runs.tally import join_episodes

log = logging.getLogger(__name__)

_SHARES = 3  # of the model's steps: for random actions, for the constant action, and for finding that action
_FEWEST_STEPS = 2000  # in a share, so that a quick evaluation is not cut for nothing
_FEWEST_EPISODES = 5
_FEWEST_SHARE = 0.1  # of the model's episodes
_SHORTEST_TRIAL = 50  # steps


class Baseline(NamedTuple):
    name: str
    outcome: Score | str  # or why it is left out
    action: Any = None  # of the constant baseline


@dataclass(frozen=True)
class Comparison:
    """A baseline plays the first of the model's episodes. A weak one times out, so it can afford fewer."""

    scene: Scene
    run: RunSettings
    manifest: Manifest
    model: Score

    def baselines(self) -> Iterator[Baseline]:
        log.info("Playing the baselines.")
        own = self.scene.unwrapped.baselines(self._most, self._seed, self.run.max_steps)
        if own is not None:
            for name, each in own.items():
                yield Baseline(name, each if isinstance(each, str) else self._score(name, each))
            return
        random = self._score("random", RandomPolicy(self.scene.action_space, self.run.seed))
        yield Baseline("random", random)
        action = self._best_action(random.mean_length)
        yield Baseline("constant", self._score("constant", ConstantPolicy([action])), action.tolist())

    @property
    def _seed(self) -> int:
        return stream_seed(self.run.seed, Stream.EVALUATE)

    @property
    def _most(self) -> int:
        wanted = self.run.baseline_episodes or self.scene.baseline_episodes
        return min(self.run.episodes, wanted or self.run.episodes)

    def _affordable(self, length: float) -> int:
        """The number of episodes of this length that one share of the steps pays for."""
        steps = max(self.model.episodes * self.model.mean_length / _SHARES, _FEWEST_STEPS)
        return self._most if self.run.baseline_episodes else min(self._most, int(steps / max(length, 1)))

    def _score(self, name: str, policy: Policy) -> Score:
        scene, max_steps, count = self.scene, self.run.max_steps, self._most
        # A scene's own policy may be made for exactly the model's episodes.
        if isinstance(policy, RandomPolicy | ConstantPolicy) and not self.run.baseline_episodes:
            count = min(count, max(_FEWEST_EPISODES, int(_FEWEST_SHARE * self.run.episodes)))
        with tracking(name, count):
            played = play(scene, policy, count, self._seed, max_steps)
        done, affordable = len(played.returns), self._affordable(played.lengths.mean())
        if count < self._most and affordable > done:
            with tracking(name, affordable - done):
                rest = play(scene, policy, affordable - done, self._seed + done, max_steps)
            played = join_episodes([played, rest])
        return score_of(self.manifest.with_success(played, scene), scene)

    def _best_action(self, length: float) -> Any:
        """If few episodes of `length` steps are affordable, cut the first trials at the model's length."""
        budget, cut = self._affordable(length), max(_SHORTEST_TRIAL, math.ceil(self.model.mean_length))
        first_pass_steps = cut if budget < self._most and cut < length else None
        seed = stream_seed(self.run.seed, Stream.SELECT)
        with tracking("choosing a constant action", None):
            return best_constant_action(self.scene, budget, seed, self.run.max_steps, first_pass_steps)
