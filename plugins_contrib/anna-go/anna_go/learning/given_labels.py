"""The user's own labels, as examples."""

import logging
from pathlib import Path

import anna
from anna_go import json_lines
from anna_go.labelling.labels import LABELS_FILE, read_labels
from anna_go.learning.examples import Examples
from anna_go.learning.planes import observe
from anna_go.learning.settings import MOST_KOMI

log = logging.getLogger("anna.go")


def add_labels(examples: Examples, path: Path, size: int) -> int:
    """Add the labels in a file that fit this board size to `examples`, and return how many were added."""
    file = json_lines.file_in(path, LABELS_FILE, "anna go label")
    taken = left_out = 0
    for label in read_labels(file):
        if label.size == size and abs(label.komi) <= MOST_KOMI:
            examples.add(observe([label.board()], label.komi), [label.analysis()])
            taken += 1
        else:
            left_out += 1
    fitting = f"{size}x{size}, with a komi of up to {MOST_KOMI}"
    if not taken:
        raise anna.InputError(f"{file} has no labels for {fitting}.", "Choose their board with --set size=N.")
    if left_out:
        log.warning("Left out %d labels of %s that are not for %s.", left_out, file, fitting)
    return taken
