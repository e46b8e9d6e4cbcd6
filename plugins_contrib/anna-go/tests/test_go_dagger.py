import json
import signal
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

import anna
import anna.testing
from anna.cli import main
from anna_go.board import Board
from anna_go.gtp.session import Session
from anna_go.learning.fitting import Fitter
from anna_go.learning.matches import opening
from anna_go.learning.opponents import AimlessPolicy
from anna_go.learning.scene import GoScene
from anna_go.learning.settings import GoSettings
from anna_go.players import open_player
from anna_go.referee import Limits

TINY = "--scene go --set size=5 --set komi=0.5 --set channels=8 --set blocks=1 --set reuse=2"
LABELS = Path(__file__).parent / "labels_v1"


@pytest.fixture
def cli(capfd, monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")

    def run(line, code=0):
        capfd.readouterr()
        exit_code = main([*line.split(), "--json"])
        out, err = capfd.readouterr()
        assert exit_code == code, err
        return json.loads(out)

    return run


def rounds_of(run):
    lines = map(json.loads, Path(run["run_dir"], "metrics.jsonl").read_text().splitlines())
    own = [{name.removeprefix("learner/"): value for name, value in line.items()} for line in lines]
    return {int(line["round"]): line for line in own if "labels" in line}


def scene_of(opponent=None, games=4):
    run = anna.RunSettings(num_envs=games, opponent=opponent)
    return GoScene(anna.SceneContext(name="go", run=run, settings=GoSettings(size=5), log_dir=Path()))


def test_it_learns_and_then_plays_with_no_teacher(cli, katago, gnugo, monkeypatch):
    monkeypatch.setattr("anna_go.learning.learner._STEPS_PER_HELD_OUT", 8)
    larger = "--set size=7 --set komi=8.5 --set channels=16 --set blocks=2 --set reuse=10 --set batch_size=32"
    run = cli(f"train {TINY} {larger} --set gate_games=4 --timesteps 1024")
    rounds = rounds_of(run)
    first, last = rounds[min(rounds)], rounds[max(rounds)]
    assert (run["timesteps"], last["labels"]) == (1024, 1024)
    assert last["points_lost"] < first["points_lost"]

    monkeypatch.setenv("KATAGO_BIN", "no-such-katago")
    model = run["model"]
    played = cli(f"eval --model {model} --episodes 16 --picture game.png")
    assert played["win_rate"] >= 0.9 > played["baselines"]["random"]["win_rate"]
    assert played["win_rate_interval"][0] < played["win_rate"]
    assert played["metrics"]["rejections_per_offer"] == 0
    picture = Image.open("game.png")
    assert picture.height > picture.width > 200  # with its caption
    assert cli(f"eval --model {model} --opponent {model} --episodes 4 --no-baselines")["win_rate"] == 0.5
    assert (
        cli(f"eval --model {model} --opponent gnugo --episodes 2 --no-baselines")["metrics"]["unfinished"]
        == 0
    )

    player = open_player(f"model:{model}", seed=0)
    assert open_player(str(model)).size == player.size == 7
    assert len({player.offer(Board(7), 8.5) for _ in range(20)}) > 1
    with pytest.raises(anna.InputError, match="plays on 7x7"):
        player.offer(Board(9), 7.5)
    assert "plays on 7x7" in str(cli(f"go harden --black {model} --white random", 2))
    served = Session(player, Limits())
    assert [served.answer(line)[0] for line in ("genmove b", "boardsize 9", "boardsize 7")] == ["=", "?", "="]


def test_an_interrupted_round_is_resumed_with_its_labels(cli, katago, monkeypatch):
    update, calls = Fitter.update, []

    def interrupted_once(self, batch, rate):
        calls.append(rate)
        if len(calls) == 6:
            signal.raise_signal(signal.SIGINT)
        return update(self, batch, rate)

    monkeypatch.setattr(Fitter, "update", interrupted_once)
    children = psutil.Process().children()
    cli(f"train {TINY} --timesteps 512", code=130)
    assert psutil.Process().children() == children
    run = cli("train --resume")
    assert 256 < run["resumed_from"] < run["timesteps"] == rounds_of(run)[2]["labels"] == 512
    assert len(calls) == 2 * 512 // 128
    assert calls == sorted(set(calls), reverse=True)


def test_only_a_student_that_passes_the_gate_is_kept(cli, katago, monkeypatch):
    cli(f"train {TINY} --timesteps 30 --model-out first.zip")
    obs = np.random.default_rng(0).integers(2, size=(100, 22, 5, 5)).astype(np.float32)
    for share, promoted in ((0.54, False), (0.55, True)):
        monkeypatch.setattr("anna_go.learning.learner.share_won", lambda *_, share=share: share)
        run = cli("train --init-model first.zip --timesteps 30 --set learning_rate=1 --model-out second.zip")
        first, second = (anna.load(name).predict(obs) for name in ("first.zip", "second.zip"))
        assert rounds_of(run)[1]["promoted"] == promoted == (first != second).any()


def test_the_users_labels_join_once_and_no_model_names_a_file_or_a_program(cli, katago):
    run = cli(f"train {TINY} --set size=9 --set labels={LABELS} --set katago={katago} --timesteps 20")
    assert rounds_of(cli("train --resume --timesteps 40"))[2]["labels"] == 43
    manifest = anna.load(run["model"]).manifest
    carried = {*manifest.scene_settings, *manifest.pinned}
    assert carried == {"action_repeat", "go.size", "go.komi", "go.opening_moves"}
    assert "no labels for 5x5" in cli(f"train {TINY} --set labels={LABELS}", code=2)["error"]


def test_a_missing_teacher_says_how_to_get_one(cli):
    assert "Install KataGo" in cli(f"train {TINY} --set katago=no-such-katago", code=2)["mend"]
    assert "only the scene go" in cli("train --scene gym:CartPole-v1 --algo go-dagger", code=2)["error"]


def test_the_harness_judges_rounds_by_their_games(cli, katago):
    result = cli(f"harness {TINY} --timesteps 40 --rounds 2 --eval-episodes 4")
    assert result["rounds_completed"] == 2
    best = result["best_metrics"]
    assert best["score"] == pytest.approx(best["success_rate"] + best["lead"] / 25)


def test_it_keeps_the_contracts(cli, katago):
    cli("plugins check go --steps 64 --set go.size=5 --set go-dagger.channels=4 --set go-dagger.blocks=1")


def test_openings_vary_and_each_is_played_with_both_colours():
    games = [opening(GoSettings(), seed) for seed in range(100)]
    assert [side for _, side in games] == ["B", "W"] * 50
    assert [board.moves for board, _ in games[::2]] == [board.moves for board, _ in games[1::2]]
    assert len({tuple(board.moves) for board, _ in games}) > 45


def test_an_illegal_action_is_a_counted_pass():
    with closing(scene_of(games=1)) as scene:
        step = scene.reset(0)
        while not step.ended[0]:
            step = scene.step(np.array([step.obs[0, 1].argmax()]))
    assert (step.reward[0], step.metrics["rejections_per_offer"][0]) == (-1, 1)


def test_a_game_that_is_cut_is_not_counted(monkeypatch):
    monkeypatch.setattr("anna_go.learning.matches.most_plies", lambda size: 4)
    with closing(scene_of()) as scene:
        step = scene.step(AimlessPolicy(0).act(scene.reset(0).obs, None))
    assert step.truncated.all()
    assert not (step.terminated | step.success | (step.reward != 0) | np.isfinite(step.metrics["lead"])).any()


@pytest.mark.parametrize("name", ["gtp:gnugo --mode gtp", "gnugp"])
def test_an_opponent_is_never_a_command(name):
    with pytest.raises(anna.InputError, match="Unknown opponent"):
        scene_of(name)
