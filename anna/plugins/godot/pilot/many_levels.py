"""One model on several levels (`--also`). They train in one batch, and are scored one after another."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from anna import Episodes, Finding, InputError, Policy, Recording, SceneContext, Spread
from anna.godot.engines import Engine
from anna.godot.project import find_project
from anna.godot.scene_kind import SceneQuery
from anna.nav.episodes.controls import Controls
from anna.nav.settings import PilotSettings
from anna.nav.task import Rules
from anna.plugins.godot import placement
from anna.plugins.godot.kinds import PILOT
from anna.plugins.godot.names import BUNDLED, levels_named
from anna.plugins.godot.pilot.choices import without_measures
from anna.plugins.godot.pilot.scene import LevelScene, open_level
from anna.plugins.godot.pilot.source import LevelSource
from anna.toolkit import ONCE
from anna.toolkit.playing import RandomPolicy, join_episodes, play

log = logging.getLogger(__name__)

_MOST_GAMES = 16  # Godot processes at once, one for each level that trains there


def open_levels(context: SceneContext, bridge_nodes: tuple[str, ...] = ()) -> LevelScene:
    """Open the scene's level with those of `also` or, to score a model, those that it trained on."""
    run, first = context.run, open_level(context, bridge_nodes)
    if context.purpose == "probe":  # `anna playtest`, `probe` and `smoke` examine one level
        return first
    others = levels_named(run.also, context.name) if run.also else _trained_with(context)
    names = list(dict.fromkeys([context.name, *others]))
    if len(names) == 1:
        return first
    is_3d = [LevelSource.of(replace(context, name=name)).view == "3d" for name in names]
    if len(set(is_3d)) > 1:
        odd = names[is_3d.index(not is_3d[0])]
        raise InputError(
            f"One model cannot play both 2D and 3D levels, such as {names[0]} and {odd}.",
            "Give --also only levels of the same kind as the first.",
        )
    if run.render or not run.launch:
        if context.purpose != "eval":
            flag = "--render" if run.render else "--no-launch"
            raise InputError(f"{flag} plays one level, and --also adds others.", "Leave out one of the two.")
        log.warning("Playing only %s of the %d levels.", first.name, len(names), extra=ONCE)
        return first
    return ManyLevels(first, names)


def _trained_with(context: SceneContext) -> list[str]:
    levels = context.model.about.get("levels") if context.model and context.purpose == "eval" else None
    if not isinstance(levels, list):
        return []
    if levels[:1] != [context.name]:
        log.info("Scoring only %s, though the model trained on several levels.", context.name, extra=ONCE)
        return []
    there = [name for name in map(str, levels) if name in BUNDLED or _project_has(Path(name))]
    if gone := [str(name) for name in levels if name not in there]:
        log.warning("Left out of the model's levels, since they are gone: %s.", ", ".join(gone), extra=ONCE)
    return there


def _project_has(file: Path) -> bool:
    return file.is_file() and bool(find_project(file.parent))


