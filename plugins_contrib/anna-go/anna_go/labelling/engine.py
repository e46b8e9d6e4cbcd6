"""KataGo's analysis engine as a child process."""

import itertools
import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread
from typing import Any

import anna
from anna.toolkit import ONCE, ScratchFolder
from anna_go.child import Child
from anna_go.labelling.analysis import Analysis, Query
from anna_go.labelling.installation import Installation

log = logging.getLogger("anna.go")

LARGEST_BOARD = 19
_BATCH = 8  # positions that one thread evaluates together


@dataclass
class Answer:
    query: Query
    turns: dict[int, Analysis] = field(default_factory=dict)
    error: str = ""  # why the query has no analysis

    @property
    def waiting(self) -> int:
        return 0 if self.error else len(self.query.turns) - len(self.turns)


class Engine:
    """KataGo for one board size. Fitting the network's buffer to that size more than doubles speed on 9x9."""

    def __init__(self, katago: Installation, size: int, *, visits: int, threads: int) -> None:
        self._visits = visits
        self._enough_waiting = 4 * _BATCH * threads
        self._ids = map(str, itertools.count())
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._folder = ScratchFolder("katago")
        config, self._log = self._folder.path / "analysis.cfg", self._folder.path / "stderr"
        config.write_text("".join(f"{key} = {value}\n" for key, value in _config(size, threads).items()))
        command = [katago.program, "analysis", "-config", str(config), "-model", str(katago.network)]
        try:
            with self._log.open("wb") as stderr:
                self._child = Child(command, stderr)
        except OSError as error:
            self._folder.remove()
            raise anna.InputError(
                f"Cannot run {katago.program}: {error.strerror}.",
                "Name a build for this machine in KATAGO_BIN.",
            ) from error
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def close(self) -> None:
        self._child.close()
        self._reader.join()
        self._folder.remove()

    def analyse(self, queries: Iterable[Query]) -> Iterator[Answer]:
        """Yield the answers in order, sending only enough ahead to keep the engine busy."""
        asked: dict[str, Answer] = {}
        for query in queries:
            asked[name := next(self._ids)] = Answer(query)
            if query.turns:
                self._send({"id": name} | query.to_json(self._visits))
            while sum(each.waiting for each in asked.values()) >= self._enough_waiting:
                self._receive(asked)
                yield from _finished(asked)
        yield from _finished(asked)
        while asked:
            self._receive(asked)
            yield from _finished(asked)

    def _send(self, query: dict[str, Any]) -> None:
        with suppress(OSError):  # the reader meets the end too, and that is reported
            self._child.stdin.write(json.dumps(query).encode() + b"\n")
            self._child.stdin.flush()

    def _read(self) -> None:
        """Read without pause, so that the engine never blocks on a full pipe while it is written to."""
        with suppress(ValueError, OSError):
            for line in self._child.stdout:
                self._lines.put(line)
        self._lines.put(b"")

    def _receive(self, asked: dict[str, Answer]) -> None:
        if not (line := self._lines.get()):
            raise anna.RunError(
                "KataGo stopped before it had answered.",
                "Check that it can read the network, and runs on this machine.",
                output="\n".join(self._log.read_text(errors="replace").splitlines()[-5:]),
            )
        try:
            reply = json.loads(line) if line.startswith(b"{") else {}  # some drivers print a banner
            self._take(reply, asked.get(reply.get("id", "")))
        except (ValueError, LookupError, TypeError) as error:
            shown = line[:200].decode(errors="replace")
            raise anna.RunError(
                "KataGo's answer cannot be read.", "Use KataGo 1.16.", output=shown
            ) from error

    def _take(self, reply: dict[str, Any], answer: Answer | None) -> None:
        if "error" in reply and "id" not in reply:  # whichever query it was, its turns will never come
            raise anna.RunError(f"KataGo refused a query: {reply['error']}", "Use KataGo 1.16.")
        if answer is None or reply.get("isDuringSearch"):
            return
        if "error" in reply:
            answer.error = f"KataGo: {reply['error']}"
        elif "warning" in reply:
            log.warning("KataGo: %s", reply["warning"], extra=ONCE)
        elif reply.get("noResults"):
            answer.error = f"KataGo has no result for turn {reply['turnNumber']}"
        else:
            answer.turns[reply["turnNumber"]] = Analysis.of(reply, answer.query.board.size)


def _finished(asked: dict[str, Answer]) -> Iterator[Answer]:
    while asked and not asked[first := next(iter(asked))].waiting:
        yield asked.pop(first)


def _config(size: int, threads: int) -> dict[str, object]:
    return {
        "numAnalysisThreads": _BATCH * threads,
        "numSearchThreadsPerAnalysisThread": 1,
        "numEigenThreadsPerModel": threads,
        "nnMaxBatchSize": _BATCH,
        "nnCacheSizePowerOfTwo": 16,
        "nnMutexPoolSizePowerOfTwo": 12,
        "maxBoardXSizeForNNBuffer": size,
        "maxBoardYSizeForNNBuffer": size,
        "requireMaxBoardSize": "true",
        "nnRandomize": "false",  # the same position gets the same label
        "rootSymmetryPruning": "false",  # or mirrored moves would repeat each other's visits
    }
