import base64
import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna.reports.evaluations import Evaluation, standings
from anna.reports.history import History, Span, _surviving
from anna.reports.variants import Variant, variants_of
from anna.training.runs.run_folder import RunFolder
from tests.platforms import ON_WINDOWS
from tests.toys import Drawn

TRAIN = "train --scene cues --timesteps 2000"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data}"

    @property
    def chart_words(self):
        charts = [link.partition(",")[2] for link in self.links if link.startswith("data:image/svg")]
        return {word for each in charts for word in ElementTree.fromstring(base64.b64decode(each)).itertext()}


def history(name, values, **settings):
    record = {"job": "train", "scene": "cues", "algo": "table", "chosen": settings}
    record["settings"] = {key: {"value": value} for key, value in settings.items()}
    lines = [{"steps": 10 * (n + 1), "episode/return": value} for n, value in enumerate(values)]
    return History(RunFolder(Path(name)), record, lines, None)


def test_a_harness_gets_its_stages_rounds_baselines_and_settings(toy_cli):
    toy_cli("harness --stage cues:1000 --stage drawn:1000 --rounds 2 --min avg_reward=99 --run-dir run")
    Path("agents/models/anna_auto_summary.json").unlink()
    report = toy_cli("report run --episodes 16 --json").json
    page = Page(report["report"])
    assert report["report"] == str(Path("run/report.html").absolute())
    assert f"{report['runs'][0]['score']['success_rate']:.1%}" in page.text
    assert {"cues, round 1", "drawn, round 2", "random actions"} <= page.chart_words
    assert re.search(r"avg_reward >= 99 .* ✗", page.text)
    assert "harness.rounds 2 flag" in page.text
    assert any(link.startswith("data:image/png") for link in page.links)
    assert all(link.startswith("data:") for link in page.links)


def test_each_run_is_scored_by_its_own_model_though_later_runs_replaced_it(toy_cli):
    for seed in range(3):
        toy_cli(f"{TRAIN} --seed {seed} --run-dir runs/{seed}")
    report = toy_cli("report runs --episodes 16 --json").json
    played = [Path(run["score"]["model"]) for run in report["runs"]]
    assert [played[0].parent, played[1].name] == [
        Path("runs/0/checkpoints").absolute(),
        "anna_table.previous.zip",
    ]
    assert "mean of 3 seeds" in Page("runs/report.html").text
    assert toy_cli("eval --model runs/0 --episodes 2 --json").json["model"] == str(played[0])


def test_users_text_stays_text_and_variables_stay_out(toy_cli):
    name = "&lt;$x_$&" if ON_WINDOWS else "<script>$x_$&"  # Windows allows no < in a name
    toy_cli(TRAIN, "--run-dir", name, "--set", "environment.KEY=secret", "--ignore", "<img src=x>$^$")
    toy_cli(TRAIN, "--run-dir", "other")
    toy_cli("report other", name, "--out", "out/page.html", "--episodes", "4")
    page = Page("out/page.html")
    assert name in page.text
    assert any("<img src=x>$^$" in word for word in page.chart_words)
    assert "script" not in page.tags
    assert "x" not in page.links
    assert "secret" not in page.text


def test_a_stages_variables_stay_out_too(toy_cli):
    Path("anna.toml").write_text('[[stages]]\nscene = "cues"\ntimesteps = 64\nenvironment.KEY = "secret"\n')
    toy_cli("curriculum --run-dir run")
    toy_cli("report run --no-play")
    text = Page("run/report.html").text
    assert "stages.1.environment.KEY (set)" in text
    assert "secret" not in text


def test_a_broken_run_still_gets_its_page(toy_cli):
    toy_cli(f"{TRAIN} --model-out m.zip")
    (run,) = Path("agents/runs").glob("2*")
    Path("m.zip").unlink()
    shutil.rmtree(run / "checkpoints")
    with (run / "metrics.jsonl").open("ab") as file:
        file.write(b'[]\n{"version": 1, "steps": 9999, "episode/ret\xc3')
    toy_cli("report")
    page = Page(run / "report.html")
    assert "It has saved no model" in page.text
    assert "Success rate" in page.text
    assert "9,999" not in page.text


def test_each_form_of_a_scene_gets_its_own_baselines(toy_cli):
    for name, setting in {"a": "length=2", "b": "length=2 --set table.rate=1", "c": "length=8"}.items():
        toy_cli(f"train --scene cues --timesteps 64 --set {setting} --run-dir runs/{name}")
    scores = [run["score"] for run in toy_cli("report runs --episodes 8 --json").json["runs"]]
    lengths = [score["baselines"].get("random", {}).get("mean_length") for score in scores]
    assert lengths == [2, None, 8]
    assert Page("runs/report.html").text.count("random actions, as for table on cues") == 2