class ManyLevels(LevelScene):
    """Each level is a `LevelScene` with its own pilot. To an export or a picture, this is the first level."""

    def __init__(self, first: LevelScene, names: Sequence[str]) -> None:
        context = _for_any_body(first)
        super().__init__(context)
        self._parts = [_part(context, name, number) for number, name in enumerate(names)]
        self._scores: list[dict[str, Any]] = []
        # Only what the user chose is pinned, so that each level keeps its own player's measures.
        chosen = context.settings.pilot.model_dump(exclude_unset=True, exclude_none=True)
        self.pinned = {
            key: value for key, value in first.pinned.items() if not key.startswith("godot.pilot.")
        }
        self.pinned |= {f"godot.pilot.{name}": value for name, value in chosen.items()}

    @property
    def _plan(self) -> tuple[Engine | None, PilotSettings, Rules]:
        return self._parts[0]._plan

    def open_tasks(self) -> None:
        first = self._parts[0]
        first.shipped = self.shipped
        parts = [first] if self.context.purpose == "eval" else self._share_out()
        for part in parts:
            self._start(part)
        self.tasks = [task for part in parts for task in part.tasks]
        self._controls = [
            Controls(part._plan[1], part.rules.level.view) for part in parts for _ in part.tasks
        ]
        self.about = {**first.about, "levels": [part.context.name for part in self._parts]}
        self.stand_in = next((part.stand_in for part in parts if part.stand_in), None)
        self.engine = "twin" if self.stand_in else "godot"
        self.repeatable = all(part.repeatable for part in parts)
        self.tick_rate = first.tick_rate

    def start(self) -> None:
        super().start()
        self.episode_limit = max(task.rules.episode_limit for task in self.tasks)

    def _share_out(self) -> list[LevelScene]:
        """Give each level one group of the batch. Groups must be of one size, so Godot may set it for all."""
        context, parts = self.context, self._parts
        plans = []
        for number, part in enumerate(parts, 1):
            log.info("Level %d of %d: %s.", number, len(parts), part.context.name)
            with _naming(part):
                plans.append(part._plan)
        games = sum(bool(engine) for engine, _, _ in plans)
        if games > _MOST_GAMES:
            raise InputError(
                f"{games} levels would each train in a Godot process, and anna runs at most {_MOST_GAMES}.",
                "Use --engine twin, or name fewer levels.",
            )
        longest = max(rules.episode_limit for _, _, rules in plans)
        wanted = len(parts) * self._settings.agents_per_game if games else self._settings.twin_agents
        each = max(1, placement.useful_pilots(context, longest, wanted) // len(parts))
        # The steps only keep a level from making its group smaller.
        run = context.run.model_copy(update={"cpu_threads": 1, "num_envs": 1, "timesteps": each * longest})
        settings = self._settings.model_copy(update={"twin_agents": each, "agents_per_game": each})
        self._threads = ThreadPoolExecutor(context.run.threads, "twin") if context.run.threads > 1 else None
        for part in parts:
            part.context, part._threads = replace(part.context, run=run, settings=settings), self._threads
        return parts

    def _start(self, part: LevelScene) -> LevelScene:
        part.max_restarts = self.max_restarts
        with _naming(part):
            part.start()
        return part

    def evaluate(self, policy: Policy, episodes: int, seed: int, max_steps: int | None) -> Episodes | None:
        """Share the episodes out over the levels. The usual evaluation would take only the first rows."""
        self._scores = []
        if self.shipped:
            log.warning("An exported node plays only %s, of the model's levels.", self.name, extra=ONCE)
            return None
        played = []
        for number, part in enumerate(self._parts):
            count = max(1, len(range(number, episodes, len(self._parts))))
            with nullcontext() if part.tasks else closing(part):  # so that few games run at once
                played.append(play(part if part.tasks else self._start(part), policy, count, seed, max_steps))
                score = {"scene": part.context.name, "engine": part.engine, "episodes": count}
                won = played[-1].success
                assert won is not None
                self._scores.append(score | {"success_rate": float(won.mean()), "coverage": part.coverage()})
        # A part that lost its game has started again, with new tasks.
        self.tasks = [task for part in self._parts for task in part.tasks]
        return join_episodes(played)

    def baselines(self, episodes: int, seed: int, max_steps: int | None) -> Mapping[str, Policy | str]:
        slow = "the search for it would start every level many times"
        return {"random": RandomPolicy(self.action_space, seed), "constant": slow}

    def coverage(self) -> Mapping[str, Any] | None:
        if not (self._judged and self._scores):
            return super().coverage()
        stems = [part.name for part in self._parts]
        lines = [
            f"  {stem if stems.count(stem) == 1 else each['scene']}: {each['success_rate']:.0%} of "
            f"{each['episodes']} in {each['engine']}. {each['coverage']['summary']}"
            for stem, each in zip(stems, self._scores, strict=True)
        ]
        return {"levels": self._scores, "summary": "\n".join(["Success by level:", *lines])}

    def record(self) -> Recording:
        log.info("Drawing only the first level, %s.", self.name)
        return self._parts[0].record()

    def preimport(self) -> Sequence[Finding]:
        return [finding for part in self._parts for finding in part.preimport()]

    def spread(self) -> Spread | str:
        return "several levels share its batch"

    def close(self) -> None:
        self.tasks = []
        for part in self._parts:
            part.close()


def _for_any_body(first: LevelScene) -> SceneContext:
    """Drop the measures that a model took from the level that it trained on, and keep the user's choices."""
    context = first.context
    pilot = without_measures(context)
    model = context.model and replace(context.model, about={**context.model.about, "pilot": None})
    return replace(context, settings=context.settings.model_copy(update={"pilot": pilot}), model=model)


def _part(context: SceneContext, name: str, number: int) -> LevelScene:
    project = None if name in BUNDLED else find_project(Path(name).parent)
    found = PILOT.detect(SceneQuery(name, context.run, project=project))
    own = replace(context, name=name, log_dir=context.log_dir / f"level-{number + 1}")
    return LevelScene(own, found["bridge_nodes"] if isinstance(found, Mapping) else ())


@contextmanager
def _naming(part: LevelScene) -> Iterator[None]:
    """A level's own errors say "the level", which no longer tells which."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {part.context.name}: {error.cause}", error.mend, output=error.output) from error
