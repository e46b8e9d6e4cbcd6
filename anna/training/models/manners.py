"""Warning when an export's way of acting, greedy or sampled, scores far below the other way."""

import logging
import math
from time import monotonic

import numpy as np

from anna.core.learner import Learner, Policy, needs_of
from anna.core.scene import Episodes, Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.settings import RunSettings
from anna.core.step import Observation
from anna.training.evaluation.episodes import play
from anna.training.evaluation.scores import falls_short, merit
from anna.training.runs.tally import DEFAULT_MAX_STEPS

log = logging.getLogger(__name__)

SECONDS = 2.0  # for each way of acting; episodes are cut to fit, and at twice this the check is given up
_FEWEST_EPISODES = 8
_GOOD_SUCCESS = 0.75  # from here, the other way cannot be far better
_FAR_SUCCESS = 0.25
_FAR_RETURN = 0.5  # as a share of the larger return


class _Timed:
    def __init__(self, policy: Policy) -> None:
        self.needs = needs_of(policy)
        self._policy, self._deadline = policy, monotonic() + 2 * SECONDS

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        if monotonic() > self._deadline:
            raise TimeoutError
        return self._policy.act(obs, starts)


def compare_manners(
    scene: Scene, learner: Learner, run: RunSettings, step_seconds: float, *, always_greedy: bool
) -> None:
    """Play the started scene both ways, on the same episodes, and warn. Only an interrupt raises."""
    sample = run.sample_actions and not always_greedy
    episodes, seed = max(scene.games, _FEWEST_EPISODES), stream_seed(run.seed, Stream.SELECT)
    affordable = math.ceil(SECONDS / max(step_seconds, 1e-6) / math.ceil(episodes / scene.games))
    cap = min(affordable, run.max_steps or scene.episode_limit or DEFAULT_MAX_STEPS)

    def played(sample: bool) -> Episodes:
        return play(scene, _Timed(learner.policy(sample=sample, seed=seed)), episodes, seed, cap)

    try:
        own = played(sample)
        if merit(own)[0] >= _GOOD_SUCCESS or not (gap := _gap(own, played(not sample))):
            return
    except Exception as error:  # this is only advice, so it must not fail the export
        log.debug("The two ways of acting were not compared: %r", error)
        return
    if sample:
        words = "samples its actions", "acting greedily", "Export with --greedy."
    elif always_greedy:
        words = (
            "acts greedily",
            "sampling",
            "Sample from its outputs in the game, or export another format with --stochastic.",
        )
    else:
        words = "acts greedily", "sampling", "Export with --stochastic."
    log.warning("The export %s, which scores far below %s: %s. %s", words[0], words[1], gap, words[2])


def _gap(own: Episodes, other: Episodes) -> str:
    """Describe by how much `own` is worse than `other`, or return "" unless it is surely far worse."""
    if not falls_short(own, other):
        return ""
    (success, reward), (other_success, other_reward) = merit(own), merit(other)
    count = len(own.returns)
    if other_success - success >= _FAR_SUCCESS:
        return f"{success:.0%} of {count} episodes succeed, against {other_success:.0%}"
    is_far = other_reward - reward >= _FAR_RETURN * max(abs(reward), abs(other_reward))
    if is_far and own.success is None and other.success is None:
        return f"a return of {reward:.3g} over {count} episodes, against {other_reward:.3g}"
    return ""
