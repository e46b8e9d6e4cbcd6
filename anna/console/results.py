"""What the training commands print before a run, and at its end."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.console.figures import counted, duration, score_table, short_path
from anna.console.terminal import Terminal, plain_table
from anna.core.system.shell import shell_line

if TYPE_CHECKING:
    from anna.training.courses.plan import Plan
    from anna.training.courses.train import TrainResult
    from anna.training.evaluation.verification import Verification


def show_plan(terminal: Terminal, plan: Plan) -> None:
    plan.check()
    terminal.report = report = plan.to_json()
    rounds = f" in at most {plan.rounds} rounds" if plan.rounds > 1 else ""
    resuming = f", resuming at step {plan.resumed_from:,}" if plan.resumed_from else ""
    most = "up to " if any(stage["until_plateau"] for stage in report["stages"]) else ""
    if plan.start_notice:
        terminal.say(plan.start_notice)
    terminal.say(f"Would train {report['algo']} for {most}{report['timesteps']:,} steps{rounds}{resuming}.\n")

    stages = plain_table("stage", "scene", "steps", "own settings")
    for number, stage in enumerate(report["stages"], 1):
        own = ", ".join(f"{key}={_text(value)}" for key, value in stage["settings"].items())
        stages.add_row(str(number), _short_scene(stage["scene"]), f"{stage['timesteps']:,}", own)
    terminal.show(stages)
    terminal.say()
    if report["settings"]:
        settings = plain_table("setting", "value", "source")
        for key, entry in report["settings"].items():
            settings.add_row(key, _text(entry["value"]), short_path(Path(entry["source"])))
        terminal.show(settings)
        terminal.say()
    terminal.say("Model: ", short_path(Path(report["model"])))
    terminal.say("Run:   ", short_path(Path(report["run_dir"])))
    if not report["device_available"]:
        terminal.say(
            (f"This machine has no {report['device']} device, ", "bold yellow"),
            "so the run would be refused. --device cpu trains without one.",
        )


def show_result(terminal: Terminal, result: TrainResult) -> None:
    terminal.report = result.to_json()
    if steps := result.timesteps - result.resumed_from:
        speed = f"{result.steps_per_second:,.0f} steps/s"
        terminal.say(f"Trained {steps:,} steps in {duration(result.seconds)} ({speed}).")
    if result.stages:
        scores = {
            f"{number}. {_short_scene(stage.scene)} ({stage.score.engine})": stage.score
            for number, stage in enumerate(result.stages, 1)
        }
        terminal.show(score_table(f"{counted(result.stages[0].score.episodes, 'episode')} on", scores))
    if result.verification:
        _show_verification(terminal, result.verification)
    if result.out_of_time:
        terminal.say(("The time limit ended the run. ", "bold yellow"), "--resume continues the run.")
    terminal.say("Model: ", (short_path(result.model), "bold"))
    terminal.say("Run:   ", short_path(result.run_dir))
    terminal.say("Next:  ", shell_line(["anna", "eval", "--model", short_path(result.model)]))


def _short_scene(name: str) -> str:
    return short_path(Path(name)) if Path(name).is_absolute() else name


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _show_verification(terminal: Terminal, verification: Verification) -> None:
    stand_in, real, tuning = verification.stand_in, verification.real, verification.fine_tuning
    scores = {f"{stand_in.engine} (stand-in)": stand_in} if stand_in else {}
    if real and tuning and tuning.kept:
        scores |= {real.engine: tuning.before, f"{real.engine}, fine-tuned": real}
    elif real:
        scores[real.engine] = real
    if stand_in:
        terminal.show(score_table(f"{counted(stand_in.episodes, 'episode')} in", scores))
    if (judged := real or stand_in) and judged.coverage:
        terminal.say(judged.coverage["summary"])
    if tuning:
        verdict = "" if tuning.kept else " It did not help, so the model stays as it was trained."
        terminal.say(f"Fine-tuned for {tuning.timesteps:,} steps in {duration(tuning.seconds)}.{verdict}")
    if real is None:
        terminal.say(
            ("The result is unverified. ", "bold yellow"),
            f"{verification.reason} {verification.mend}".strip(),
        )
