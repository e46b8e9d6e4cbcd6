"""The chat player, against a scripted endpoint."""

import base64
import io
import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from anna_go.board import Board
from anna_go.players import CommError, endpoint, open_player
from anna_go.players.picture import centre
from anna_go.players.prompt import move_in
from anna_go.referee import ask

KEY = "sk-a-made-up-key"


@pytest.fixture
def chat(serving, monkeypatch):
    """A reply is a model's text, raw bytes, or a status with a body and headers."""
    monkeypatch.setenv("CHAT_API_KEY", KEY)

    def start(*replies):
        remaining = iter(replies)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
                server.heard.append({"path": self.path, "key": self.headers["Authorization"], **body})
                reply = next(remaining)
                if isinstance(reply, str):
                    reply = (200, {"choices": [{"message": {"content": reply}}]}, {})
                if isinstance(reply, tuple):
                    headers = "".join(f"{name}: {value}\r\n" for name, value in reply[2].items())
                    reply = f"HTTP/1.0 {reply[0]} X\r\n{headers}\r\n{json.dumps(reply[1])}".encode()
                with suppress(OSError):
                    self.wfile.write(reply)

            do_GET = do_POST  # noqa: N815

        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        return serving(server)

    return start


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        (" e5.\n", "e5"),
        ("Pass", "Pass"),
        ("I resign.", "resign"),
        ("I’ll play D4, since E5 is taken.", "D4"),  # noqa: RUF001
        ("White is at C3, so **G7** balances C3.", "G7"),
        ("Candidates:\n- C3\n- G7\nMy final answer is: C3, not G7", "C3"),
        ("D4\n\nIt faces White's stone at F6.", "D4"),
        ("<think>I play A1? No.</think>Perhaps B2", "B2"),
        ('```json\n{"move": "F3", "avoid": "A1"}\n```', "F3"),
        ("Nothing is left after E5, so I will pass.", "pass"),
        ("I won't resign or pass on this 9x9 board: C4", "C4"),
        ("An empty point from A1 to J9", "An empty point from A1 to J9"),
        ("Q16. This responds to White's last move: D4.", "Q16"),
        ("Pass. There is nothing left near D4.", "Pass"),
        ("I play D4. White's best move is C3, so I'm fine.", "D4"),
        ("I'll pass on D4 and play Q16.", "Q16"),
        ("I will not resign", "I will not resign"),
        ("<think>Perhaps E5, or", "<think>Perhaps E5, or"),
    ],
)
def test_the_move_in_a_chatty_reply(reply, move):
    assert move_in(reply) == move


@given(st.text())
def test_a_last_line_that_names_a_move_wins_over_any_chatter(chatter):
    assert move_in(f"{chatter}\nMy move: Q16") == "Q16"


def test_the_position_and_each_rejection_are_sent(chat):
    server, board = chat("I play B3!", "Hello", "Then A1."), Board(3)
    board.play(1)
    ply = ask(open_player(f"chat:{server.url}/,model=small,max_tokens=8"), board, 7.5, 8)
    assert (ply.move, [offer.reject for offer in ply.offers]) == (6, ["occupied", "unparsable", None])
    *_, last = server.heard
    question, *rest = (message["content"] for message in last.pop("messages"))
    assert last == {"path": "/v1/chat/completions", "key": f"Bearer {KEY}", "model": "small", "max_tokens": 8}
    assert "as White" in question
    assert "   A B C\n 3 . X .\n 2 . . .\n 1 . . .\n" in question
    assert [text.split(".")[0] for text in rest] == [
        *("B3", "That point already has a stone"),
        *("Hello", "That is not a move"),
    ]


def test_the_board_as_a_picture(chat):
    server = chat("E5")
    open_player(f"chat:{server.url},board=picture").offer(Board(9, [1], [79]), 7.5)
    picture, text = server.heard[0]["messages"][0]["content"]
    image = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].split(",")[1])))
    assert [image.getpixel([at + 6 for at in centre(point, 9)]) for point in (1, 79)] == [
        (0,) * 3,
        (255,) * 3,
    ]
    assert ". ." not in text["text"]


