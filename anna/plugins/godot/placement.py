"""Chooses between Godot and the twin (anna's own simulation of a level), and how many agents to run."""

import logging
import math
import os
import sys

from anna import InputError, SceneContext
from anna.godot.engines import Engine
from anna.nav.level import Level
from anna.toolkit import ONCE

log = logging.getLogger(__name__)

_MAX_DEFAULT_GAMES = 8  # with more processes, the trainer is the bottleneck
_MIN_TWIN_GROUP = 128  # with fewer agents, an extra thread costs more than it gains


def wants_window(context: SceneContext) -> bool:
    run = context.run
    if not run.render or (context.purpose == "eval" and run.engine == "twin"):
        return False
    if run.engine == "twin":
        raise InputError(
            "The twin has no window.", "Watch with --engine godot, or with `anna eval --render`."
        )
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return True
    if context.purpose == "eval":
        return False  # with no display, an animation is saved instead
    raise InputError("There is no display to open a window on.", "Leave out --render, or set DISPLAY.")


def choose_place(engine: Engine | None, level: Level, context: SceneContext) -> Engine | None:
    """Return the Godot engine to play in, or None to use anna's own simulation, and log why."""
    run = context.run
    flaws = "; ".join(level.unfaithful)
    if run.engine == "godot":
        return engine
    if engine is None or run.engine == "twin":
        if run.engine == "auto":
            log.info(
                "Playing in the twin, since no Godot was found%s.", " that can open a window" * run.render
            )
        if flaws:
            log.warning("The twin is not faithful to this level: %s.", flaws, extra=ONCE)
        return None
    reasons = {
        "to show a window": wants_window(context),
        "in a game that you start": not run.launch,
        "which is the judge": context.purpose == "eval" or context.episodes is not None,
        f"since the twin would not be faithful: {flaws}": bool(flaws),
    }
    for why, applies in reasons.items():
        if applies:
            log.info("Playing in Godot %s, %s.", engine.version, why)
            return engine
    why = "" if level.actors or level.not_imitated else ", since anna saw no collider move or change"
    log.info("Playing in the twin%s.", why)
    return None


def godot_batch(context: SceneContext, episode_limit: int) -> tuple[int, int]:
    """Return (Godot processes, agents per process)."""
    run = context.run
    if wants_window(context) and context.purpose == "eval":
        return 1, 1
    cores = run.threads
    games = run.num_envs or min(cores, _MAX_DEFAULT_GAMES)
    if run.render or not run.launch:
        games = 1
    elif games > cores:
        log.info("Starting %d of the %d games: one for each of the run's cores.", cores, games)
        games = cores
    # Evaluate with more agents: if all episodes run at once, the slowest is waited for only once.
    each = context.settings.agents_per_game * (2 if context.purpose == "eval" else 1)
    return _split(useful_pilots(context, episode_limit, games * each), games)


def twin_batch(context: SceneContext, episode_limit: int) -> tuple[int, int]:
    """Return (threads, agents per thread) for the twin, anna's own simulation of the level."""
    pilots = useful_pilots(context, episode_limit, context.settings.twin_agents)
    cores = 1 if context.run.device == "cuda" else context.run.threads
    threads = min(cores, max(1, pilots // _MIN_TWIN_GROUP))
    return _split(pilots, threads)


def useful_pilots(context: SceneContext, episode_limit: int, wanted: int) -> int:
    """Cap the agent count: at one per episode to play or, in training, so each can finish an episode."""
    if context.purpose == "train":
        return max(1, min(wanted, context.run.timesteps // episode_limit))
    return min(wanted, context.episodes or wanted)


def _split(pilots: int, groups: int) -> tuple[int, int]:
    groups = min(groups, pilots)
    return groups, math.ceil(pilots / groups)
