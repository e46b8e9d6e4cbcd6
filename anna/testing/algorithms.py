"""Checks that a plugin's algorithm trains, saves, loads, acts the same after loading, and resumes."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from anna.core.config import Config, Request
from anna.core.errors import MisfitError
from anna.core.learner import Learner, Run
from anna.core.scene import Scene
from anna.core.spaces import bounds_of
from anna.core.specs import AlgorithmSpec, Finding, SceneSpec
from anna.core.step import Observation
from anna.core.system.scratch import ScratchFolder
from anna.testing import toy
from anna.testing.faults import BreachError, fault
from anna.testing.requests import narrowed
from anna.testing.values import first_difference, first_unstorable
from anna.training.courses.course import Course
from anna.training.courses.plan import make_plan
from anna.training.courses.train import TrainResult
from anna.training.demos.recording import record_random_play
from anna.training.evaluation.baselines import RandomPolicy
from anna.training.models.model import Model
from anna.training.models.model_file import read_model
from anna.training.runs.unattended import carry_out
from anna.training.scenes.opening import configure, open_scene

_BUDGETS = (1, 4, 16, 64)  # multiples of --steps to try, since some algorithms start to learn late
_SHOWN_STEPS = 16
_LONGEST_OVERRUN = 100_000  # steps past its budget, after which an algorithm is taken to be stuck
_A_PLAIN_RUN = {
    **dict.fromkeys(["init_model", "until_success", "max_hours", "checkpoint_every"]),
    **{"resume": "never", "retries": 0, "min_sps": 0, "niceness": 0, "latest_link": False, "render": False},
    "until_plateau": False,
}


def check_algorithm(request: Request, spec: AlgorithmSpec, steps: int) -> Iterator[Finding]:
    """Check an algorithm and yield each result. Stop at the first problem, as later checks would fail."""
    with ScratchFolder("check") as folder, _quietly():
        checks = _Checks(request, spec, steps, folder)
        for subject, check in (
            ("trains", checks.train),
            ("saves", checks.save),
            ("loads", checks.load),
            ("acts the same", checks.act),
            ("resumes", checks.resume),
        ):
            try:
                yield Finding(subject, "ok", check())
            except Exception as error:  # any exception from the algorithm is a failed check
                finding = fault(subject, error)
                yield replace(finding, mend=finding.mend.partition("Continue with:")[0].strip())
                return


class _Checks:
    def __init__(self, request: Request, spec: AlgorithmSpec, steps: int, folder: Path) -> None:
        self._request, self._spec, self._steps, self._folder = request, spec, steps, folder
        self._refusals: list[Exception] = []

    def train(self) -> str:
        failures = []
        for scene in self._fitting_scenes():
            self._scene = scene
            try:
                return self._train_until_changed()
            except Exception as error:
                failures.append(error)
        failures += [error for error in self._refusals if not isinstance(error, MisfitError)]
        if failures:
            raise failures[0]
        raise BreachError(
            f"No scene that was tried fits it: {self._refusals[0].args[0]}", "Name one with --scene."
        )

    def _train_until_changed(self) -> str:
        def keep_untrained(learner: Learner) -> None:
            self._untrained, self._untrained_state = _copies(learner)

        for budget in (factor * self._steps for factor in _BUDGETS):
            self._course = self._run(keep_untrained, timesteps=budget, run_dir=mkdtemp(dir=self._folder))
            self._weights, self._state = _copies(self._course.model.learner)
            if first_difference(self._untrained, self._weights):
                return f"{self._course.steps:,} steps on {self._scene.name} changed its weights."
        raise BreachError(
            f"Its weights are the same after {budget:,} steps on {self._scene.name}.",
            "weights() must return all that it learns. If it starts to learn later, raise --steps.",
        )

    def save(self) -> str:
        for name, value in (("weights", self._weights), ("state_dict", self._state)):
            if found := first_unstorable(value):
                raise BreachError(
                    f"{name}(){found}, which a model file cannot hold.",
                    "Give tensors and Python's own values, as torch.tensor(array) and float(number) do.",
                )
        self._course.publish(self._course.plan.model_out)
        self._file = read_model(self._course.plan.model_out)
        return "Its weights and its state are tensors and plain values."

    def load(self) -> str:
        run = self._config.run
        another = run.model_copy(update={"seed": run.seed + 1})  # so that nothing is the same by chance
        self._loaded = Model.from_file(self._file, self._request.registry, another).learner
        if found := first_difference(self._weights, self._loaded.weights()):
            raise BreachError(f"weights(){found} after loading.", "load_weights must restore all of them.")
        return "A new learner takes the weights, with no scene."

    def act(self) -> str:
        shown = self._observations()
        for sample in (False, True):
            how = "When sampling with the same seed" if sample else "In greedy play"
            before = self._actions(self._course.model.learner, shown, sample)
            if not np.allclose(before, self._actions(self._loaded, shown, sample), atol=1e-5):
                raise BreachError(
                    f"{how}, the loaded model acts differently from the trained one.",
                    "Put all that the policy uses in weights(), such as the statistics of a normaliser, "
                    "and draw its random numbers from the seed given to policy().",
                )
        if found := first_difference(self._weights, self._loaded.weights()):
            raise BreachError(f"weights(){found} after playing.", "A policy must never learn.")
        return "The loaded model acts as the trained one does, greedily and when sampling."

    def resume(self) -> str:
        def is_restored(learner: Learner) -> None:
            """Raise if any part of the saved training state is back at its untrained value after resuming."""
            state = learner.state_dict()
            for key, saved in self._state.items():
                is_as_new = not first_difference(self._untrained_state.get(key), state.get(key))
                if is_as_new and first_difference(saved, state.get(key)):
                    hint = "load_state_dict must restore all that state_dict gives."
                    raise BreachError(f"state_dict()[{key!r}] is lost on resuming.", hint)

        done = self._course.steps
        course = self._run(
            is_restored,
            timesteps=done + self._steps // 2 + 1,
            run_dir=self._course.plan.folder.path,
            resume="always",
        )
        return f"It went on from step {done:,} to {course.steps:,}, with its state."

    @property
    def _config(self) -> Config:
        return self._course.stages[0]

    def _run(self, at_start: Callable[[Learner], None], **settings: Any) -> Course:
        """Train as `anna train` does, but without writing or verifying the model."""
        courses = []

        def work(course: Course) -> TrainResult:
            courses.append(course)
            at_start(course.model.learner)
            _bound(course.model.learner)
            course.train_stages()
            return TrainResult.of(course)

        places = {"runs_dir": self._folder, "model_out": self._folder / "model.zip"}
        settings |= {"demos": self._demos() if self._spec.imitates else None}
        request = narrowed(self._request, self._scene, self._spec.name, **_A_PLAIN_RUN | places | settings)
        carry_out(make_plan(request, "train"), work, ())
        return courses[0]

    def _demos(self) -> Path:
        config = configure(narrowed(self._request, self._scene, self._spec.name))
        path = Path(mkdtemp(dir=self._folder), "random.jsonl")
        with open_scene(config, "eval", 0, self._folder, 4) as scene:
            scene.start()
            record_random_play(config, scene, path)
        return path

    def _fitting_scenes(self) -> Iterator[SceneSpec]:
        """Yield the first scene that the algorithm accepts from each list in `_candidates`."""
        for group in self._candidates():
            for spec in group:
                try:
                    config = configure(narrowed(self._request, spec, self._spec.name))
                    with open_scene(config, "train", 0, self._folder) as scene:
                        Model.untrained(config, scene)
                except Exception as error:
                    self._refusals.append(error)
                else:
                    yield spec
                    break

    def _candidates(self) -> list[list[SceneSpec]]:
        """Return lists of scenes to try the algorithm on: anna's toy scenes, and those of its own plugin."""
        registry = self._request.registry
        if name := self._request.overrides.get("scene"):
            return [[registry.find_scene(name, self._request.run_settings())]]
        plugin = registry.algorithms.claims[self._spec.name][0].plugin
        claims = (each for claims in registry.scenes.claims.values() for each in claims)
        own = [each.spec for each in claims if each.plugin == plugin]
        made_for_it = [spec for spec in own if spec.recommends.get("algo") == self._spec.name]
        return [made_for_it + toy.SCENES] if made_for_it else [toy.SCENES, own]

    def _observations(self) -> list[tuple[Observation, np.ndarray]]:
        with open_scene(self._config, "eval", 0, self._folder, 4) as scene:
            scene.selves = self._course.model.selves
            scene.start()
            policy = RandomPolicy(scene.action_space, 0)
            shown = [(scene.reset(0).obs, np.ones(scene.rows, bool))]
            for _ in range(_SHOWN_STEPS):
                step = scene.step(policy.act(*shown[-1]))
                shown.append((step.obs, np.repeat(step.ended, len(scene.teams))))
        return shown

    def _actions(
        self, learner: Learner, shown: list[tuple[Observation, np.ndarray]], sample: bool
    ) -> np.ndarray:
        policy, space = learner.policy(sample=sample, seed=0), self._course.model.action_space
        actions = np.array([policy.act(deepcopy(obs), starts) for obs, starts in shown])
        low, high = bounds_of(space)
        if actions.shape[1:] != (shape := (len(shown[0][1]), *low.shape)):
            raise BreachError(f"Its actions have the shape {actions.shape[1:]} instead of {shape}.")
        if actions.dtype.kind == "f" and low.dtype.kind != "f":
            raise BreachError(f"Its actions have the type {actions.dtype} instead of {low.dtype}.")
        if not np.all((actions >= low - 1e-5) & (actions <= high + 1e-5)):
            raise BreachError(f"It acts outside {space}.", "Clip the policy's actions to the space.")
        return actions


