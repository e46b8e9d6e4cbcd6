"""Parses Odisea's state messages ("frames"), binary or JSON, and works out why an episode ended."""

import json
import math
import re
import struct
from enum import Enum, auto
from typing import NamedTuple

from anna.godot.bridge.wire import ProtocolError

NARROW = struct.Struct(">13fB")  # 12 observed values, the reward, and whether the episode is done
WIDE = struct.Struct(">14fB")

_NOT_FINITE = re.compile(rb"(?<=[\[,:])\s*-?(?:nan|inf)\b(?:\(ind\))?")  # NaN and infinity as C prints them
_WORST_TIMEOUT = -45  # a timeout's final reward is above this, and every failure's is below


class Ending(Enum):
    SUCCESS = auto()
    FAILURE = auto()
    TIMEOUT = auto()
    NO_PLAYER = auto()


_ENDINGS = {"success": Ending.SUCCESS, "timeout": Ending.TIMEOUT, "invalid_player": Ending.NO_PLAYER}


class Frame(NamedTuple):
    obs: tuple[float, ...]
    reward: float
    done: bool
    reason: str | None = None  # sent only in JSON, and not by the oldest versions of the game

    @property
    def is_finite(self) -> bool:
        return math.isfinite(sum(self.obs, self.reward))

    @property
    def ending(self) -> Ending:
        if self.reason:
            return _ENDINGS.get(self.reason, Ending.FAILURE)
        if self.reward > 0:
            return Ending.SUCCESS
        if self.reward == 0 and not any(self.obs):
            return Ending.NO_PLAYER
        return Ending.TIMEOUT if _WORST_TIMEOUT < self.reward < 0 else Ending.FAILURE


def unpack(layout: struct.Struct, data: bytes) -> Frame:
    values = layout.unpack(data)
    if values[-1] > 1:
        raise ProtocolError(f"{data.hex()} is not a frame")
    return Frame(values[:-2], values[-2], values[-1] == 1)


def parse_line(line: bytes) -> Frame:
    try:
        match json.loads(_NOT_FINITE.sub(b"NaN", line)):
            case {"obs": list(obs), "reward": reward, "done": bool(done), **rest} if len(obs) in (12, 13):
                reason = rest.get("done_reason")
                return Frame(tuple(map(float, obs)), float(reward), done, str(reason) if reason else None)
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise ProtocolError(f"{line[:80].decode(errors='replace')!r} is not a frame of 12 or 13 values")
