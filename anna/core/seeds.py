"""Separate seed ranges for training and evaluation, so that scores never come from training episodes."""

import hashlib
from enum import IntEnum

_RANGE = 2**29  # four ranges fit the signed 32-bit seeds that some engines take


class Stream(IntEnum):
    TRAIN = 0
    FINE_TUNE = 1
    SELECT = 2  # episodes played to make a choice, such as the best constant action
    EVALUATE = 3


def stream_seed(seed: int, stream: Stream, part: int = 0) -> int:
    """The first of many consecutive seeds in the range of `stream`. Each `part` (say, a stage) differs."""
    digest = hashlib.sha256(f"{seed}/{part}".encode()).digest()
    return stream * _RANGE + 1 + int.from_bytes(digest[:8], "little") % (_RANGE // 2)
