"""Lets a plugin's own tests run the checks of `anna plugins check`."""

from collections.abc import Iterable
from typing import Any

from anna.core.registry import Registry
from anna.core.specs import Finding
from anna.training.api import make_request

__all__ = ["ContractError", "check"]

STEPS = 256


class ContractError(AssertionError):
    """A plugin failed a check. `findings` holds the result of every check, passed or failed."""

    def __init__(self, name: str, findings: list[Finding]) -> None:
        problems = (
            f"{each.subject}: {each.detail} {each.mend}" for each in findings if each.status == "problem"
        )
        super().__init__("\n  ".join([f"{name} breaks anna's contracts:", *map(str.strip, problems)]))
        self.findings = findings


def check(name: str, *, steps: int = STEPS, plugins: Iterable[object] = (), **settings: Any) -> list[Finding]:
    """Check a plugin, a scene or an algorithm, and raise `ContractError` if there is any problem.

    `plugins` are extra plugins that are not installed: modules, objects or paths of files.
    Further keywords are settings, named as for `--set`; `scene` is what algorithms train on.
    """
    __tracebackhide__ = True  # pytest then shows the test's own line
    request = make_request(Registry(plugins), settings)
    from anna.testing.plugins import examine

    findings = list(examine(request, name, steps))
    if any(finding.status == "problem" for finding in findings):
        raise ContractError(name, findings)
    return findings
