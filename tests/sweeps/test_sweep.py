import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import anna
from anna.sweeps.folder import SweepFolder
from anna.sweeps.record import Training
from anna.sweeps.search.study import suggest
from tests.reports.test_report import Page
from tests.sweeps.conftest import DIAL
from tests.toys import Toys

SWEEP = "sweep --scene dial --sweep-dir s --json"
BRIEF = f"{SWEEP} --confirm-seeds 0"


def test_a_search_prunes_confirms_and_writes_a_profile_that_train_takes(dial, pool):
    result = dial(f"{SWEEP} --trials 8 --confirm-seeds 2 --timesteps 32").json
    trials, skill = result["trials"], result["settings"]["knack.skill"]
    assert trials[0]["varied"] == {}
    assert trials[0]["looks"] == approx({"1": 0.0625, "2": 0.1875, "3": 0.3125})
    assert result["counts"]["pruned"] >= 1
    assert skill == max(each["varied"].get("knack.skill", 0) for each in trials)

    assert result["winner"]["seeds"] == result["defaults"]["seeds"] == [1, 2]
    assert {job.settings["seed"] for job in pool.jobs if not job.is_final} == {0}
    assert (result["verdict"], result["difference"]["mean"]) == ("better", approx(skill - 0.5))
    assert not [*Path("s").rglob("checkpoints")]

    trained = dial("train --json --profile", result["profile"]).json
    assert (trained["scene"], trained["timesteps"]) == ("dial", 32)
    assert dial("eval --json --model", trained["model"]).json["mean_return"] == approx(skill)

    page = Page(dial("report s --json").json["report"])
    assert "The winner is better than the defaults" in page.text
    assert "pruned at 25%" in page.text
    assert {"winner", "trial", "share of the training"} <= page.chart_words


@pytest.mark.parametrize(
    ("skill", "verdict", "words"),
    [(0.5, "no better", "not shown to be better"), (0.25, "worse", "keep those")],
)
def test_a_winner_that_was_only_lucky_is_said_to_be(dial, pool, skill, verdict, words):
    result = anna.sweep("dial", space={"luck": [5], "skill": [skill]}, confirm_seeds=2)
    assert result.record.ranking[0].varied == result.settings == {"knack.luck": 5, "knack.skill": skill}
    assert result.comparison.verdict == verdict
    said = dial("sweep --resume").out
    assert words in said
    assert "Next:" not in said


def test_seeds_give_a_mean_a_spread_and_an_interval(dial, pool):
    result = dial(f"{SWEEP} --seeds 3 --seed 4").json
    score, values = result["defaults"]["metrics"]["score"], [0.54, 0.55, 0.56]
    assert (score["values"], score["deviation"]) == (approx(values), approx(0.01, rel=1e-4))
    assert score["interval"] == approx(stats.t.interval(0.95, 2, 0.55, stats.sem(values)))
    assert (result["trials"], result["profile"]) == ([], None)
    assert "Over seeds" in Page(dial("report s --json").json["report"]).text


def test_a_trial_cannot_win_by_paying_itself_more(dial, pool):
    trials = dial(f"{BRIEF} --vary pay=[10] --vary size=[5] --vary environment.TIP=[3]").json["trials"]
    assert trials[1]["varied"] == {"dial.pay": 10, "dial.size": 5, "environment.TIP": 3}
    assert (trials[1]["looks"], trials[1]["metrics"]) == (trials[0]["looks"], trials[0]["metrics"])
    assert json.loads(Path("s/runs/trial-2/run.json").read_text())["result"]["training_means"]["return"] > 1


def test_the_user_names_the_metric_and_its_direction(dial, pool):
    result = dial(f"{BRIEF} --vary skill=0.9,0.5,0.1 --metric turn --direction min").json
    assert (result["settings"], result["verdict"]) == ({"knack.skill": 0.1}, "unconfirmed")
    assert len(result["trials"]) == 3  # each combination once


def test_an_unknown_metric_is_refused_before_any_training(dial, pool):
    assert "Did you mean 'turn'?" in dial(f"{SWEEP} --metric trun", code=2).err
    assert pool.names == ["trial-1"]
    assert not Path("s/runs/trial-1/metrics.jsonl").exists()
    assert dial(f"{BRIEF} --trials 2 --metric turn").json["counts"] == {"done": 2}


def test_a_curriculum_is_swept_and_its_profile_replaces_other_stages(dial, pool):
    Path("anna.toml").write_text('stages = ["dial:4", "dial:4", "dial:4"]')
    result = dial(
        "sweep --json --confirm-seeds 0 --stage dial:8 --stage dial:24 --vary stages.2.knack.skill=[1]"
    )
    assert [each["metrics"]["score"] for each in result.json["trials"]] == [0.5, 1]
    plan = dial("curriculum --json --dry-run --profile", result.json["profile"]).json
    assert [(each["timesteps"], each["settings"]) for each in plan["stages"]] == [
        (8, {}),
        (24, {"knack.skill": 1}),
    ]


def test_a_failed_trial_is_recorded_and_the_rest_go_on(dial, pool):
    result = dial(f"{BRIEF} --vary fault=crash,harmless").json
    assert result["counts"] == {"done": 2, "failed": 1}
    assert [each["cause"] for each in result["trials"] if each["cause"]] == [
        "ValueError: <b>The knack is lost</b>"
    ]
    page = Page(dial("report s --json").json["report"])
    assert "<b>The knack is lost</b>" in page.text
    assert not page.tags & {"b", "script"}


