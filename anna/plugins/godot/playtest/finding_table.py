"""Findings as a table for the terminal."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from rich.table import Table
from rich.text import Text

from anna.console.terminal import plain_table
from anna.nav.levels.view import View
from anna.plugins.godot.playtest.findings import LevelFinding

_MOST_OF_A_KIND = 8


def finding_table(
    numbered: Iterable[tuple[int, LevelFinding]],
    view: View,
    columns: Mapping[str, Callable[[LevelFinding], str]],
    notes: Callable[[LevelFinding], Iterable[str]],
) -> Table:
    """A row has a finding's number, kind and place, then `columns`, and last its detail and `notes`."""
    table = plain_table("#", "what", "x, y" if view.is_2d else "x, y, z", *columns, "")
    for column in table.columns[:-1]:
        column.no_wrap = True
    seen: Counter[str] = Counter()
    for number, finding in numbered:
        seen[finding.label] += 1
        if seen[finding.label] <= _MOST_OF_A_KIND:
            cells = (cell(finding) for cell in columns.values())
            words = Text("; ".join(filter(None, (finding.name, finding.detail, *notes(finding)))))
            table.add_row(str(number), finding.label, view.place(finding.position)[1:-1], *cells, words)
    for label, count in seen.items():
        if count > _MOST_OF_A_KIND:
            table.add_row("", label, f"{count - _MOST_OF_A_KIND} more", *[""] * len(columns), "in the report")
    return table
