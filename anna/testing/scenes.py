"""Checks a plugin's scene: everything that `anna smoke` checks, how its episodes end, and how it closes."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from anna.core.config import Config, Request
from anna.core.scene import Scene
from anna.core.specs import Finding, SceneSpec
from anna.core.system.scratch import ScratchFolder
from anna.testing.endings import check_endings
from anna.testing.faults import BreachError, fault
from anna.testing.requests import narrowed
from anna.training.adapters.copies import CopiesScene
from anna.training.scenes.opening import configure, one_job, open_scene
from anna.training.scenes.smoke import smoke

_GAMES = 8
_GRACE_SECONDS = 2.0


def check_scene(request: Request, spec: SceneSpec, steps: int) -> Iterator[Finding]:
    request = narrowed(request, spec, render=False)
    threads, processes = set(threading.enumerate()), _children()
    findings: list[Finding] = []
    subject = "opens"
    try:
        with ScratchFolder("check") as folder, one_job():
            config = configure(request)
            findings += smoke(request, steps)[1]
            if all(each.status != "problem" or each.subject == "seeding" for each in findings):
                subject = "truncation"
                with _opened(config, folder, discover=True) as scene:
                    scene.start()
                    findings += check_endings(scene, config.run.max_steps)
                    subject = "closing"
                    _close_twice(scene, "after playing")
                with _opened(config, folder, discover=False) as scene:
                    _close_twice(scene, "before it has started")
    except Exception as error:  # any exception from the scene is a failed check
        findings.append(fault(subject, error))
    if left := _left_behind(threads, processes):
        hint = "End and wait for them in close(), which is also called when the scene never started."
        findings.append(Finding("closing", "problem", f"It leaves behind {left}.", hint))
    elif subject == "closing" and findings[-1].subject != subject:
        findings.append(Finding("closing", "ok", "It closes twice, and leaves no process or thread."))
    yield from findings


def _close_twice(scene: Scene, moment: str) -> None:
    # Closing a `CopiesScene` again does not reach its environments, so they are closed directly.
    environments = list(scene.envs) if isinstance(scene, CopiesScene) else []
    try:
        for each in (scene, scene, *environments):
            each.close()
    except Exception as error:
        found = fault("", error)
        raise BreachError(f"Closing it twice {moment} fails. {found.detail}", found.mend) from error


@contextmanager
def _opened(config: Config, log_dir: Path, *, discover: bool) -> Iterator[Scene]:
    """Open a scene for a check. If the check raises `BreachError`, any error from closing is suppressed."""
    with ExitStack() as stack:
        try:
            yield stack.enter_context(open_scene(config, "probe", 0, log_dir, _GAMES, discover=discover))
        except BreachError:
            with suppress(Exception):
                stack.close()
            raise


def _children() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


def _left_behind(threads: set[threading.Thread], processes: set[psutil.Process]) -> str:
    """Return the names of new threads and child processes that are still running, and kill the processes."""
    left = []
    for process in psutil.wait_procs(filter(_is_the_scenes, _children() - processes), _GRACE_SECONDS)[1]:
        with suppress(psutil.Error):
            left.append(f"the process {process.name()}")
            process.kill()
            process.wait(_GRACE_SECONDS)
    new = [thread for thread in threading.enumerate() if thread not in threads]
    for thread in new:
        with suppress(RuntimeError, AssertionError):  # a thread from native code cannot be joined
            thread.join(_GRACE_SECONDS / len(new))
            left += [f"the thread {thread.name}"] * thread.is_alive()
    return ", ".join(left[:3]) + (f" and {len(left) - 3} more" if len(left) > 3 else "") if left else ""


def _is_the_scenes(process: psutil.Process) -> bool:
    """Return whether a process is the scene's, and not a helper that multiprocessing keeps running."""
    with suppress(psutil.Error):
        line = " ".join(process.cmdline())
        return not any(f"from multiprocessing.{name}" in line for name in ("resource_tracker", "forkserver"))
    return False
