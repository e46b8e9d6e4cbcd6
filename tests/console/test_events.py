"""--progress json, and the three ways in which `report_progress` is shown."""

import io
import json
import logging
import sys
from itertools import count

import numpy as np
import pytest
from rich.console import Console

from anna import CommandSpec, hookimpl
from anna.console import tasks
from anna.console.display import progress_display
from anna.console.options import command
from anna.core.system.notices import PROGRESS_LOG
from anna.toolkit import report_progress
from tests.console.test_display import HALFWAY


@command()
def chatter(terminal, crash: bool = False):
    log = logging.getLogger("anna.chatter")
    log.info("A [bold]notice[/bold] in\ntwo lines, é.")
    log.warning("A warning.")
    for done in range(1001):
        report_progress("count", np.int64(done), 1000, "sheep", black=np.float32(0.5), lost=float("nan"))
    sys.stderr.write("A library's\nunfinished line")
    terminal.say("The result.")
    terminal.report = {"sheep": 1000}
    if crash:
        raise KeyError("wolf")


@command()
def older(terminal, progress: int = 0):
    terminal.report = {"progress": progress}


@pytest.fixture
def chatty_cli(cli):
    @cli.register
    class Commands:
        @hookimpl
        def anna_commands(self):
            return [CommandSpec(name=n, summary=n, factory=f"{__name__}:{n}") for n in ("chatter", "older")]

    return cli


def events_of(outcome, kind=None):
    events = [json.loads(line) for line in outcome.err.splitlines()]
    assert all(each["version"] == 1 and isinstance(each["text"], str) for each in events)
    return [each for each in events if kind in (None, each["event"])]


def test_every_line_of_stderr_is_an_event(chatty_cli):
    outcome = chatty_cli("chatter --progress json")
    assert outcome.out == "The result.\n"
    assert [(each["event"], each["text"]) for each in events_of(outcome) if each["event"] != "progress"] == [
        ("notice", "A [bold]notice[/bold] in\ntwo lines, é."),
        ("warning", "A warning."),
        ("output", "A library's"),
        ("output", "unfinished line"),
    ]
    reports = events_of(outcome, "progress")
    assert len(reports) < 100 and (reports[0]["done"], reports[-1]["done"]) == (0, 1000)
    assert reports[-1]["figures"] == {"black": 0.5, "lost": None}


def test_json_moves_the_summary_into_events(chatty_cli):
    outcome = chatty_cli("chatter --progress=json --json")
    assert outcome.json == {"sheep": 1000}
    assert events_of(outcome)[-1]["text"].endswith("The result.")


def test_any_failure_is_the_last_event(chatty_cli):
    mistake = events_of(chatty_cli("chatter --progress json --wrong", code=2))[-1]
    assert (mistake["event"], mistake["exit_code"]) == ("error", 2) and "--help" in mistake["mend"]
    (crash,) = events_of(chatty_cli("chatter --progress json --crash", code=1), "error")
    assert crash["text"] == "KeyError: 'wolf'" and "Traceback" in crash["output"]
    assert "'text', 'json'" in chatty_cli("chatter --progress xml", code=2).err


def test_a_command_keeps_a_progress_flag_of_its_own(chatty_cli):
    assert chatty_cli("older --progress 3 --json").json == {"progress": 3}


def test_training_reports_its_figures(toy_cli):
    outcome = toy_cli("train --scene gym:CartPole-v1 --timesteps 512 --progress json --json")
    last = json.loads([line for line in outcome.err.splitlines() if '"event": "training"' in line][-1])
    assert last["final"] and last["steps"] == outcome.json["timesteps"]
    assert last["episode_means"]["return"] > 0


@pytest.fixture
def console(request, monkeypatch, caplog):
    """A console that shows `report_progress`, on a clock that gains a second with each report."""
    console = Console(file=io.StringIO(), force_terminal=request.param, width=100, _environ={})
    monkeypatch.setattr(tasks, "monotonic", count().__next__)
    monkeypatch.setattr(PROGRESS_LOG, "handlers", [tasks.TaskDisplay(console)])
    caplog.set_level(logging.DEBUG, PROGRESS_LOG.name)
    return console


@pytest.mark.parametrize("console", [False], indirect=True)
def test_a_log_gets_sparse_lines(console):
    for done in range(26):
        report_progress("count", done, 25, "sheep", black_sheep=2)
    assert console.file.getvalue().splitlines() == [
        "count 10 of 25 sheep | black sheep 2",
        "count 20 of 25 sheep | black sheep 2",
    ]


@pytest.mark.parametrize("console", [True], indirect=True)
def test_a_terminal_gets_a_bar_that_vanishes_and_gives_way_to_training(console):
    report_progress("count", 3, 25, "sheep")
    assert "3 of 25 sheep" in console.file.getvalue()
    report_progress("count", 25, 25, "sheep")
    assert console.file.getvalue().endswith("\x1b[2K")
    report_progress("count", 4, None, "goats")
    training = progress_display(console)
    training.on_progress(HALFWAY)
    report_progress("count", 5, None, "goats")
    training.close()
    assert "goats" not in console.file.getvalue().partition("steps/s")[2]
