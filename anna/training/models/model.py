"""A model in memory: a `Learner`, and the manifest (the metadata from which it can be rebuilt)."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from anna.core.config import Config, Request, settings_model, settings_to_json
from anna.core.configuration.layers import Layer
from anna.core.demonstrations import Demonstrations
from anna.core.errors import AnnaError, FaultySceneError, InputError, MisfitError, RunError
from anna.core.learner import Learner, LearnerContext
from anna.core.policies import PolicySpaces
from anna.core.registry import Registry
from anna.core.scene import GivenModel, Scene
from anna.core.sections import Section, flatten
from anna.core.settings import RunSettings
from anna.core.spaces import space_from_json, space_to_json
from anna.core.specs import AlgorithmSpec
from anna.rl.lazy_torch import torch
from anna.rl.tensor_files import in_proportion_to
from anna.training.adapters.learners import fits, make_learner
from anna.training.models.model_file import Manifest, ModelFile, all_finite, pack_model, writing_model
from anna.training.models.packed import PackedFile, PackedLearner
from anna.training.models.self_play import SelfPlayPool
from anna.training.runs.position import Position
from anna.training.runs.provenance import package_versions
from anna.training.runs.relocation import path_within_project

# The top-level settings that a model may carry. Allowing any setting would let a model file run programs.
_CARRIED = {"scene", "algo", "action_repeat", "sample_actions", "opponent", "max_steps"}
_WEIGHT_FAULTS = (RuntimeError, LookupError, ValueError, TypeError, AttributeError)


class Model:
    def __init__(
        self,
        manifest: Manifest,
        registry: Registry,
        run: RunSettings,
        settings: Any,
        embeddings: Any = None,
        learner: Learner | None = None,
    ) -> None:
        self.manifest = manifest
        self.observation_space = space_from_json(manifest.observation_space)
        self.action_space = space_from_json(manifest.action_space)
        self.position = Position()
        self._demonstrations: Demonstrations | None = None
        self._algorithm = registry.algorithms[manifest.algo]
        self._context = LearnerContext(
            observation_space=self.observation_space,
            action_space=self.action_space,
            state_space=space_from_json(manifest.state_space) if manifest.state_space else None,
            teams=manifest.teams,
            action_embeddings=embeddings,
            settings=settings,
            seed=run.seed,
            device=run.device,
            cpu_threads=run.threads,
        )
        self.policies = PolicySpaces.from_json(manifest.policies) if manifest.policies else None
        self.learner = learner or self._new_learner(self._context)
        self.selves = SelfPlayPool(lambda: self.learner, lambda: self._new_learner(self._context))

    @classmethod
    def untrained(cls, config: Config, scene: Scene) -> Self:
        """Build a new model for a scene's spaces. If they do not fit, the error names algorithms that do."""
        registry = config.request.registry
        manifest = Manifest(
            algo=config.algorithm.name,
            algo_settings=settings_to_json(config.algorithm_settings),
            observation_space=space_to_json(scene.observation_space),
            action_space=space_to_json(scene.action_space),
            state_space=None if scene.state_space is None else space_to_json(scene.state_space),
            teams=tuple(map(int, scene.teams)),
            policies=scene.policy_spaces.to_json() if scene.policy_spaces else {},
            seed=config.run.seed,
            versions=package_versions(),
        )
        try:
            return cls(manifest, registry, config.run, config.algorithm_settings, scene.action_embeddings)
        except MisfitError as error:
            acted = [each for _, each in scene.own_spaces]
            able = {spec.name for spec in registry.algorithms.specs if all(fits(spec, a) for a in acted)}
            names = ", ".join(sorted(able - {manifest.algo}))
            others = (
                f"These take such actions: {names}." if names else "No other algorithm takes such actions."
            )
            raise MisfitError(error.cause, f"{error.mend} {others}".strip()) from error

    @classmethod
    def from_file(cls, file: ModelFile, registry: Registry, run: RunSettings) -> Self:
        if isinstance(file, PackedFile):
            return cls(file.manifest, registry, run, None, learner=PackedLearner(file))
        algo, table = file.manifest.algo, file.manifest.algo_settings
        declared = settings_model(algorithm_of(file, registry).settings)
        try:
            settings = declared.model_validate(table) if declared else table
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(
                f"{file.path} has a setting '{key}' that the installed {algo} does not accept.",
                "Use the version of anna and its plugins that trained it.",
            ) from error
        try:
            with in_proportion_to(file.weights):
                model = cls(file.manifest, registry, run, settings, file.weights.get("action_embeddings"))
        except (*_WEIGHT_FAULTS, ArithmeticError, MemoryError) as error:
            raise InputError(
                f"{file.path} describes a {algo} network that cannot be built.",
                "Copy it again, or use the version of anna and its plugins that trained it.",
                output=_first_lines(error),
            ) from error
        model.take_weights(file)
        return model

    def take_weights(self, file: ModelFile, *, with_state: bool = False) -> None:
        if not all_finite(weights := file.tensors):
            raise InputError(f"{file.path} holds weights that are not finite.", "Use an earlier checkpoint.")
        try:
            self.learner.load_weights(weights)
            if with_state:
                self.learner.load_state_dict(file.state["learner"])
                self.selves.load_state(file.state)
        except AnnaError:
            raise
        except _WEIGHT_FAULTS as error:
            raise MisfitError(
                f"The weights in {file.path} do not fit this {self.manifest.algo} network.",
                f"Keep the algorithm ({file.manifest.algo}) and network settings that it was trained with.",
                output=_first_lines(error),
            ) from error

    def restore(self, file: ModelFile) -> None:
        """Load the weights and the manifest of a model that the same run saved earlier."""
        self.take_weights(file)
        self.manifest = file.manifest

    def take_settings(self, config: Config) -> None:
        """Switch to a stage's algorithm settings, by rebuilding the learner with its weights and state."""
        settings = settings_to_json(config.algorithm_settings)
        old, new = (flatten({self.manifest.algo: each}) for each in (self.manifest.algo_settings, settings))
        if not (changed := sorted(key for key in old | new if old.get(key) != new.get(key))):
            return
        try:
            self._rebuild(replace(self._context, settings=config.algorithm_settings))
        except _WEIGHT_FAULTS as error:
            raise InputError(
                f"The stage on {config.scene.name} changes {', '.join(changed)}, and the weights do not fit.",
                "Keep whatever shapes the network the same in every stage.",
            ) from error
        self.note(algo_settings=settings)

    def take_demonstrations(self, demonstrations: Demonstrations | None) -> None:
        """Learn from these recordings from now on, and from no earlier ones."""
        earlier, self._demonstrations = self._demonstrations, demonstrations
        if earlier:
            self._rebuild(self._context)
        elif demonstrations:
            self.learner.take_demonstrations(demonstrations)

    def loosen(self, seed: int) -> None:
        """Move the weights halfway to untrained ones, which makes a policy less sure of itself."""
        fresh = self._new_learner(replace(self._context, seed=seed)).weights()
        self.learner.load_weights(_halfway(self.learner.weights(), fresh))

    def note(self, **facts: Any) -> None:
        """Set the given fields of the model's manifest."""
        self.manifest = self.manifest.model_copy(update=facts)

    def note_scene(self, config: Config, scene: Scene) -> None:
        """Record in the manifest the name and settings of the scene that the model is about to train on."""
        section = Section(config.scene.section or config.scene.name, settings_model(config.scene.settings))
        registry = config.request.registry
        saved = (section.prefix, *registry.setting_keys("saved_in_models"))
        # What an earlier model's scene pinned is no choice of the user's, and this scene has its own pins.
        earlier = config.request.pinned
        stale = earlier.values.keys() - config.request.inherited.values.keys()
        stale = {key for key in stale & config.entries.keys() if config.entries[key].source == earlier.source}
        own = {k: v for k, v in config.chosen.items() if k.startswith(saved) and k not in stale}
        pinned = settings_to_json(dict(scene.pinned))
        if forbidden := _forbidden(registry, flatten(pinned)):
            raise FaultySceneError(
                f"The scene {config.scene.name} pins {forbidden}, which no model may carry.",
                f"Pin only its own settings, and these: {', '.join(sorted(_carried(registry)))}.",
            )
        self.note(
            scene=config.scene.name,
            scene_in_project=path_within_project(
                config.scene.name, config.request.file.beside(".").resolve()
            ),
            scene_settings={key: value for key, value in own.items() if not section.is_local(key)},
            pinned={key: value for key, value in pinned.items() if not section.is_local(key)},
            about=dict(scene.about),
            engine=scene.engine,
            tick_rate=scene.tick_rate,
            action_repeat=config.run.action_repeat,
            sample_actions=config.run.sample_actions,
        )

    def check_finite(self, state: Any = ()) -> None:
        if not all_finite([self.learner.weights(), state]):
            raise RunError(
                "Training diverged: the weights are not finite. Earlier checkpoints and models are intact.",
                "Lower the learning rate, or scale down observations and rewards that are very large.",
            )

    def to_bytes(self) -> bytes:
        """Serialise the model as a zip, without the optimiser and other state that only resuming needs."""
        self.check_finite()
        file = io.BytesIO()
        rated = {} if self.selves.rating is None else self.selves.state()  # for `--difficulty`
        pack_model(file, self.manifest, self.learner.weights(), rated, self.learner.extra_files())
        return file.getvalue()

    def save(self, path: Path, *, with_state: bool = False) -> None:
        """Write the model straight to `path`, with no copy in memory, since its state may be huge."""
        state: dict[str, Any] = {}
        if with_state:
            state = {"learner": self.learner.state_dict(), "position": self.position.model_dump(mode="json")}
            state |= self.selves.state()
        self.check_finite(state.get("learner"))
        with writing_model(path) as file:
            pack_model(file, self.manifest, self.learner.weights(), state, self.learner.extra_files())

    def _rebuild(self, context: LearnerContext) -> None:
        learner = self._new_learner(context)
        learner.load_weights(self.learner.weights())
        learner.load_state_dict(self.learner.state_dict())
        if self._demonstrations:
            learner.take_demonstrations(self._demonstrations)
        self.learner, self._context = learner, context

    def _new_learner(self, context: LearnerContext) -> Learner:
        return make_learner(self._algorithm, context, self.policies)


