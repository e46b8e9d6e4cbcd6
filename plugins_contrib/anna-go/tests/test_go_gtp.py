"""Both ends of GTP, and `anna go serve`."""

import io
import re
import signal
import socket
import sys
from contextlib import ExitStack, closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_go.gtp.client import Client
from anna_go.gtp.links import PipeLink
from anna_go.gtp.server import MAX_CONNECTIONS, Server
from anna_go.gtp.session import MAX_COMMAND_BYTES, Session
from anna_go.players import CommError, open_player
from anna_go.referee import Limits


class Chunks:
    def __init__(self, data, size):
        self.data, self.size = io.BytesIO(data), size

    def send(self, data):
        pass

    def receive(self, seconds):
        if chunk := self.data.read(self.size):
            return chunk
        raise ConnectionError("the connection closed")

    def close(self):
        pass


def outcome(data, size):
    try:
        return Client(lambda: Chunks(data, size), 60).ask("name")
    except CommError:
        return None


def conversation(data, player=None):
    replies = []
    Session(player or open_player("random", seed=0), Limits(size=9)).converse(
        io.BytesIO(data), replies.append
    )
    return [reply.decode() for reply in replies]


@given(
    st.lists(
        st.sampled_from([b"=", b"?", b"1", b" ", b"\n", b"\r\n", b"\n\n", b"E5"]) | st.binary(max_size=3)
    )
)
def test_any_reply_is_read_alike_however_it_is_split(pieces):
    for data in (b"".join(pieces), b"=1 " + b"".join(pieces) + b"\n\n"):
        assert outcome(data, 1) == outcome(data, 3) == outcome(data, 8192)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"=1 E5\r\n\r\n", "E5"),
        (b"\n= a\nb\n\n", "a\nb"),
        (b"=1\n\n", ""),
        (b"=1 E5\n", None),
        (b"=E5\n\n", None),
    ],
)
def test_framing(data, text):
    assert outcome(data, 2) == text


_WORDS = "play genmove undo boardsize komi fixed_handicap set_free_handicap showboard final_score clear_board"
_ARGUMENTS = st.sampled_from(["b", "W", "A1", "a2", "pass", "Z99", "2", "9", "-1", "nan", "9" * 5000])


@given(st.lists(st.tuples(st.sampled_from(_WORDS.split()), st.lists(_ARGUMENTS | st.text(), max_size=2))))
def test_any_command_gets_one_framed_reply(commands):
    session = Session(open_player("random", seed=0), Limits(size=3))
    for number, (name, arguments) in enumerate(commands):
        reply = session.answer(" ".join([str(number), name, *arguments]))
        assert re.fullmatch(rf"[=?]{number} [^\n]*(\n[^\n]+)*\n\n", reply)


@given(st.binary())
def test_any_bytes_get_only_framed_replies(data):
    assert all(re.fullmatch(r"\?[0-9]* [^\n]*\n\n", reply) for reply in conversation(data))


def test_a_game_through_the_server():
    script = {
        "7 protocol_version # a comment\r": "=7 2",
        "known_command undo": "= true",
        "fly": "? unknown command",
        "boardsize 26": "? unacceptable size",
        "boardsize\t2": "= ",
        "undo": "? cannot undo",
        "play black a1": "= ",
        "play B B2": "= ",
        "play w a1": "? illegal move",
        "play w": "? syntax error",
        "genmove white": "= pass",
        "1 undo": "=1 ",
        "2 undo": "=2 ",
        "showboard": "= \n   A B\n 2 . .\n 1 X .",
        "komi x": "? syntax error",
        "komi 0.5": "= ",
        "final_score": "= B+3.5",
        "quit": "= ",
    }
    replies = conversation("\n\n".join([*script, "name"]).encode())
    assert replies == [f"{reply}\n\n" for reply in script.values()]


def test_fixed_handicaps_are_gnu_gos(gnugo):
    session = Session(open_player("random"), Limits())
    with closing(Client(partial(PipeLink, [gnugo, "--mode=gtp"]), 60)) as engine:
        for size, most in ((7, 4), (8, 4), (9, 9), (13, 9), (19, 9)):
            for count in range(2, most + 1):
                for ask in (engine.ask, session.answer):
                    ask(f"boardsize {size}")
                    ask("clear_board")
                own, theirs = (ask(f"fixed_handicap {count}").split() for ask in (session.answer, engine.ask))
                assert set(own) == {"=", *theirs}


def test_a_served_player_is_asked_again_and_its_failure_is_passed_on(scripted):
    with closing(open_player(f"tcp:127.0.0.1:{scripted('C3', 'E5', 'x', 'x', 'x').port}")) as player:
        replies = conversation(b"set_free_handicap C3 G7\ngenmove w\ngenmove b\n", player)
    assert replies[1:] == ["= E5\n\n", "? B: sticky_offer (unparsable)\n\n"]


def test_long_lines_and_web_requests_end_the_conversation():
    assert conversation(b"x" * (MAX_COMMAND_BYTES + 1) + b"\nname\n") == ["? line too long\n\n"]
    assert conversation(b"POST / HTTP/1.1\r\n\r\ngenmove b\n") == []


def test_connections_have_their_own_boards_up_to_a_limit(serving):
    server = serving(Server("127.0.0.1", 0, partial(open_player, "random"), Limits()))
    with ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS):
            link = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            link.sendall(b"play b E5\n")
            assert link.recv(100) == b"= \n\n"
        link = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert link.recv(100) == b"? too many connections\n\n"


def test_serve_listens_on_loopback_and_is_played(go, go_process):
    server = go_process("serve random --port 0")
    host, port = server.stdout.readline().split()[-1].split(":")
    assert host == "127.0.0.1"
    report = go("harden --foreground --size 5 --max-games 2 --sleep-s 0 --json --port", port).json
    assert (report["games"], report["error_counts"]) == (2, {})
    assert "Cannot listen" in go("serve random --port", port, code=2).err
    server.send_signal(signal.SIGTERM)
    assert server.wait() == (1 if sys.platform == "win32" else 130)  # Windows can only kill it


def test_serve_on_stdio_prints_only_replies(go_process):
    server = go_process("serve random --stdio --size 2 --komi 1")
    assert server.communicate("1 final_score\n")[0] == "=1 W+1\n\n"
    assert server.returncode == 0