@pytest.mark.parametrize("flags", ["--set fault=crash", "--vary fault=crash1,crash2 --vary skill=0..1"])
def test_a_sweep_in_which_everything_fails_stops_early_and_says_why(dial, pool, flags):
    error = dial(f"{SWEEP} {flags}", code=1).json
    assert error["error"].startswith("All 4 ")
    assert error["error"].endswith("The knack is lost</b>")
    assert len(pool.jobs) <= 5
    assert "failed" in Page(dial("report s --json").json["report"]).text


def test_a_sweep_that_only_failed_starts_afresh_once_the_cause_is_mended(dial, pool):
    pool.fault = lambda job: pool.lose(job).model_copy(update={"status": "failed"})
    dial(f"{BRIEF} --trials 2", code=1)
    pool.fault = lambda job: None
    assert dial("sweep --resume --sweep-dir s --json").json["counts"] == {"done": 2}


def test_a_lost_job_starts_again_but_not_for_ever(dial, pool):
    pool.fault = lambda job: (job.name == "trial-2" or len(pool.jobs) == 1) and pool.lose(job)
    result = dial(f"{BRIEF} --trials 3").json
    assert pool.names == ["trial-1"] * 2 + ["trial-2"] * 4 + ["trial-3"]
    assert [each["status"] for each in result["trials"]] == ["done", "failed", "done"]


def test_an_interrupted_sweep_ends_as_an_unbroken_one_does(dial, pool, monkeypatch):
    def interrupt(job):
        if job.name == "trial-3":
            raise KeyboardInterrupt

    whole = dial("sweep --scene dial --json --confirm-seeds 0 --trials 4").json
    pool.fault = interrupt
    assert "anna sweep --resume --sweep-dir s" in dial(f"{BRIEF} --trials 3", code=130).err
    assert "1 interrupted" in Page(dial("report s --json").json["report"]).text

    record = (folder := SweepFolder(Path("s"))).read()
    record.trials[1].status = "running"  # as if the sweep had been killed just as that trial ended
    folder.write(record)
    pool.fault, pool.jobs = lambda job: None, []
    Path("anna.toml").write_text("knack.luck = 7")
    monkeypatch.setenv("ANNA_KNACK_SKILL", "0")
    resumed = dial(f"{BRIEF} --resume --trials 4").json
    assert pool.names == ["trial-3", "trial-4"]
    assert [(t["varied"], t["metrics"]) for t in resumed["trials"]] == [
        (t["varied"], t["metrics"]) for t in whole["trials"]
    ]


def test_a_folder_is_locked_versioned_and_keeps_its_settings(dial, pool):
    dial(f"{BRIEF} --trials 2")
    stored = Path("s/sweep.json").read_text()
    assert "already holds a sweep" in dial(SWEEP, code=2).err
    for flags in ("--timesteps 99", "--metric turn", "--vary count=4,5", "--seeds 2", "--seed 1"):
        assert "differs in" in dial(f"{SWEEP} --resume {flags}", code=2).err
    with SweepFolder(Path("s")).locked():
        assert "Another anna is sweeping" in dial(f"{SWEEP} --resume", code=2).err
    assert Path("s/sweep.json").read_text() == stored
    for text, words in (
        (stored.replace('"version": 1', '"version": 2', 1), "newer anna"),
        (stored[:99], "damaged"),
    ):
        Path("s/sweep.json").write_text(text)
        assert words in dial(f"{SWEEP} --resume", code=2).err


def test_the_sampler_closes_in_on_the_best_and_shuns_what_fails(dial, pool):
    record = anna.sweep("dial", space={"skill": "0..1"}, trials=2, confirm_seeds=0).record
    for _ in range(30):
        skill = (varied := suggest(record))["knack.skill"]
        done = {"status": "done", "metrics": {"score": -abs(skill - 0.3)}}
        ending = {"status": "failed"} if skill > 0.6 else done
        record.trials.append(Training(name="t", seed=0, varied=varied, **ending))
    late = np.array([each.varied["knack.skill"] for each in record.trials[-15:]])
    assert np.mean(abs(late - 0.3) < 0.15) > 0.5  # by chance, 0.3
    assert np.mean(late > 0.6) <= 0.2  # by chance, 0.4


def test_a_plugin_that_no_other_process_can_have_is_refused():
    with pytest.raises(anna.InputError, match="Toys is an object of this process"):
        anna.sweep("cues", plugins=[Toys()], seeds=2)


def test_a_resume_needs_only_the_folder_and_shares_the_cores_anew(dial, pool, monkeypatch):
    monkeypatch.delenv("ANNA_PLUGINS")
    shared = {"cpu_threads": 2, "parallel": 1, "confirm_seeds": 0, "environment.TIP": 1}
    found = anna.sweep("dial", plugins=[DIAL], space={"notes": ["a", "b"]}, trials=2, **shared)
    assert 'environment.TIP = "1"' in found.profile.read_text()
    monkeypatch.chdir("agents")
    dial("sweep --resume --trials 3 --parallel 2 --cpu-threads 2 --sweep-dir", found.sweep_dir)
    assert [job.threads for job in pool.jobs] == [2, 2, 1]
    assert {Path(job.varied["dial.notes"]).parent for job in pool.jobs[1:]} == {Path.cwd().parent}