def _first_lines(error: Exception) -> str:
    return "\n".join(line.strip()[:200] for line in str(error).splitlines()[:3])


def _halfway(own: Any, other: Any) -> Any:
    if isinstance(own, Mapping):
        return {key: _halfway(value, other.get(key)) for key, value in own.items()}
    alike = isinstance(own, torch.Tensor) and isinstance(other, torch.Tensor) and own.shape == other.shape
    return (own + other) / 2 if alike and own.is_floating_point() else own


def algorithm_of(file: ModelFile, registry: Registry) -> AlgorithmSpec:
    algo = file.manifest.algo
    if algo not in registry.algorithms:
        hint = "Install the plugin that provides it, or work in the folder whose anna.toml names that plugin."
        absent = map(registry.why_absent, (*registry.failures, *registry.disabled))
        raise InputError(f"{file.path} needs the algorithm '{algo}'.", "\n".join([hint, *absent]))
    return registry.algorithms[algo]


def check_fit(file: ModelFile, scene: Scene, scene_name: str) -> None:
    if misfit := file.manifest.misfit(scene):
        trained_on = f" It was trained on {file.manifest.scene}." if file.manifest.scene else ""
        usual = f"Use the scene and the settings that it was made for.{trained_on}"
        own = file.spec.misfit_hint if isinstance(file, PackedFile) else ""
        raise MisfitError(f"{file.path} does not fit {scene_name}: {misfit}.", own or usual)


