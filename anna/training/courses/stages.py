"""From the `stages` setting to the resolved settings of each stage."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from anna.core.config import Config, Request
from anna.core.configuration.layers import Layer
from anna.core.errors import InputError
from anna.core.sections import flatten
from anna.core.settings import RunSettings

Job = Literal["train", "curriculum", "harness"]

_BY_STAGE = {
    *("scene", "timesteps", "until_success", "until_plateau", "num_envs", "workers", "action_repeat"),
    *("environment", "render", "opponent", "checkpoint_every", "max_steps", "sample_actions"),
    *("demos", "self_play"),
}


def with_named_stages(request: Request) -> Request:
    """Return the request with each stage's scene set explicitly, so that resuming uses the same scenes."""
    if "scene" in request.overrides:
        if any(key == "stages" or key.endswith(".scene") for key in request.overrides):
            raise InputError("--scene makes one stage, so it cannot go with others.", "Give it as a --stage.")
        request = replace(request, overrides={**request.overrides, "stages": [{}]})
    run = request.run_settings()
    defaults = [run.scene] if run.scene else None
    tables = run.stages
    count = max((number for number in tables if {"scene", "timesteps"} & tables[number].keys()), default=0)
    if not count or not all(tables.get(number, {}).get("scene") for number in range(1, count + 1)):
        defaults = defaults or request.registry.default_stages()
    names: dict[str, Any] = {}
    for number in range(1, (count or len(defaults or ())) + 1):
        if not _is_skipped(table := tables.get(number, {})):
            name = table.get("scene") or _default_scene(defaults or [], number)
            names[f"stages.{number}.scene"] = _full_name(request, run, str(name))
            steps = f"stages.{number}.timesteps"
            if "timesteps" in request.overrides and request.source_of(steps).startswith("profile"):
                names[steps] = run.timesteps  # --timesteps overrides a profile's step counts
    if not names:
        raise InputError("There is no stage to train on.", "Add one with --stage SCENE:STEPS.")
    return replace(request, forced={**request.forced, **names})


def resolve_stages(request: Request, job: Job) -> list[Config]:
    """Resolve the settings of each stage. All stages train one model, so the first picks the algorithm."""
    if job == "train":
        return [request.resolve()]
    stages: list[Config] = []
    for number, table in sorted(request.run_settings().stages.items()):
        if table.get("scene") and not _is_skipped(table):
            stage = replace(request, stage=Layer(f"stage {number}", _own_settings(request, number, table)))
            config = stage.resolve()
            if job == "harness":
                config = _for_a_round(config)
            stages.append(config)
            request = replace(request, forced={**request.forced, "algo": config.algorithm.name})
    return stages


def _for_a_round(config: Config) -> Config:
    """Halve a stage's steps and apply its scene's `recommends_in_harness`, except where the user chose."""
    # Rounds train towards other targets too, so they go on when success has stopped rising.
    suggested = {
        "until_plateau": False,
        "timesteps": max(1, config.run.timesteps // 2),
        **config.scene.recommends_in_harness,
    }
    return config.with_settings({key: value for key, value in suggested.items() if key not in config.chosen})


def _is_skipped(table: Mapping[str, Any]) -> bool:
    return table.get("timesteps") in (0, "0")


def _default_scene(defaults: list[str], number: int) -> str:
    if number > len(defaults):
        raise InputError(f"Stage {number} has no scene.", "Name one, as in --stage SCENE:STEPS.")
    return defaults[number - 1]


def _full_name(request: Request, run: RunSettings, name: str) -> str:
    scene, _, steps = name.rpartition(":")
    if scene in request.registry.scenes or scene.endswith(".tscn"):
        raise InputError(f"The stage '{name}' has '{steps}' for its steps.", f"Write it as {scene}:200k.")
    return request.registry.find_scene(name, run).name


def _own_settings(request: Request, number: int, table: Mapping[str, Any]) -> dict[str, Any]:
    allowed = _BY_STAGE | request.registry.setting_keys("per_stage")
    if shared := sorted(table.keys() & request.registry.run_settings.model_fields.keys() - allowed):
        raise InputError(
            f"Stage {number} sets {' and '.join(shared)}, which must be the same for the whole run.",
            "In anna.toml, move it above the first [table].",
        )
    return flatten(table)
