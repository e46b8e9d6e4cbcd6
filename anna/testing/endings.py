"""Checks how a scene's episodes end under random play: time limits, truncation and the final observation."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from time import process_time

import numpy as np

from anna.core.scene import Scene
from anna.core.specs import Finding
from anna.core.step import Observation, Step
from anna.testing.faults import BreachError
from anna.training.evaluation.baselines import RandomPolicy
from anna.training.runs.tally import DEFAULT_MAX_STEPS
from anna.training.scenes.step_checks import difference, misfit

_ENOUGH_EPISODES = 16
_FEWEST_ALIKE = 4  # fewer episodes may look alike by chance
_CPU_SECONDS = 10
_COPIED_STEPS = 8
_WATCHED_VALUES = 512  # roughly how many values of each observation are recorded
_JUMP = 4  # a change this many times the mean change looks like a reset


@dataclass(frozen=True)
class _Episode:
    seen: np.ndarray  # the first agent's observation before each step
    last: np.ndarray  # the final observation, or empty if the scene gave none
    following: np.ndarray  # the first observation of the next episode
    terminated: bool
    truncated: bool

    def __len__(self) -> int:
        return len(self.seen)


def check_endings(scene: Scene, max_steps: int | None) -> Iterator[Finding]:
    episodes, steps = _play(scene)
    if not episodes:
        yield _endless(scene, steps, max_steps)
        return
    yield _truncation(scene, episodes)
    if (cut := [each for each in episodes if each.truncated]) and _gives_the_restart_as_last(cut):
        hint = "Copy the observation into final_obs before the next episode starts."
        yield Finding("final observations", "problem", "final_obs holds the start of the next episode.", hint)
    elif cut:
        yield Finding("final observations", "ok", "A truncated episode comes with its last observation.")


def _play(scene: Scene) -> tuple[list[_Episode], int]:
    agents, limit = len(scene.teams), scene.episode_limit
    policy = RandomPolicy(scene.action_space, 0)
    step = scene.reset(0)
    seen = [[row] for row in _flat(step.obs, agents)]
    episodes: list[_Episode] = []
    deadline = process_time() + _CPU_SECONDS
    for count in range(1, (limit + 1 if limit and limit > DEFAULT_MAX_STEPS else DEFAULT_MAX_STEPS) + 1):
        step = _checked_step(scene, step, policy.act(step.obs, np.zeros(scene.rows, bool)), count)
        terminated, truncated = (each.reshape(-1, agents) for each in (step.terminated, step.truncated))
        last = None if step.final_obs is None else _flat(step.final_obs, agents)
        for game, (row, ended) in enumerate(zip(_flat(step.obs, agents), step.ended, strict=True)):
            if ended:
                cut = bool(truncated[game].any())
                final = row[:0] if last is None else last[game]
                episodes.append(_Episode(np.array(seen[game]), final, row, bool(terminated[game].all()), cut))
                seen[game] = []
            elif len(seen[game]) == limit:
                hint = "Set truncated at that step, or correct episode_limit."
                raise BreachError(f"An episode goes on past the scene's limit of {limit:,} steps.", hint)
            seen[game].append(row)
        if _has_seen_enough(scene, episodes, count) or process_time() > deadline:
            break
    return episodes, count


def _checked_step(scene: Scene, earlier: Step, actions: np.ndarray, count: int) -> Step:
    kept = deepcopy(earlier) if count <= _COPIED_STEPS or earlier.ended.any() else None
    step = scene.step(actions)
    if kept and (part := difference(kept, earlier)):
        raise BreachError(f"Step {count:,} overwrote the {part} of the step before.", "Return new arrays.")
    if any(getattr(flags, "dtype", None) != np.bool_ for flags in (step.terminated, step.truncated)):
        raise BreachError("terminated and truncated are not both arrays of bool.")
    if step.ended.any() and (flaw := misfit(step, scene)):
        raise BreachError(f"At step {count:,}, {flaw}.")
    return step


def _has_seen_enough(scene: Scene, episodes: list[_Episode], steps: int) -> bool:
    """Return whether enough steps were played to reveal a time limit, which short episodes cannot show."""
    if scene.episode_limit:
        return steps >= scene.episode_limit and (len(episodes) >= _FEWEST_ALIKE or steps >= 1000)
    longest = max(map(len, episodes), default=0)
    return len(episodes) >= _ENOUGH_EPISODES and steps >= 4 * longest


def _endless(scene: Scene, steps: int, max_steps: int | None) -> Finding:
    detail = f"No episode ended in {steps:,} steps of random play."
    is_bounded = max_steps or scene.episode_limit or type(scene.unwrapped).evaluate is not Scene.evaluate
    if is_bounded or steps < DEFAULT_MAX_STEPS:
        return Finding("truncation", "note", detail)
    hint = "Truncate episodes at a time limit. If play never ends by design, recommend a max_steps."
    return Finding("truncation", "problem", detail, hint)


def _truncation(scene: Scene, episodes: list[_Episode]) -> Finding:
    lengths = [len(each) for each in episodes]
    longest = [each for each in episodes if len(each) == max(lengths)]
    steps = len(longest[0])
    by_the_clock = steps > 1 and len(longest) >= _FEWEST_ALIKE and all(each.terminated for each in longest)
    if by_the_clock and not _shows_the_time(longest):
        is_sure = steps == scene.episode_limit or _goes_on_from_the_same_place(longest)
        return Finding(
            "truncation",
            "problem" if is_sure else "note",
            f"{len(longest)} episodes are terminated at just step {steps:,}, which looks like a time limit.",
            "At a time limit, set truncated and not terminated, so that values still bootstrap. "
            "If the deadline is part of the task, put the time in the observation.",
        )
    cut = sum(each.truncated and not each.terminated for each in episodes)
    limit = f" within the limit of {scene.episode_limit:,} steps" if scene.episode_limit else ""
    return Finding(
        "truncation", "ok", f"{len(episodes) - cut:,} episode(s) terminated and {cut:,} truncated{limit}."
    )


def _shows_the_time(alike: list[_Episode]) -> bool:
    """Return whether the observation holds a clock: a value that all episodes reach only at their end."""
    seen = np.array([each.seen for each in alike])
    is_shared = (seen[:, -1] == seen[0, -1]).all(axis=0)
    is_new = (seen[:, :-1] != seen[:, -1:]).all(axis=(0, 1))
    return bool((is_shared & is_new).any())


def _goes_on_from_the_same_place(episodes: list[_Episode]) -> bool:
    """Return whether a terminal observation also occurs mid-episode, which points to a time limit."""
    ordinary = {row.tobytes() for each in episodes for row in each.seen[1:]}
    return any(each.last.tobytes() in ordinary for each in episodes)


def _gives_the_restart_as_last(cut: list[_Episode]) -> bool:
    """Return whether `final_obs` holds the next episode's start, judged by a jump in the observation."""
    if len(cut) < _FEWEST_ALIKE or not all(np.array_equal(each.last, each.following) for each in cut):
        return False
    changes = np.concatenate([np.abs(np.diff(each.seen, axis=0)) for each in cut])
    leaps = np.mean([np.abs(each.following - each.seen[-1]) for each in cut], axis=0)
    return bool(
        len(changes) and ((leaps > _JUMP * changes.mean(axis=0)) | (leaps > 2 * changes.max(axis=0))).any()
    )


def _flat(obs: Observation, agents: int) -> np.ndarray:
    """Return up to about 1,000 values of the first agent's observation, with a row per environment copy."""
    parts = [each[::agents] for each in (obs.values() if isinstance(obs, Mapping) else [obs])]
    rows = np.hstack([each.reshape(len(each), -1) for each in parts])
    return rows[:, :: max(1, rows.shape[1] // _WATCHED_VALUES)].astype(np.float32)
