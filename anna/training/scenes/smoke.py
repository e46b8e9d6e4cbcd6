"""`anna preimport` and `anna smoke`: checking that a scene loads, and that it resets and steps correctly."""

import traceback
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from anna.core.config import Request
from anna.core.errors import AnnaError, FaultySceneError, RunError, as_anna_error
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.specs import Finding
from anna.core.step import Step
from anna.training.evaluation.baselines import RandomPolicy
from anna.training.scenes.opening import configure, open_scene
from anna.training.scenes.step_checks import difference, misfit, not_finite

_GAMES = 4
_REPLAYED_STEPS = 50


def preimport(request: Request) -> tuple[str, list[Finding]]:
    """Import and load a scene's assets without playing. Return the scene's name and the check results."""
    config = configure(request)
    with open_scene(config, "probe", config.run.seed, discover=False) as scene:
        findings = list(scene.preimport())
    return config.scene.name, findings or [Finding("import", "note", "This scene has nothing to import.")]


def smoke(request: Request, steps: int) -> tuple[str, list[Finding]]:
    """Play `steps` random steps; return the scene's name and check results. A crash ends the checks."""
    config = configure(request)
    seed = stream_seed(config.run.seed, Stream.EVALUATE)
    findings: list[Finding] = []
    with suppress(_PlayFailedError), open_scene(config, "probe", seed, None, _GAMES, discover=False) as scene:
        findings += scene.preimport()
        if all(finding.status != "problem" for finding in findings):
            _start_and_check(scene, seed, steps, findings)
    return config.scene.name, findings


class _PlayFailedError(Exception):
    """Raised through `open_scene` after a failed check, so that the scene's logs are kept."""


def _start_and_check(scene: Scene, seed: int, steps: int, findings: list[Finding]) -> None:
    started = False
    try:
        scene.discover()
        scene.start()
        started = True
        findings += _checks(scene, seed, steps)
    except Exception as error:  # any exception from the scene is a result to report
        is_scenes_fault = isinstance(error, RunError | FaultySceneError) or not isinstance(error, AnnaError)
        if not (started or is_scenes_fault):
            raise
        findings.append(_failure(_subject(error, started), error))
        raise _PlayFailedError from error


def _subject(error: Exception, started: bool) -> str:
    if isinstance(error, FaultySceneError):
        return "script"
    return "play" if started else "start"


def _failure(subject: str, error: Exception) -> Finding:
    if isinstance(error, AnnaError):
        return Finding(subject, "problem", f"{error.cause}\n{error.output}".strip(), error.mend)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return Finding(subject, "problem", as_anna_error(error).cause, f"See {frame.filename}:{frame.lineno}.")


def _checks(scene: Scene, seed: int, steps: int) -> Iterator[Finding]:
    opening: list[Step] = []
    faults: dict[str, str] = {}
    episodes = 0
    for index, step in enumerate(_play(scene, seed, steps)):
        for subject, fault in (("spaces", misfit(step, scene)), ("finite values", not_finite(step))):
            if fault:
                faults.setdefault(subject, f"{_moment(index)}, {fault}.")
        episodes += int(np.count_nonzero(step.ended))
        if index <= (_REPLAYED_STEPS if scene.repeatable else 0):
            opening.append(step)

    played = f"{steps:,} steps of {scene.games:,} game(s) in {scene.engine}; {episodes:,} episode(s) ended"
    yield Finding("play", "ok", played)
    for subject, if_sound in (
        ("spaces", "Every array has its declared shape, type and bounds."),
        ("finite values", "No observation or reward is NaN or infinite."),
    ):
        yield Finding(subject, "problem" if subject in faults else "ok", faults.get(subject, if_sound))
    yield _seeding(scene, seed, opening)


def _seeding(scene: Scene, seed: int, opening: list[Step]) -> Finding:
    for index, (first, again) in enumerate(zip(opening, _play(scene, seed, len(opening) - 1), strict=True)):
        if part := difference(first, again):
            detail = f"{_moment(index)}, the same seed and actions gave another {part}."
            if not scene.repeatable:
                return Finding("seeding", "note", f"{detail} This scene does not promise to repeat itself.")
            hint = "Draw every random number from the seed given to reset, and clear all state there."
            return Finding("seeding", "problem", detail, hint)
    if not difference(opening[0], scene.reset(seed + scene.games)):
        return Finding("seeding", "note", "It repeats itself, but another seed gives the same start.")
    repeated = "play" if scene.repeatable else "start"
    return Finding("seeding", "ok", f"The same seed repeats the {repeated}, and another changes it.")


def _play(scene: Scene, seed: int, steps: int) -> Iterator[Step]:
    policy = RandomPolicy(scene.action_space, seed)
    yield (step := scene.reset(seed))
    for _ in range(steps):
        yield (step := scene.step(policy.act(step.obs, np.zeros(scene.rows, bool))))


def _moment(index: int) -> str:
    return f"At step {index:,}" if index else "At the reset"
