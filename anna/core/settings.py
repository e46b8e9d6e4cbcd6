"""The settings that every run has, and `Settings`, the base class for those of scenes and algorithms."""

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
    """Return a `json_schema_extra` that lets these environment variables set a field, as ANNA_* does."""
    return {"variables": list(variables)}


class Settings(BaseModel):
    """A section of `anna.toml`. Give each field a type, a default and a description."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    portable: ClassVar[tuple[str, ...] | None] = None
    """The scene settings that are saved in a model, as they hold on any machine. None means all."""


class HarnessSettings(Settings):
    """The `[harness]` table, for `anna harness`, which trains in rounds until its targets are met."""

    rounds: int = Field(3, ge=1, description="Train at most this many rounds.")
    min_rounds: int = Field(2, ge=1, description="Train at least this many rounds, even with targets met.")
    min: dict[str, float] = Field(default_factory=dict, description="These metrics must reach these values.")
    max: dict[str, float] = Field(
        default_factory=dict, description="These metrics may not exceed these values."
    )
    output_prefix: Path = Field(
        Path("agents/models/anna_auto"),
        description="The paths of the models and the summary begin with this.",
    )
    max_model_mb: float | None = Field(None, gt=0, description="A model over this many MB is never the best.")
    strict: bool = Field(False, description="Exit with 3 if the best model misses a target.")


class SelfPlaySettings(Settings):
    """The `[self_play]` table, for Godot agents that declare teams."""

    snapshots: int = Field(20, ge=1, le=100, description="Keep at most this many past selves.")
    snapshot_every: Count | None = Field(
        None, ge=1, description="Take a snapshot every this many steps. If unset, 20 times in a stage."
    )
    latest_share: float = Field(
        0.5, ge=0, le=1, description="This share of matches is against the latest weights, not a past self."
    )


if TYPE_CHECKING:  # so that a type checker knows the settings that the built-in plugins add
    from anna.plugins.godot.run_settings import GodotRunSettings as _RunSettingsBase
else:
    _RunSettingsBase = Settings


class RunSettings(_RunSettingsBase):
    """The top level of `anna.toml`. `Registry.run_settings` adds the plugins' settings to this class."""

    _added: ClassVar[tuple[type[BaseModel], ...]] = ()

    scene: str | None = Field(
        None, description="The scene is a bundled name, a .tscn path, an exported game or scheme:name."
    )
    algo: str = Field("ppo", description="Train with this algorithm.")
    timesteps: Count = Field(200_000, ge=1, description="Train for this many steps (agent decisions).")
    until_success: float | None = Field(
        None, gt=0, le=1, description="End a stage early, once this share of its episodes succeed."
    )
    until_plateau: bool = Field(
        False, description="End a stage early once success has stopped rising, and keep its best weights."
    )
    stages: dict[PositiveInt, dict[str, Any]] = Field(
        default_factory=dict, description="A curriculum trains on these stages, each with its own settings."
    )
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed and settings give the same model.")
    profile: str | None = Field(None, description="Apply this named set of settings, or this .toml file.")

    cpu_threads: int | None = Field(None, ge=1, description="Use this many cores. If unset, use all.")
    num_envs: int | None = Field(None, ge=1, description="Run this many scene copies or game processes.")
    workers: int = Field(0, ge=0, description="Spread a Python scene's copies over this many processes.")
    worker_timeout_sec: float = Field(
        120, gt=0, description="A worker that is silent for this many seconds has stalled."
    )
    ray: str | None = Field(
        None, description="Run games and a sweep's trials on the Ray cluster at HOST:PORT, or auto."
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = Field("auto", description="Learn on this device.")
    niceness: int = Field(0, ge=0, le=19, description="Lower the process priority by this much, up to 19.")
    cuda_tf32: bool | None = Field(None, description="Multiply in TF32 on CUDA. If unset, PyTorch decides.")
    cudnn_benchmark: bool | None = Field(None, description="Let cuDNN time its kernels and take the fastest.")
    torch_matmul_precision: Literal["highest", "high", "medium"] | None = Field(
        None, description="PyTorch multiplies float32 matrices at this precision."
    )
    environment: dict[str, Annotated[str, BeforeValidator(_as_text)]] = Field(
        default_factory=dict, description="Games get these environment variables, unless already set."
    )
    action_repeat: int = Field(1, ge=1, le=1000, description="Hold each action for this many ticks.")
    render: bool = Field(False, description="Show the scene while it plays.")

    opponent: str | None = Field(None, description="Play against this opponent, in a scene with teams.")
    demos: Path | None = Field(None, description="Learn from this recording, which `anna record` wrote.")

    model_out: Path | None = Field(
        None, description="Write the model to this file. If unset, it is agents/models/anna_ALGO.zip."
    )
    runs_dir: Path = Field(Path("agents/runs"), description="Each run gets a folder inside this folder.")
    run_dir: Path | None = Field(None, description="Use this run folder, not a new one in `runs_dir`.")
    latest_link: bool = Field(False, description="Point a link named `latest` in `runs_dir` at the run.")
    init_model: Path | None = Field(None, description="Start from this model: a file, or pretrained.")
    from_scratch: bool = Field(
        False, description="Start from nothing, not from the scene's pretrained model."
    )
    resume: Annotated[Literal["never", "always", "auto"], BeforeValidator(_as_resume_mode)] = Field(
        "never", description="Continue an earlier run. With auto, do so only if a matching run is unfinished."
    )
    checkpoint_every: Count | None = Field(
        None, ge=1, description="Save a checkpoint every this many steps. If unset, save every minute."
    )
    max_restarts: int = Field(5, ge=0, description="Restart a lost game at most this many times in a row.")
    retries: int = Field(0, ge=0, description="Retry a failed run this many times from its checkpoint.")
    max_hours: float | None = Field(None, gt=0, description="Stop and save after this many hours.")
    min_sps: float = Field(0, ge=0, description="Refuse to train on a scene with fewer steps a second.")
    probe_scene: str | None = Field(None, description="Check `min_sps` on this scene instead of the first.")
    verify: bool = Field(True, description="After training in a stand-in, check the model in the real scene.")
    verify_episodes: Count = Field(200, ge=2, description="Check the model on this many episodes.")
    fine_tune_seconds: float = Field(
        60, ge=0, description="If the check falls short, fine-tune for at most this many seconds."
    )
    warm_up_seconds: float = Field(600, gt=0, description="Warm up for at most this many seconds.")

    episodes: Count = Field(200, ge=1, description="Evaluate on this many episodes.")
    baseline_episodes: Count | None = Field(
        None, ge=1, description="Play each baseline this often. If unset, all cost about what the model does."
    )
    max_steps: Count | None = Field(
        None, ge=1, description="Cut evaluated episodes at this many steps, instead of the scene's limit."
    )
    sample_actions: bool = Field(False, description="Sample actions instead of acting greedily.")
    harness: HarnessSettings = HarnessSettings()
    self_play: SelfPlaySettings = SelfPlaySettings()

    @property
    def threads(self) -> int:
        """`cpu_threads` as a plain int, for use once the settings are resolved. It is 1 if unset."""
        return self.cpu_threads or 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle so that the receiver rebuilds this class, which plugins extend and pickle cannot import."""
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
