"""Feeds the parsers spoilt input: `python -m tests.fuzz [CASES] [TARGET...]`.

Each must use it, or refuse it with an error that anna expects, in bounded time and memory. Case N of a
target is always the same input.
"""

import contextlib
import logging
import random
import resource
import signal
import sys
import tempfile
import traceback
import warnings

import psutil
import torch

from anna.core.errors import AnnaError
from anna.godot.bridge.wire import ProtocolError
from tests.fuzz import files, frames, levels

CASE_SECONDS = 10  # of the processor, so that a busy machine changes nothing
SPARE_MEMORY = 2**30
# Each with the cases that it gets for one of the slowest's.
TARGETS = {
    **dict.fromkeys((frames.bridge, frames.own_agents, frames.godot_rl, frames.odisea), 20),
    **dict.fromkeys((files.tapes, files.baselines, files.recordings, files.godot_rl_demos), 20),
    **dict.fromkeys((files.overlays, files.export_records, levels.graphs), 8),
    **dict.fromkeys((frames.colliders, frames.colliders_2d, levels.bakes, levels.bakes_2d), 4),
    **dict.fromkeys((files.models, files.packed_models, files.sweeps), 4),
    **dict.fromkeys((files.foreign_models, files.state_dicts, files.traces), 2),
    **dict.fromkeys((files.checkpoints, files.run_folders), 1),
}


class TooSlow(BaseException):
    """No handler of anna's catches it."""


def _too_slow(*_):
    raise TooSlow


def _lacked_memory(error):
    """Even if it was then turned into a message."""
    if error is None:
        return False
    return isinstance(error, MemoryError) or "allocate" in str(error) or _lacked_memory(error.__cause__)


def _place_of(error):
    """The last line of anna's that it passed through, or else of the target."""
    lines = [
        f"{frame.f_globals['__name__']}:{line}" for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return [line for line in lines if line.startswith(("anna", "tests"))][-1]


def fault_of(target, case):
    signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
    try:
        torch.manual_seed(case)
        target(random.Random(f"{target.__name__} {case}"))
    except (AnnaError, ProtocolError, EOFError) as error:
        return error if _lacked_memory(error) else None
    except (Exception, TooSlow) as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def main(cases="10", *names):
    logging.disable()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    signal.signal(signal.SIGPROF, _too_slow)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + SPARE_MEMORY,) * 2)
    places = set()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for target, share in TARGETS.items():
            if names and target.__name__ not in names:
                continue
            for case in range(int(cases) * share):
                if error := fault_of(target, case):
                    if (place := _place_of(error)) not in places:
                        print(f"{target.__name__}, case {case}: {place}: {error!r:.200}")
                    places.add(place)
            print(f"{target.__name__}: {int(cases) * share:,} cases")
    return bool(places)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
