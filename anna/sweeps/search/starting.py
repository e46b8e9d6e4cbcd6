"""Giving all trials of a sweep the same start, so that their scores compare."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from anna.core.configuration.layers import Layer
from anna.sweeps.search.space import Dimension
from anna.sweeps.trials.judged_training import request_for
from anna.training.courses.plan import Plan, make_plan


def key_that_needs_scratch(plan: Plan, settings: Mapping[str, Any], space: Mapping[str, Dimension]) -> str:
    """A varied setting with a value that rules out the default start from a pretrained model, or ""."""
    if plan.start is None or plan.config.run.init_model:
        return ""
    request = request_for(plan.request.registry, settings)
    for key, dimension in space.items():
        layers = (Layer("the sweep", {**settings, key: value}) for value in dimension.corners)
        if not all(make_plan(replace(request, resumed=layer), plan.job).start for layer in layers):
            return key
    return ""


def common_start(plan: Plan, *, is_search: bool) -> dict[str, Any]:
    """The settings that fix where trials start. A search also compares them after equal numbers of steps."""
    if not any(stage.scene.starts_from for stage in plan.stages):
        return {}
    return {"from_scratch": plan.start is None} | ({"until_plateau": False} if is_search else {})