def _bound(learner: Learner) -> None:
    """Make `learner.learn` raise when far over its step budget, since it may not even notice Ctrl-C."""
    learn = learner.learn

    def bounded(scene: Scene, run: Run) -> None:
        left = run.remaining + _LONGEST_OVERRUN

        def counted(play: Callable[..., Any], actions: np.ndarray, *args: Any, **keywords: Any) -> Any:
            nonlocal left
            if (left := left - len(actions)) < 0:
                raise BreachError(
                    "It plays on long after its budget is spent.",
                    "Call run.tick with the steps taken, and return from learn once run.remaining is 0.",
                )
            return play(actions, *args, **keywords)

        vars(scene).update(step=partial(counted, scene.step), send=partial(counted, scene.send))
        learn(scene, run)

    vars(learner)["learn"] = bounded


def _copies(learner: Learner) -> tuple[dict[str, Any], dict[str, Any]]:
    weights, state = learner.weights(), learner.state_dict()
    if not (isinstance(weights, Mapping) and isinstance(state, Mapping)):
        raise BreachError("weights() and state_dict() must each return a dict.")
    return deepcopy((weights, state))


@contextmanager
def _quietly() -> Iterator[None]:
    """Mute training's info logs, which would name temporary folders."""
    logger = logging.getLogger("anna.training")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)
