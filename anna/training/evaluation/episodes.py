"""Playing an exact number of episodes."""

from collections.abc import Callable

import numpy as np

from anna.core.learner import Policy
from anna.core.scene import Episodes, Scene
from anna.training.evaluation.tracking import note_episodes
from anna.training.runs.restarts import with_restarts
from anna.training.runs.tally import DEFAULT_MAX_STEPS, Tally, join_episodes

OnActions = Callable[[np.ndarray], None]  # gets each step's actions of living agents in unfinished episodes


def play(
    scene: Scene,
    policy: Policy,
    episodes: int,
    seed: int,
    max_steps: int | None = None,
    on_actions: OnActions | None = None,
) -> Episodes:
    """Play `episodes` episodes. Episode i has the seed `seed + i`, whatever the size of the batch."""
    if (own := with_restarts(scene, lambda: scene.evaluate(policy, episodes, seed, max_steps))) is not None:
        return own
    waves = [(min(scene.games, episodes - done), seed + done) for done in range(0, episodes, scene.games)]
    return join_episodes([play_wave(scene, policy, n, first, max_steps, on_actions) for n, first in waves])


def play_wave(
    scene: Scene,
    policy: Policy,
    count: int,
    seed: int,
    max_steps: int | None,
    on_actions: OnActions | None = None,
) -> Episodes:
    """Reset the scene, and play one episode in each of its first `count` games (environment copies).

    Taking whichever episodes end first would favour short ones, so a game that is done waits for the rest. If
    a game crashes, all these episodes are played again.
    """
    return with_restarts(scene, lambda: _play_wave(scene, policy, count, seed, max_steps, on_actions))


def _play_wave(
    scene: Scene, policy: Policy, count: int, seed: int, max_steps: int | None, on_actions: OnActions | None
) -> Episodes:
    cap = max_steps or scene.episode_limit or DEFAULT_MAX_STEPS
    agents = len(scene.teams)
    tally = Tally(scene.games, agents)
    playing = np.arange(scene.games) < count
    step = scene.reset(seed)
    if not playing.all():
        scene.retire(~playing)
    starts = np.ones(scene.rows, bool)
    parts, order = [], []
    for length in range(1, cap + 1):
        actions = policy.act(step.obs, starts)
        if on_actions:
            on_actions(actions[np.repeat(playing, agents) & step.living])
        step = scene.step(actions)
        tally.add(step)
        starts = np.repeat(step.ended, agents)
        if len(done := np.flatnonzero(playing if length == cap else playing & step.ended)):
            parts.append(tally.finish(step, done))
            order.append(done)
            playing[done] = False
            if not playing.any():
                break
            scene.retire(~playing)
            note_episodes(parts)
    note_episodes(parts, whole=True)
    return join_episodes(parts, np.argsort(np.concatenate(order)))
