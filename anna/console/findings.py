"""Prints the results of a list of checks, for commands such as `anna doctor` and `anna smoke`."""

from collections.abc import Sequence

from rich.text import Text

from anna.console.terminal import Terminal, plain_table
from anna.core.errors import RunError
from anna.core.specs import Finding

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def report_findings(terminal: Terminal, findings: Sequence[Finding], **about: str) -> None:
    """Print the check results, and raise `RunError` if any is a problem. `about` adds keys to --json."""
    failed = [finding.subject for finding in findings if finding.status == "problem"]
    terminal.report = {**about, "ok": not failed, "findings": [vars(finding) for finding in findings]}
    table = plain_table("", "", "")
    for finding in findings:
        table.add_row(Text(finding.status, _STYLES[finding.status]), finding.subject, finding.detail)
        if finding.mend:
            table.add_row("", "", Text(finding.mend, "italic"))
    terminal.show(table)
    if failed:
        raise RunError(f"Found {len(failed)} problem{'s' * (len(failed) > 1)}: {', '.join(failed)}.")
