"""A soak's folder: its two logs, and the reports that count them."""

from collections import Counter
from pathlib import Path
from typing import Any

import anna
from anna.toolkit import discard
from anna_go import json_lines
from anna_go.game_log import ERRORS_FILE, GAMES_FILE, Game, game_in, is_error, now, read_records
from anna_go.text import code_span

STATUS_FILE, ISSUES_FILE = "STATUS.md", "CORE_ISSUES.md"
_LISTED = 50


class Logbook:
    """A soak's logs and reports, all rebuilt from games.jsonl. Hold the folder's `claim` while using it."""

    def __init__(self, folder: Path, endpoint: str) -> None:
        self._folder = folder
        self._endpoint = endpoint
        for name in (GAMES_FILE, ERRORS_FILE):
            (folder / name).touch()
        for name in (STATUS_FILE, ISSUES_FILE):
            for draft in folder.glob(f".{name}.*.tmp"):  # left by a kill
                discard(draft)
        self._recount()
        self.resumed_from = self.games
        self._report("running")

    @property
    def games(self) -> int:
        return self.end_counts.total()

    def add(self, game: Game) -> None:
        self._is_settled = False
        record = game.record()
        json_lines.append(self._folder / GAMES_FILE, record)
        if game.is_error:
            json_lines.append(self._folder / ERRORS_FILE, game.error_record())
        self._count(record)
        self._is_settled = True
        self._report("running")

    def close(self) -> None:
        if not self._is_settled:  # a signal came between writing a game and counting it
            self._recount()
        self._report("stopped")

    def summary(self) -> dict[str, Any]:
        return {
            "games": self.games,
            "resumed_from": self.resumed_from,
            "endpoint": self._endpoint,
            "end_counts": dict(self.end_counts.most_common()),
            "error_counts": dict(self.error_counts.most_common()),
            "last_end": self._last_end,
            "last_error": self._last_error,
        }

    def _recount(self) -> None:
        self.end_counts: Counter[str] = Counter()
        self.error_counts: Counter[str] = Counter()
        self.last_id, self._last_end, self._last_error = 0, "", ""
        errors = self._folder / ERRORS_FILE
        noted = {record["game_id"] for _, record in read_records(errors) if record}
        for _, record in read_records(self._folder / GAMES_FILE):
            if record is None:
                continue
            self._count(record)
            is_missing = (
                is_error(record["end_reason"], record.get("error")) and record["game_id"] not in noted
            )
            if is_missing and (game := game_in(record)):  # a kill came between the two logs
                json_lines.append(errors, game.error_record())
        self._is_settled = True

    def _count(self, record: dict[str, Any]) -> None:
        self.last_id = max(self.last_id, record["game_id"])
        self._last_end = record["end_reason"]
        self.end_counts[self._last_end] += 1
        if record.get("error"):
            self._last_error = str(record["error"])
            self.error_counts[self._last_error] += 1

    def _report(self, state: str) -> None:
        status = [
            f"- state: {state}",
            f"- games: {self.games}",
            f"- resumed_from: {self.resumed_from}",
            f"- endpoint: {code_span(self._endpoint)}",
            *_nested("end_counts", self.end_counts),
            *_nested("error_counts", self.error_counts),
            f"- last_end: {code_span(self._last_end) if self._last_end else 'none'}",
            f"- last_error: {code_span(self._last_error) if self._last_error else 'none'}",
        ]
        self._write(STATUS_FILE, "Soak status", status)
        issues = [
            "## Games by end reason\n",
            *(_ranked(self.end_counts) or ["None."]),
            "\n## Errors\n",
            *(_ranked(self.error_counts) or ["None."]),
            f"\nEvery game is in `{GAMES_FILE}`, and the error games are also in `{ERRORS_FILE}`.",
        ]
        self._write(ISSUES_FILE, "Core issues", issues)

    def _write(self, name: str, title: str, lines: list[str]) -> None:
        with anna.atomic_write(self._folder / name) as file:
            file.write("\n".join([f"# {title}\n", f"Updated {now()}\n", *lines, ""]).encode())


def mark_stopped(folder: Path) -> None:
    """Correct the status of a soak that was killed. Hold the folder's `claim`."""
    status = (folder / STATUS_FILE).read_bytes()
    with anna.atomic_write(folder / STATUS_FILE) as file:
        file.write(status.replace(b"- state: running", b"- state: stopped", 1))


def _ranked(counts: Counter[str]) -> list[str]:
    listed = counts.most_common(_LISTED)
    lines = [f"- {code_span(text)}: {count}" for text, count in listed]
    others = counts.total() - sum(count for _, count in listed)
    return [*lines, f"- others: {others}"] if others else lines


def _nested(name: str, counts: Counter[str]) -> list[str]:
    return [f"- {name}:{'' if counts else ' none'}", *(f"  {line}" for line in _ranked(counts))]
