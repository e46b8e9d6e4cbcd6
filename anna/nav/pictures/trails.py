"""Recording where pilots go."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anna.core.step import Step
from anna.nav.task import Rules, Task

MAX_TRAILS = 24  # more would hide the level


@dataclass
class Trail:
    task: Task
    row: int
    goal: np.ndarray
    points: list[np.ndarray]
    arrived: bool = False


class Trails:
    def __init__(self, title: str, rules: Rules) -> None:
        self._title = title
        self._rules = rules
        self._trails: list[Trail] = []
        self._open: list[Trail] = []
        self._saved = False

    def begin(self, tasks: list[Task]) -> None:
        room = 0 if self._saved else MAX_TRAILS - len(self._trails)
        rows = [(task, row) for task in tasks for row in range(task.pilots.count)][:room]
        self._open = [Trail(task, row, task.goals[row].copy(), [task.feet[row].copy()]) for task, row in rows]
        self._trails += self._open

    def extend(self, task: Task, step: Step) -> None:
        ended = step.ended
        for trail in self._open:
            if trail.task is task and task.active[trail.row]:
                trail.points.append(task.final_feet[trail.row].copy())
                trail.arrived = step.success is not None and bool(step.success[trail.row])
        self._open = [trail for trail in self._open if trail.task is not task or not ended[trail.row]]

    def save(self, path: Path) -> None:
        from anna.nav.pictures.picture import Picture, Walk  # matplotlib is slow to import

        self._saved, self._open = True, []
        walks = [Walk(np.array(t.points), t.goal, t.arrived) for t in self._trails if len(t.points) > 1]
        picture = Picture(self._title, self._rules, walks)
        if path.suffix.lower() == ".png":
            picture.save_still(path)
        else:
            picture.save_animation(path, self._rules.step_seconds)
