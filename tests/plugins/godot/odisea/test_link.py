import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from anna.godot.bridge.wire import ProtocolError
from anna.plugins.godot.odisea.frames import NARROW, WIDE, Ending, Frame, parse_line, unpack
from anna.plugins.godot.odisea.link import MAX_LINE_BYTES, Link


class Trickle:
    """A socket that hands out a stream in pieces of given sizes, and then stays silent."""

    def __init__(self, stream, sizes=()):
        self.stream, self.sizes, self.sent = stream, list(sizes), b""

    def recv(self, limit):
        if not self.stream:
            raise TimeoutError
        size = min(self.sizes.pop() if self.sizes else limit, limit)
        piece, self.stream = self.stream[:size], self.stream[size:]
        return piece

    def sendall(self, data):
        self.sent += data

    def gettimeout(self):
        return 1

    def settimeout(self, seconds):
        pass


def encode(frame, encoding):
    if encoding == "json":
        return json.dumps({"obs": frame.obs, "reward": frame.reward, "done": frame.done}).encode() + b"\n"
    return encoding.pack(*frame.obs, frame.reward, frame.done)


def frames(width):
    rays = [st.floats(0, 1, width=32)] * 8
    others = [st.floats(-1, 1, width=32)] * (width - 8)
    rewards = st.integers(-104_000, 104_000).map(lambda thousandths: thousandths / 1024)
    return st.builds(Frame, st.tuples(*rays, *others), rewards, st.booleans(), st.none())


@pytest.mark.parametrize(("encoding", "width"), [("json", 12), ("json", 13), (NARROW, 12), (WIDE, 13)])
@given(data=st.data(), sizes=st.lists(st.integers(1, 60)))
def test_any_greeting_in_any_pieces_tells_the_encoding_and_is_consumed(encoding, width, data, sizes):
    greeting, first, second = (data.draw(frames(width)) for _ in range(3))
    first = first._replace(reward=0.0, done=False)
    connection = Trickle(encode(greeting, encoding) + encode(first, encoding), sizes)
    link = Link(connection)
    assert link.greet() == first
    link.send(2)
    connection.stream += encode(second, encoding)
    assert link.receive() == second
    assert connection.sent == (
        b'{"command": "RESET"}\n{"action": 2}\n' if encoding == "json" else b"\xff\x02"
    )


@given(st.binary(max_size=300))
@example(b"{" + b"[" * 3000 + b"\n")
@example(b'{"obs":[1,1,1,1,1,1,1,1,1,1,1,null],"reward":0,"done":false}\n')
@example(b'{"obs":[1,1,1,1,1,1,1,1,1,1,1,1],"reward":1' + b"0" * 400 + b',"done":false}\n')
def test_noise_gives_a_frame_or_a_known_error(noise):
    try:
        frame = Link(Trickle(noise)).greet()
    except (ProtocolError, TimeoutError):
        return
    assert len(frame.obs) in (12, 13)


def test_a_binary_frame_is_big_endian():
    rays = "3f800000 3f800000 3f000000 3f800000 3f800000 3f800000 3e800000 3f800000"
    frame = unpack(WIDE, bytes.fromhex(f"{rays} 3e800000 bf000000 00000000 be800000 00000000 3fc00000 00"))
    assert frame == Frame((1, 1, 0.5, 1, 1, 1, 0.25, 1, 0.25, -0.5, 0, -0.25, 0), 1.5, False)


def test_numbers_are_read_as_godot_prints_them():
    line = b'{"obs":[1,1,1,1,1,1,1,1,0.29,-0.75,-0,%b],"reward":0,"done":true,"done_reason":"killzone"}'
    assert parse_line(line % b"0") == Frame((*[1] * 8, 0.29, -0.75, 0, 0), 0, True, "killzone")
    for word in (b"nan", b"-nan", b"inf", b"-inf", b"-nan(ind)"):
        assert not parse_line(line % word).is_finite


def test_an_endless_line_is_refused():
    with pytest.raises(ProtocolError, match="longer than"):
        Link(Trickle(b"{" + b" " * 10 * MAX_LINE_BYTES)).greet()


@pytest.mark.parametrize(
    ("reason", "reward", "ending"),
    [
        ("success", 96.8, Ending.SUCCESS),
        ("timeout", -20.8, Ending.TIMEOUT),
        ("timeout", -37.5, Ending.TIMEOUT),
        ("bypass_interactable", -56.8, Ending.FAILURE),
        ("wall_stuck", -103.2, Ending.FAILURE),
        ("collision_front", -100, Ending.FAILURE),
        ("invalid_player", 0, Ending.NO_PLAYER),
    ],
)
def test_an_ending_is_told_by_its_reason_or_else_by_its_reward(reason, reward, ending):
    obs = (float(reason != "invalid_player"),) * 12
    assert Frame(obs, -50, True, reason).ending is ending
    assert Frame(obs, reward, True).ending is ending
