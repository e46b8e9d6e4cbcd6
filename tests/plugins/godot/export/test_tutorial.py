"""docs/start/tutorial.md, followed to the letter: its files are saved and its commands run."""

import re
import shlex
from pathlib import Path

import pytest

from anna.godot.importing.job import run_job
from tests.conftest import engine_path
from tests.plugins.godot.agents.conftest import _quick  # noqa: F401
from tests.plugins.godot.export.games import edit

PAGE = Path(__file__).parents[4] / "docs/start/tutorial.md"
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def test_it_ends_with_a_packed_game_whose_agent_succeeds(cli, tmp_path_factory, monkeypatch):
    programs = tmp_path_factory.mktemp("bin")
    (programs / "godot").symlink_to(engine_path("godot4"))
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    monkeypatch.setenv("XDG_CACHE_HOME", str(programs))
    said, promised = {}, None
    for name, language, text in BLOCK.findall(PAGE.read_text("utf-8")):
        if name:
            Path(name).write_text(text)
        elif language == "text":
            promised = text
        else:
            for line in text.splitlines():
                program, *arguments = shlex.split(line)
                if program == "anna":
                    said[line] = cli("", *arguments, "--json").json
                else:
                    job = run_job([program, *arguments], {}, 200)
                    assert not job.failure and "SCRIPT ERROR" not in job.output, job.transcript
                    said[line] = job.output
    assert promised in said[line]
    assert "--main-pack" in line

    own, shipped = (score for line, score in said.items() if line.startswith("anna eval"))
    assert shipped["success_rate"] == own["success_rate"] > 0.95
    assert shipped["mean_length"] == pytest.approx(own["mean_length"], rel=0.01)

    edit(Path("ai/dot/interface.gd"), "vector.append(sensed", "vector.push_front(sensed")
    assert cli("eval --model ai/dot --episodes 20 --no-baselines --json").json["success_rate"] < 0.5