def test_the_key_is_in_no_output_and_follows_no_redirect(go, chat, monkeypatch):
    monkeypatch.setattr("anna_go.soak.games._FIRST_BACKOFF_SECONDS", 0)
    elsewhere = chat("E5")
    server = chat(
        *(f"{'x' * 290} {KEY}", f"\ud800 {KEY}", (401, {"error": {"message": KEY[:9]}}, {})),
        (400, {"error": {"message": f"bad {KEY}"}}, {}),
        f"{KEY}\r\n".encode(),
        *((status, {}, {"Location": elsewhere.url}) for status in (302, 307)),
    )
    said = go(
        "harden --foreground --max-games 5 --sleep-s 0 --out-dir . --white random --black",
        f"chat:{server.url}",
    )
    go("export .")
    written = "".join(path.read_text() for path in Path().rglob("*") if path.is_file())
    assert "HTTP 400: bad [key]" in written
    assert KEY[:6] not in written + said.out + said.err
    assert (len(server.heard), elsewhere.heard) == (7, [])


@pytest.mark.parametrize(
    "rest",
    [
        *(f"http://me:{KEY}@localhost/v1", f"http://localhost/v1?key={KEY}", KEY, "file:///v1"),
        *(f"http://localhost,{each}" for each in (KEY, f"key={KEY}", f"key_env={KEY}", f"board={KEY}")),
        "http://localhost,key_env=TWO_LINES",
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(go, rest, monkeypatch):
    monkeypatch.setenv("TWO_LINES", f"{KEY}\n{KEY}")
    Path("games.jsonl").touch()
    said = go("replay . --json --player", f"chat:{rest}", code=2)
    assert KEY not in said.out + said.err


@pytest.mark.parametrize(
    ("reply", "error"),
    [("x" * 2**21, "longer than"), ((200, [], {}), "not a chat completion"), (b"", "closed connection")],
    ids=range(3),
)
def test_a_broken_reply_is_a_comm_error(chat, reply, error):
    with pytest.raises(CommError, match=error):
        open_player(f"chat:{chat(reply).url}").offer(Board(9), 7.5)


def test_a_placeholder_key_spoils_no_move(chat, monkeypatch):
    monkeypatch.setenv("CHAT_API_KEY", "1")
    assert open_player(f"chat:{chat('Q16').url}").offer(Board(19), 7.5) == "Q16"


def test_a_busy_endpoint_is_asked_again(chat, monkeypatch):
    monkeypatch.setattr(endpoint, "_BUSY_WAITS", (0, 0))
    player = open_player(f"chat:{chat(*[(429, {}, {})] * 5, 'E5').url}")
    with pytest.raises(CommError, match="HTTP 429"):
        player.offer(Board(9), 7.5)
    assert player.offer(Board(9), 7.5) == "E5"


@pytest.mark.parametrize(
    ("header", "waits"),
    [("7", [7]), ("Thu, 01 Jan 1970 00:00:09 GMT", [9]), ("soon", [1]), ("-5", [1]), ("86400", [])],
)
def test_retry_after_is_obeyed_within_the_timeout(chat, monkeypatch, header, waits):
    slept = []
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(monotonic=float, time=float, sleep=slept.append))
    player = open_player(f"chat:{chat((429, {}, {'Retry-After': header}), 'E5').url}")
    assert ask(player, Board(9), 7.5, 8).end_reason == ("" if waits else "comm_error")
    assert slept == waits


@pytest.mark.parametrize(
    ("text", "reason", "error"),
    [
        (None, "length", "raise max_tokens or max_completion_tokens"),
        ("I play Q1", "length", "token limit"),
        ("White has a stone at D4, and so", "length", "token limit"),
        ("", "content_filter", "content filter"),
        ("Q16. It faces D4 and", "length", ""),
    ],
)
def test_a_reply_that_is_cut_off_before_its_move_is_no_offer(chat, text, reason, error):
    server = chat((200, {"choices": [{"message": {"content": text}, "finish_reason": reason}]}, {}))
    ply = ask(open_player(f"chat:{server.url},max_completion_tokens=8"), Board(19), 7.5, 8)
    assert (server.heard[0]["max_completion_tokens"], "max_tokens" in server.heard[0]) == (8, False)
    assert error in ply.error
    assert (ply.end_reason, len(ply.offers)) == (("comm_error", 0) if error else ("", 1))
