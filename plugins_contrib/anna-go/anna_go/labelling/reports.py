"""What is made from the labels: pairs to fine-tune a language model on, and the worst blunders."""

import heapq
import json
from dataclasses import dataclass, field
from pathlib import Path

import anna
from anna_go.labelling.labels import LABELS_FILE, Label, read_labels
from anna_go.players.prompt import diagram, question
from anna_go.text import code_span

PAIRS_FILE, BLUNDERS_FILE = "pairs.jsonl", "BLUNDERS.md"


@dataclass
class Summary:
    labels: int = 0
    moves: int = 0
    agreed: int = 0
    points_lost: float = 0.0
    blunders: list[Label] = field(default_factory=list)  # the worst first

    def add(self, label: Label, most_blunders: int) -> None:
        self.labels += 1
        if label.points_lost is None:
            return
        self.moves += 1
        self.agreed += label.played == label.best
        self.points_lost += label.points_lost
        if label.played != label.best and label.points_lost > 0:
            candidates = [*self.blunders, label]
            self.blunders = heapq.nlargest(most_blunders, candidates, lambda each: each.points_lost or 0)


def write_reports(folder: Path, most_blunders: int) -> Summary:
    summary = Summary()
    with anna.atomic_write(folder / PAIRS_FILE) as file:
        for label in read_labels(folder / LABELS_FILE):
            summary.add(label, most_blunders)
            said = {"user": question(label.board(), label.komi), "assistant": label.best}
            pair = {"messages": [{"role": role, "content": text} for role, text in said.items()]}
            file.write(json.dumps(pair).encode() + b"\n")
    with anna.atomic_write(folder / BLUNDERS_FILE) as file:
        head = f"# The worst blunders of {summary.moves:,} moves\n\nBy KataGo's estimate. X is Black.\n"
        file.write("\n".join([head, *map(_section, summary.blunders)]).encode())
    return summary


def _section(label: Label) -> str:
    played, place = code_span(label.played or ""), code_span(label.source)
    return (
        f"## {label.points_lost:.1f} points: {label.side} played {played}, not `{label.best}`\n\n"
        f"Move {label.turn + 1} of game {label.game_id} in {place}. Before it, the mover's lead was "
        f"{label.score_lead:+.1f} and its win rate {label.win_rate:.0%}.\n\n"
        f"```\n{diagram(label.board())}\n```\n"
    )