def with_model(request: Request, file: ModelFile) -> Request:
    """Add a model's saved settings to the request. anna.toml overrides them, except the pinned ones."""
    manifest, source = file.manifest, f"model {file.path}"
    inherited = flatten({**manifest.scene_settings, manifest.algo: manifest.algo_settings})
    pinned = {"algo": manifest.algo}
    if manifest.scene:  # a packed model, or one from another program, has no scene or pinned settings
        inherited["scene"] = manifest.scene
        pinned |= manifest.model_dump(include={"action_repeat", "sample_actions"}) | flatten(manifest.pinned)
    if forbidden := _forbidden(request.registry, [*inherited, *pinned]):
        raise InputError(f"{file.path} tries to set {forbidden}, which no model may set.")
    is_foreign = manifest.scene is None and not isinstance(file, PackedFile)
    observed, acted = map(space_from_json, (manifest.observation_space, manifest.action_space))
    given = GivenModel(observed, is_foreign, manifest.about, acted)
    return replace(request, inherited=Layer(source, inherited), pinned=Layer(source, pinned), model=given)


def _carried(registry: Registry) -> set[str]:
    return _CARRIED | registry.setting_keys("saved_in_models", "pinnable")


def _forbidden(registry: Registry, keys: Iterable[str]) -> str:
    fields = registry.run_settings.model_fields
    top_level = {key for key in keys if "." not in key or key.partition(".")[0] in fields}
    return ", ".join(sorted(top_level - _carried(registry)))
