"""Plans a sweep. Planning validates the input, but starts no training and writes no file."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from anna.core.config import Request
from anna.core.configuration.config_file import ConfigFile
from anna.core.configuration.layers import Layer
from anna.core.configuration.programs import program_variables
from anna.core.errors import InputError
from anna.core.registry import Registry
from anna.core.system.machine import free_memory
from anna.core.system.shell import shell_line
from anna.sweeps.folder import SWEEPS_DIR, SweepFolder
from anna.sweeps.record import SweepRecord
from anna.sweeps.search.starting import common_start, key_that_needs_scratch
from anna.sweeps.search.varying import anchored, choose_space, default_values, parse_space, sections_of
from anna.sweeps.settings import SweepSettings, sweep_settings
from anna.sweeps.trials.jobs import TrialJob
from anna.training.courses.plan import Plan, make_plan
from anna.training.models.packed import PackedFile
from anna.training.runs.run_folder import scene_names

log = logging.getLogger(__name__)

_LOOKS = 3
_BYTES_FOR_A_TRIAL = 10**9
_NOT_FOR_TRIALS = {
    *("profile", "cpu_threads", "ray", "render", "verify", "harness", "retries", "min_sps"),
    *("model_out", "runs_dir", "run_dir", "latest_link", "resume"),
}
_MAY_CHANGE = ("trials", "seeds", "confirm_seeds", "parallel", "prune")


@dataclass(frozen=True, kw_only=True)
class SweepOptions:
    settings: Mapping[str, Any] = field(default_factory=dict)  # the keys of [sweep]; None means not given
    space: Mapping[str, Any] = field(default_factory=dict)
    curriculum: bool = False
    sweep_dir: Path | None = None
    resume: bool = False
    trust_model: bool = False

    @property
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self.settings.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class SweepPlan:
    record: SweepRecord
    folder: SweepFolder
    resumes: bool
    slots: int  # trials at once on this machine
    ray: str | None

    @property
    def resume_command(self) -> str:
        cluster = ["--ray", self.ray] if self.ray else []
        return shell_line(["anna", "sweep", "--resume", "--sweep-dir", str(self.folder.path), *cluster])


def plan_sweep(request: Request, options: SweepOptions) -> SweepPlan:
    run, sweeps_dir = request.run_settings(), request.file.beside(SWEEPS_DIR)
    if options.resume:
        folder, record = _to_resume(request, options, sweeps_dir)
    else:
        record = _new_record(request, options)
        folder = SweepFolder(options.sweep_dir or SweepFolder.fresh(sweeps_dir, record).path)
    fitting = min(run.threads // record.job.threads, free_memory() // _BYTES_FOR_A_TRIAL)
    slots = record.sweep.parallel or max(1, fitting)
    return SweepPlan(record=record, folder=folder, resumes=options.resume, slots=slots, ray=run.ray)


def _new_record(request: Request, options: SweepOptions) -> SweepRecord:
    given = options.given
    if "seeds" in given and (options.space or "trials" in given):
        raise InputError(
            "--seeds repeats one set of settings, so it cannot go with a search.",
            "For the seeds that confirm a search's winner, use --confirm-seeds.",
        )
    searches = {"seeds": None} if options.space or "trials" in given else {}
    sweep = sweep_settings([(str(request.file.path), request.file.sweep), ("flag", searches | given)])

    is_staged = any(key.partition(".")[0] == "stages" for key in request.overrides)
    run = request.run_settings()
    is_curriculum = options.curriculum or is_staged or (run.stages and not run.scene)
    plan = _plan_of_a_trial(request, "curriculum" if is_curriculum else "train", options.trust_model)
    for stage in plan.stages:
        if key := request.registry.switched_to_attach(stage.run):
            raise InputError("A sweep starts its own games, and cannot attach to a game.", f"Allow --{key}.")
    plan.check()

    settings = _shared_settings(plan)
    space = {} if sweep.seeds else choose_space(plan, settings, options.space)
    if key := key_that_needs_scratch(plan, settings, space):
        log.info("All trials train from scratch, since the pretrained model does not fit every %s.", key)
        request = replace(request, overrides={**request.overrides, "from_scratch": True})
        plan = _plan_of_a_trial(request, plan.job, options.trust_model)
    elif plan.start_notice:
        log.info("%s", plan.start_notice)
    settings = common_start(plan, is_search=bool(space)) | _shared_settings(plan)
    origins = request.registry.origins
    if objects := [name for name, origin in origins.items() if origin == "Python"]:
        raise InputError(
            f"The plugin {objects[0]} is an object of this process, and trials run in others.",
            "Give the path of its file instead, or install it.",
        )
    job = TrialJob(
        name="",
        command="curriculum" if is_curriculum else "train",
        settings=settings,
        plugins=[origin for origin in origins.values() if origin.endswith(".py")],
        threads=_threads(request, sweep),
        metric=sweep.metric,
        looks=_LOOKS if space else 0,
        trust_model=options.trust_model,
    )
    return SweepRecord(
        scene=scene_names(plan.stages),
        algo=plan.config.algorithm.name,
        timesteps=sum(stage.run.timesteps for stage in plan.stages),
        episodes=plan.stages[-1].run.episodes,
        seed=plan.config.run.seed,
        sweep=sweep,
        job=job,
        space=space,
        defaults=default_values(plan, space),
    )


def _plan_of_a_trial(request: Request, command: Any, trust_model: bool) -> Plan:
    return make_plan(replace(request, forced={"resume": "never"}), command, trust_model=trust_model)


def _threads(request: Request, sweep: SweepSettings) -> int:
    """The number of threads per trial. The default is 1, since many small trials get more done."""
    run = request.run_settings()
    if run.ray:
        return run.threads if "cpu_threads" in request.overrides else 1
    return max(1, run.threads // (sweep.parallel or run.threads))


def _shared_settings(plan: Plan) -> dict[str, Any]:
    """The settings that all trials share, independent of anna.toml, the environment and the cwd."""
    sections, registry = sections_of(plan.stages), plan.request.registry
    left_out = {*_NOT_FOR_TRIALS, *registry.setting_keys("not_in_sweeps")}
    left_out.add("stages" if plan.job == "train" else "scene")
    variables = {name for names in program_variables(registry).values() for name in names}
    settings: dict[str, Any] = {"algo": plan.config.algorithm.name}
    if plan.job == "train":
        settings["scene"] = plan.config.scene.name
    for config in (plan.config, *plan.stages):
        for key, value in config.chosen.items():
            source = config.entries[key].source
            if not (key.partition(".")[0] in left_out or source.startswith("stage ") or source in variables):
                settings[key] = anchored(key, value, sections, Path())
    if "init_model" in settings and isinstance(plan.start, PackedFile):
        settings["init_model"] = plan.start.spec.name
    return settings


def _to_resume(request: Request, options: SweepOptions, sweeps_dir: Path) -> tuple[SweepFolder, SweepRecord]:
    """Find the sweep to resume: the one in --sweep-dir, or the latest whose settings match the flags."""
    refusals = []
    for folder in [SweepFolder(options.sweep_dir)] if options.sweep_dir else SweepFolder.all_in(sweeps_dir):
        try:
            return folder, _resumed(request, options, folder)
        except InputError as error:
            refusals.append(error)
    if refusals:
        raise refusals[0]
    raise InputError(
        f"There is no sweep to resume in {sweeps_dir}.",
        "Name its folder with --sweep-dir, or leave out --resume to start one.",
    )


def _resumed(request: Request, options: SweepOptions, folder: SweepFolder) -> SweepRecord:
    """Load a sweep to resume. Raise if a flag changes a setting that would make trials incomparable."""
    record = folder.read()
    job, source = record.job, "the sweep"
    file = ConfigFile(request.file.path, profiles=request.file.profiles)
    registry = Registry(job.plugins) if job.plugins else request.registry
    again = replace(request, registry=registry, file=file, environ={}, resumed=Layer(source, job.settings))
    plan = _plan_of_a_trial(again, job.command, job.trust_model)
    if plan.start_notice and "from_scratch" not in job.settings:  # its trials began before there was a choice
        job = job.model_copy(update={"settings": {**job.settings, "from_scratch": True}})
    sweep = sweep_settings([(source, record.sweep.model_dump()), ("flag", options.given)])

    changed = [key for key, value in _shared_settings(plan).items() if value != job.settings.get(key)]
    changed += [key for key, value in sweep if key not in _MAY_CHANGE and value != getattr(record.sweep, key)]
    if options.space and parse_space(plan, options.space, "--vary") != record.space:
        changed.append("space")
    if bool(sweep.seeds) != bool(record.sweep.seeds):
        changed.append("seeds")
    if job.command == "train" and (options.curriculum or "stages" in request.overrides):
        changed.append("stages")
    if changed:
        raise InputError(
            f"The sweep in {folder.path} differs in {', '.join(changed)}.",
            "--resume needs no other flags. To change these settings, start a new sweep.",
        )
    if "parallel" in options.given or {"ray", "cpu_threads"} & request.overrides.keys():
        job = job.model_copy(update={"threads": _threads(request, sweep)})
    return record.model_copy(update={"sweep": sweep, "job": job})