def test_levels_of_one_name_are_not_compared():
    def evaluation(scene):
        figures = {"episodes": 1, "mean_return": 0, "mean_return_interval": None, "success_rate": None}
        result = SimpleNamespace(
            scene=scene, engine="twin", baselines={}, success_rate_interval=None, **figures
        )
        return Evaluation(history(scene, []), result)

    evaluations = [[evaluation("ice/level.tscn")], [evaluation("lava/level.tscn")]]
    tables = standings([Variant("ppo", [own[0].run]) for own in evaluations], evaluations)
    assert [place.split()[0] for place in tables] == ["ice/level.tscn", "lava/level.tscn"]


def test_a_scene_whose_renderer_fails_is_scored_all_the_same(toy_cli, monkeypatch):
    def record(self):
        raise RuntimeError("no OpenGL")

    monkeypatch.setattr(Drawn, "record", record)
    toy_cli("train --scene drawn --timesteps 64")
    outcome = toy_cli("report --episodes 4 --json")
    assert outcome.json["runs"][0]["score"]["episodes"] == 4
    assert "no OpenGL" in outcome.err


def test_bad_input_is_named(toy_cli):
    assert "no run in" in toy_cli("report", code=2).err
    toy_cli(f"{TRAIN} --run-dir run --model-out m.zip")
    assert "not a run's folder" in toy_cli("report m.zip", code=2).err
    assert ".html" in toy_cli("report run --out m.zip", code=2).err
    Path("run/metrics.jsonl").write_text(json.dumps({"version": 99, "steps": 1}))
    assert "newer anna" in toy_cli("report run --no-play", code=2).err


def test_seeds_form_one_variant_with_students_interval():
    runs = [history(str(seed), [seed, 2 * seed], seed=seed, rate=1) for seed in (1, 2, 3)]
    again, other = history("again", [0], seed=1, rate=1), history("other", [0], seed=1, rate=2)
    seeds, *rest = variants_of([*runs, again, other])
    assert [each.name for each in rest] == ["table on cues, rate=1 (again)", "table on cues, rate=2"]
    curve = seeds.curve("episode/return")
    assert curve.values[[0, -1]] == pytest.approx([2, 4])
    assert curve.radius[0] == pytest.approx(4.302653 / np.sqrt(3))


def test_logs_that_name_no_stage_are_one_span():
    assert history("old", [1, 2]).spans == [Span("cues", 0, 20)]


def test_a_comma_in_a_path_makes_no_stage():
    run = history("run", [1])
    run.record["scene"] = "/games/Run, Robot/level.tscn"
    assert [variants_of([run])[0].name, run.spans[0].name] == ["table on level.tscn", "level.tscn"]


@given(st.lists(st.integers(0, 50), min_size=1))
def test_steps_that_a_resume_took_again_count_once(steps):
    kept = _surviving({"steps": step, "line": number} for number, step in enumerate(steps))
    assert all(np.diff([line["steps"] for line in kept]) > 0)
    assert kept[-1]["line"] == len(steps) - 1


def test_a_run_is_scored_with_its_own_settings_whatever_anna_toml_says_today(toy_cli, monkeypatch):
    def played(flags=""):
        score = toy_cli(f"report run --json {flags}").json["runs"][0]["score"]
        return score["episodes"], score["mean_length"], score["mean_return"]

    Path("anna.toml").write_text("cues.length = 6\nmax_steps = 5")
    toy_cli(f"{TRAIN} --run-dir run")
    today = 'episodes = 8\nprofile = "p"\ncharacter = "tank.tscn"\ncues.length = 2\nprofiles.p.cues.shift = 1'
    Path("anna.toml").write_text(today)
    monkeypatch.setenv("ANNA_MAX_STEPS", "1")
    assert played() == (8, 5, 5)
    assert toy_cli("eval --model run --no-baselines --json").json["mean_return"] == 5
    assert "except" not in Page("run/report.html").text
    assert played("--set length=3 --episodes 4") == (4, 3, 3)
    assert "except for what this report's flags set: length ." in Page("run/report.html").text


def test_a_curriculum_is_scored_with_the_settings_of_its_last_stage(toy_cli):
    stage = '[[stages]]\nscene = "{}"\ntimesteps = 64\nmax_steps = {}\n'
    Path("anna.toml").write_text(stage.format("cues", 2) + stage.format("drawn", 3))
    toy_cli("curriculum --run-dir run --set episodes=2")
    Path("anna.toml").unlink()
    assert toy_cli("report run --episodes 2 --json").json["runs"][0]["score"]["mean_length"] == 3
