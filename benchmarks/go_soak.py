"""anna-go's soak: the referee beside GNU Go, a soak through kills, and one against a language model."""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

from anna_go.board import Board, points
from anna_go.child import find_engine
from anna_go.game_log import ERRORS_FILE, GAMES_FILE, read_games, read_records
from anna_go.gtp.client import Client
from anna_go.gtp.links import PipeLink
from anna_go.players.engine import GNUGO_FLAGS
from anna_go.vertices import move_of, vertex
from benchmarks.measure import Bench

_GAMES = 1000
_SIZES = (2, 3, 4, 5, 7, 9, 9, 9, 13, 19)  # long cycles are common on the smallest
_CHAT_VARIABLE = "GO_BENCH_CHAT"


def go_referee(bench: Bench) -> None:
    counts = compare_with_gnugo(_SIZES * (_GAMES // len(_SIZES)))
    met = counts["disagreements"] == 0 and counts["superko"] > 0
    bench.note("legal moves beside GNU Go's", met=met, **counts)


def go_kills(bench: Bench) -> None:
    counts = soak_with_kills(bench.folder / "soak", _GAMES, kills=40)
    met = counts["games"] == _GAMES and not (counts["lost"] or counts["repeated"] or counts["errors_amiss"])
    bench.note("a soak through SIGKILLs", met=met, **counts)


def go_chat(bench: Bench) -> None:
    """GO_BENCH_CHAT names the endpoint, as the part of a player after `chat:`."""
    if not (endpoint := os.environ.get(_CHAT_VARIABLE)):
        bench.note("a language model", skipped=f"set {_CHAT_VARIABLE} to the URL of a chat endpoint")
        return
    flags = "--white random --size 9 --max-games 3 --max-moves 60 --sleep-s 0 --seed 0 --out-dir chat"
    run = bench.anna(f"go harden --foreground {flags} --black", f"chat:{endpoint}")
    games = read_games(bench.folder / "chat" / GAMES_FILE)
    verdicts = Counter(offer.reject or "legal" for game in games for offer in game.moves if offer.side == "B")
    ends = run["end_counts"]
    bench.note("a language model", met="comm_error" not in ends, **ends, **verdicts, seconds=run.seconds)


def compare_with_gnugo(sizes: tuple[int, ...]) -> Counter[str]:
    """One game of uniformly random legal moves for each size, comparing every position's legal moves."""
    chance, counts = random.Random(0), Counter(games=len(sizes), disagreements=0)
    with closing(Client(partial(PipeLink, [find_engine("gnugo"), *GNUGO_FLAGS]), 60)) as gnugo:
        for size in sizes:
            gnugo.ask(f"boardsize {size}")
            gnugo.ask("clear_board")
            board = Board(size)
            # GNU Go forgets the start of a game of 500 moves, and with it the positions that superko bars.
            for _ in range(min(max(3 * size * size, 60), 490)):
                legal = list(points(board.legal()))
                theirs = {move_of(each, size) for each in gnugo.ask(f"all_legal {board.to_move}").split()}
                counts.update(positions=1, disagreements=theirs | {board.pass_move} != set(legal))
                counts.update(_why_illegal(board, move) for move in points(board.empty & ~board.legal()))
                move = chance.choice(legal)
                gnugo.ask(f"play {board.to_move} {vertex(move, size)}")
                board.play(move)
    return counts


def _why_illegal(board: Board, move: int) -> str:
    """Tells superko from a simple ko, which needs no memory beyond the last move."""
    if (code := board.judge(move)) != "ko":
        return str(code)
    earlier = board.before(len(board.moves) - 1)
    forgetful = Board(board.size, points(earlier.stones["B"]), points(earlier.stones["W"]), earlier.to_move)
    forgetful.play(board.moves[-1])
    return "simple_ko" if forgetful.judge(move) else "superko"


# A GTP engine that now and then sticks on a point off the board, so that some games are error games.
_CARELESS = """
import random, sys
from anna_go.gtp.session import Session
from anna_go.players import open_player
from anna_go.referee import Limits
session = Session(open_player("random"), Limits())
stuck = False
for line in sys.stdin:
    stuck = random.random() < (0.9 if stuck else 0.01) if "genmove" in line else stuck
    if "genmove" in line and stuck:
        print("= Z9\\n", flush=True)
    else:
        print(session.answer(line), end="", flush=True)
"""


def soak_with_kills(folder: Path, games: int, kills: int) -> dict[str, int]:
    """Kills at random moments, and tears the last line after every other kill, as a power cut might."""
    chance, log, reported = random.Random(0), folder / GAMES_FILE, []
    folder.mkdir()
    (folder / "careless.py").write_text(_CARELESS)
    flags = "go harden --foreground --black random --size 5 --sleep-s 0 --out-dir ."
    command = [sys.executable, "-m", "anna", *flags.split(), f"--white=gtp:'{sys.executable}' careless.py"]
    done = changed = killed = 0
    while done < games:
        before = log.read_bytes() if done else b""
        limited = [*command, f"--max-games={games - done}"]
        with subprocess.Popen(limited, cwd=folder, stdout=subprocess.PIPE, text=True) as daemon:
            assert daemon.stdout
            lines = []
            if is_killed := killed < kills:
                lines = [daemon.stdout.readline() for _ in range(chance.randint(1, games // kills // 2))]
                time.sleep(chance.uniform(0, 0.02))
                daemon.kill()
                killed += 1
            lines += daemon.stdout
        if daemon.returncode > 0 and not is_killed:  # on Windows, a kill gives 1
            raise subprocess.CalledProcessError(daemon.returncode, limited)
        reported += [int(line.split()[1].rstrip(":")) for line in lines if line.startswith("Game ")]
        changed += not log.read_bytes().startswith(before)
        done = sum(1 for _, record in read_records(log) if record)
        if killed % 2 and done < games:
            with log.open("ab") as file:
                file.write('{"game_id": 999999, "error": "바둑'.encode()[:-1])

    logged = list(read_games(log))
    ids = [game.game_id for game in logged]
    errors = [record["game_id"] for _, record in read_records(folder / ERRORS_FILE) if record]
    return {
        "games": len(ids),
        "kills": killed,
        "lost": changed + len({*reported, *range(1, games + 1)} - set(ids)),
        "repeated": len(ids) - len(set(ids)) + len(reported) - len(set(reported)),
        "error_games": len(errors),
        "errors_amiss": int(errors != [game.game_id for game in logged if game.is_error]),
    }
