"""The settings that every run has. Scenes and algorithms declare theirs on the same base."""

import re
from functools import cache, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt

from anna.core.errors import InputError

_SUFFIXES = {"k": 10**3, "m": 10**6}


def _expand_count(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("input should be a number")
    if isinstance(value, str) and (short := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([kKmM])\s*", value)):
        return round(float(short[1]) * _SUFFIXES[short[2].lower()])
    return value


Count = Annotated[int, BeforeValidator(_expand_count)]
"""A whole number that may also be written as `200k` or `1.5M`."""


def _as_text(value: Any) -> Any:
    return str(int(value) if isinstance(value, bool) else value) if isinstance(value, int | float) else value


def _as_resume_mode(value: Any) -> Any:
    return ("always" if value else "never") if isinstance(value, bool) else value


def also_from(*variables: str) -> dict[str, Any]:
    """For a field's `json_schema_extra`: environment variables that set it, besides its own ANNA_ name."""
    return {"variables": list(variables)}


class Settings(BaseModel):
    """A section of `anna.toml`. Give each field a type, a default and a description."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    portable: ClassVar[tuple[str, ...] | None] = None
    """Of a scene's settings, the fields that a model carries to other machines. None: all of them."""


class HarnessSettings(Settings):
    """The `[harness]` table."""

    rounds: int = Field(3, ge=1, description="The most rounds to train.")
    min_rounds: int = Field(2, ge=1, description="Rounds to train even if the targets are met sooner.")
    min: dict[str, float] = Field(default_factory=dict, description="The least that each metric may be.")
    max: dict[str, float] = Field(default_factory=dict, description="The most that each metric may be.")
    output_prefix: Path = Field(
        Path("agents/models/anna_auto"),
        description="What the names of the models and the summary begin with.",
    )
    max_model_mb: float | None = Field(None, gt=0, description="A larger model is never the best.")
    strict: bool = Field(False, description="Exit with 3 if the best model misses a target.")


if TYPE_CHECKING:  # so that a type checker knows the settings that the built-in plugins add
    from anna.plugins.godot.run_settings import GodotRunSettings as _RunSettingsBase
else:
    _RunSettingsBase = Settings


class RunSettings(_RunSettingsBase):
    """The top level of `anna.toml`. `Registry.run_settings` adds the plugins' settings to this class."""

    _added: ClassVar[tuple[type[BaseModel], ...]] = ()

    scene: str | None = Field(
        None, description="A bundled name, a .tscn path, an exported game or scheme:name."
    )
    algo: str = Field("ppo", description="The algorithm that learns.")
    timesteps: Count = Field(200_000, ge=1, description="Steps to train for: decisions of single agents.")
    until_success: float | None = Field(
        None, gt=0, le=1, description="End a stage early, once this share of its episodes succeed."
    )
    stages: dict[PositiveInt, dict[str, Any]] = Field(
        default_factory=dict, description="The stages of a curriculum, each a scene with settings of its own."
    )
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed and settings give the same model.")
    profile: str | None = Field(None, description="A named set of settings.")

    cpu_threads: int | None = Field(None, ge=1, description="Cores to use. Unset: all that anna may use.")
    num_envs: int | None = Field(None, ge=1, description="Copies of the scene, or processes of a game.")
    workers: int = Field(0, ge=0, description="Processes that share the copies of a Python scene. 0: none.")
    worker_timeout_sec: float = Field(
        120, gt=0, description="Seconds of silence after which a worker has stalled."
    )
    ray: str | None = Field(
        None, description="A Ray cluster for games and a sweep's trials: HOST:PORT, or auto."
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = Field("auto", description="Where the learner runs.")
    niceness: int = Field(0, ge=0, le=19, description="How far training yields to other programs, up to 19.")
    cuda_tf32: bool | None = Field(None, description="Multiply in TF32 on CUDA. Unset: as PyTorch does.")
    cudnn_benchmark: bool | None = Field(None, description="Let cuDNN time its kernels and take the fastest.")
    torch_matmul_precision: Literal["highest", "high", "medium"] | None = Field(
        None, description="The precision of float32 matrix products."
    )
    environment: dict[str, Annotated[str, BeforeValidator(_as_text)]] = Field(
        default_factory=dict, description="Variables for the games, where they are not set already."
    )
    action_repeat: int = Field(1, ge=1, le=1000, description="Ticks of the scene that one decision lasts.")
    render: bool = Field(False, description="Show the scene while it plays.")

    opponent: str | None = Field(None, description="Who plays the other side, where a scene has one.")

    model_out: Path | None = Field(
        None, description="The model to write. Unset: agents/models/anna_ALGO.zip."
    )
    runs_dir: Path = Field(Path("agents/runs"), description="Where each run gets a folder.")
    run_dir: Path | None = Field(None, description="The run's folder. Unset: a new one in `runs_dir`.")
    latest_link: bool = Field(False, description="Point a link named `latest` in `runs_dir` at the run.")
    init_model: Path | None = Field(None, description="Start from this model's weights.")
    resume: Annotated[Literal["never", "always", "auto"], BeforeValidator(_as_resume_mode)] = Field(
        "never", description="Continue an earlier run. With auto, only if a like one is unfinished."
    )
    checkpoint_every: Count | None = Field(
        None, ge=1, description="Steps between checkpoints. Unset: a minute."
    )
    max_restarts: int = Field(5, ge=0, description="Times in a row that a lost game is restarted.")
    retries: int = Field(
        0, ge=0, description="Times that a failed run starts again from its last checkpoint."
    )
    max_hours: float | None = Field(None, gt=0, description="Stop training after this long, and save.")
    min_sps: float = Field(0, ge=0, description="Refuse to train on a scene with fewer steps a second.")
    probe_scene: str | None = Field(None, description="The scene that `min_sps` is for. Unset: the first.")
    verify: bool = Field(True, description="After training in a stand-in, check the model in the real scene.")
    verify_episodes: Count = Field(200, ge=2, description="Episodes of that check.")
    fine_tune_seconds: float = Field(
        60, ge=0, description="The longest fine-tuning if the check falls short."
    )
    warm_up_seconds: float = Field(600, gt=0, description="The longest warm-up, for a scene that has one.")

    episodes: Count = Field(200, ge=1, description="Episodes to evaluate.")
    max_steps: Count | None = Field(
        None, ge=1, description="Cut evaluated episodes here. Unset: the scene's limit."
    )
    sample_actions: bool = Field(
        False, description="The model samples its actions instead of acting greedily."
    )
    harness: HarnessSettings = HarnessSettings()

    @property
    def threads(self) -> int:
        """`cpu_threads`, for code that is handed resolved settings."""
        return self.cpu_threads or 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle cannot import an extended class by its name, so the receiver builds the class again."""
        return _empty_run_settings, (self._added,), self.__getstate__()


@cache
def extended(base: type[RunSettings], added: type[BaseModel]) -> type[RunSettings]:
    """A subclass of `base` that also has the fields of `added`."""
    if taken := sorted(base.model_fields.keys() & added.model_fields.keys()):
        raise InputError(f"The setting {taken[0]} exists already.", "Give the plugin's setting another name.")
    model: type[RunSettings] = type("RunSettings", (added, base), {"__module__": __name__})
    model._added = (*base._added, added)
    return model


def _empty_run_settings(added: tuple[type[BaseModel], ...]) -> RunSettings:
    return object.__new__(reduce(extended, added, RunSettings))
