"""Choosing a sweep's search space, and checking it against the settings before any trial starts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from anna.core.config import Config, settings_model
from anna.core.configuration.config_file import from_home
from anna.core.configuration.layers import Layer, Merged
from anna.core.configuration.stage_keys import split_key
from anna.core.errors import InputError
from anna.core.sections import Section
from anna.sweeps.search.space import Choices, Dimension, parse_dimension, written_dimensions
from anna.sweeps.trials.judged_training import request_for
from anna.training.courses.plan import Plan, make_plan

_OF_THE_RUN = ("timesteps", "until_success", "num_envs", "action_repeat", "sample_actions", "opponent")


def sections_of(stages: list[Config]) -> list[Section]:
    scenes = {each.scene.section or each.scene.name: each.scene.settings for each in stages}
    tables = [*scenes.items(), (stages[0].algorithm.name, stages[0].algorithm.settings)]
    top = Section("", stages[0].request.registry.run_settings)
    return [top, *(Section(name, settings_model(model)) for name, model in tables)]


def choose_space(plan: Plan, settings: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Dimension]:
    """Choose and validate the search space: `given`, else anna.toml's, else the algorithm's default."""
    file, algorithm = plan.request.file, plan.config.algorithm
    if given:
        return _checked(plan, settings, parse_space(plan, given, "--vary"), "--vary")

    table = file.sweep.get("space", {})
    if not isinstance(table, dict):
        raise InputError(f"{file.path}: the sweep's space is not a table.", "Start it with [sweep.space].")
    idle = plan.request.registry.sections - {section.name for section in sections_of(plan.stages)}
    source = f"[sweep.space] in {file.path}"
    written = {key: each for key, each in written_dimensions(table) if key.partition(".")[0] not in idle}
    if not written:
        source = f"the space of {algorithm.name}"
        written = dict(written_dimensions(algorithm.space, f"{algorithm.name}."))
    parsed = parse_space(plan, written, source, file.beside("."))
    space = {key: each for key, each in parsed.items() if not _is_held(plan, key)}
    if not space:
        raise InputError(
            f"There is nothing to vary for {algorithm.name}.",
            "Name settings with --vary KEY=VALUES or in [sweep.space], or repeat the run with --seeds N.",
        )
    return _checked(plan, settings, space, source)


def parse_space(
    plan: Plan, table: Mapping[str, Any], source: str, folder: Path = Path()
) -> dict[str, Dimension]:
    """Parse a search space into dimensions by full setting key. Keys may be shortened, as with --set."""
    sections, space = sections_of(plan.stages), {}
    for tail, written in written_dimensions(table):
        merged = Merged([Layer(source, {tail: None}, typed=True)], sections, plan.request.registry.sections)
        key = next(iter(merged.values))
        _refuse_if_fixed(key, plan)
        if key in space:
            raise InputError(f"{key} is named twice in {source}.", "Remove one of the two entries.")
        field = merged.fields.get(split_key(key)[1])
        dimension = parse_dimension(written, field.annotation if field else Any, f"{key} (from {source})")
        if isinstance(dimension, Choices):
            dimension.values = [anchored(key, each, sections, folder) for each in dimension.values]
        space[key] = dimension
    return space


def anchored(key: str, value: Any, sections: list[Section], folder: Path) -> Any:
    """Return `value`, made absolute if it is a path, so that the sweep can resume from any folder."""
    if not isinstance(value, str):
        return value
    own, path = split_key(key)[1], folder / from_home(value)
    is_path = any(section.is_path(own) for section in sections) or (own == "opponent" and path.is_file())
    return str(path.absolute()) if is_path else value


def default_values(plan: Plan, space: Mapping[str, Dimension]) -> dict[str, Any]:
    entries = {key: entry for stage in plan.stages for key, entry in stage.entries.items()}
    return {key: entries[key].value for key in space if key in entries}


def _is_held(plan: Plan, key: str) -> bool:
    """Whether a flag or every curriculum stage sets this setting, so that a sweep cannot vary it."""
    sources = [stage.entries[key].source for stage in plan.stages if key in stage.entries]
    return bool(sources) and all(each == "flag" or each.startswith("stage ") for each in sources)


def _refuse_if_fixed(key: str, plan: Plan) -> None:
    number, own = split_key(key)
    if number and (plan.job == "train" or number not in plan.config.run.stages):
        raise InputError(f"A sweep cannot vary {key}: it has no stage {number}.", "Add stages with --stage.")
    top = own.partition(".")[0]
    if top in plan.request.registry.run_settings.model_fields and top not in (*_OF_THE_RUN, "environment"):
        hint = {"seed": "Use --seeds N.", "algo": "Run a sweep for each.", "scene": "Run a sweep for each."}
        raise InputError(
            f"A sweep cannot vary {key}.",
            hint.get(top, f"It varies the settings of the algorithm or scene, and {', '.join(_OF_THE_RUN)}."),
        )


def _checked(
    plan: Plan, settings: Mapping[str, Any], space: dict[str, Dimension], source: str
) -> dict[str, Dimension]:
    """Return `space` after checking that a run would accept each choice and both ends of each range."""
    request = request_for(plan.request.registry, settings)
    settings = {key: value for key, value in settings.items() if key != "init_model"}  # slow to read
    for key, dimension in space.items():
        if _is_held(plan, key):
            raise InputError(f"{key} is both varied and set by a flag or by every stage.", "Do only one.")
        for value in dimension.corners:
            varied = make_plan(replace(request, resumed=Layer(source, {**settings, key: value})), plan.job)
            if not plan.config.algorithm.settings:  # then only the algorithm itself knows its settings
                varied.check()
    return space
