import io
from dataclasses import replace

import pytest
from rich.console import Console

from anna.console.display import progress_display
from anna.core.listener import Progress

HALFWAY = Progress(
    phase="train",
    final=False,
    steps=100_000,
    total_steps=200_000,
    seconds=100,
    steps_per_second=1000,
    episodes=12,
    time_shares={"scene": 0.5, "inference": 0.2, "learning": 0.3},
    episode_means={"return": 1.5, "success_rate": 0.25},
    learner_metrics={},
)


def shown(reports, *, terminal):
    console = Console(file=io.StringIO(), force_terminal=terminal, width=100, _environ={})
    display = progress_display(console)
    for progress in reports:
        display.on_progress(progress)
    display.close()
    return console.file.getvalue()


@pytest.mark.parametrize("terminal", [True, False])
def test_every_figure_is_on_show(terminal):
    text = shown([HALFWAY], terminal=terminal)
    figures = (
        "50% 100,000/200,000",
        "ETA 1 min 40 s",
        "1,000 steps/s",
        "return 1.5",
        "success 25%",
        "learning 30%",
    )
    assert all(figure in text for figure in figures)
    assert ("\x1b" in text) == terminal


def test_plain_lines_are_sparse_and_end_with_the_last():
    reports = [replace(HALFWAY, seconds=100 + tenth / 10, final=tenth == 9) for tenth in range(10)]
    assert len(shown(reports, terminal=False).splitlines()) == 2
