import socket
import struct
from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna.godot.bridge.wire import MAX_FRAME_BYTES, Kind, ProtocolError, Wire

FRAMES = st.builds(
    lambda kind, payload, surplus: struct.pack("<II", kind, len(payload) + surplus) + payload,
    st.integers(0, 3),
    st.binary(max_size=16) | st.sampled_from([b"{}", b"[]", b"[" * 3000]),
    st.sampled_from([0, 0, 1, MAX_FRAME_BYTES]),
)


@contextmanager
def receiving(send):
    """The far end of a connection on which `send` has written, and which it has then closed."""
    near, far = socket.socketpair()
    with near:
        send(near)
    with closing(Wire(far)) as wire:
        yield wire


@given(st.dictionaries(st.text(), st.text() | st.integers()), st.lists(st.floats(width=32, allow_nan=False)))
def test_frames_arrive_as_they_were_sent(message, numbers):
    def send(connection):
        with closing(Wire(connection)) as wire:
            wire.send_message(message)
            wire.send_numbers(Kind.NUMBERS, np.array(numbers))

    with receiving(send) as wire:
        assert wire.receive_message() == message
        assert wire.receive_numbers(len(numbers)).tolist() == numbers


@given(FRAMES | st.binary(max_size=32))
def test_any_bytes_give_the_frame_that_was_due_or_an_expected_error(data):
    with receiving(lambda near: near.sendall(data)) as wire, suppress(ProtocolError, EOFError):
        assert isinstance(wire.receive_message(), dict)
    with receiving(lambda near: near.sendall(data)) as wire, suppress(ProtocolError, EOFError):
        assert wire.receive_numbers(2).shape == (2,)


def test_an_oversized_frame_is_refused_before_it_is_read():
    header = struct.pack("<II", Kind.MESSAGE, MAX_FRAME_BYTES + 1)
    with receiving(lambda near: near.sendall(header)) as wire, pytest.raises(ProtocolError, match="limit"):
        wire.receive_message()
