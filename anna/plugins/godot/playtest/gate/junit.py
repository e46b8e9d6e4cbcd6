"""A playtest as JUnit XML, which CI services show as a list of tests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from anna import GateError, InputError, atomic_write
from anna.console.figures import short_path
from anna.plugins.godot.output_files import check_output_file
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.gate.record import MISSES
from anna.plugins.godot.playtest.gate.verdict import Gate, Verdict
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.wording import replay_command

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Case(NamedTuple):
    name: str
    state: str = ""  # "failure", "error" or "skipped"; empty if it passed
    message: str = ""
    kind: str = ""


def check_junit_path(path: Path, baseline: Path) -> None:
    check_output_file(path, "--junit")
    is_free = path.resolve() != baseline.resolve() and not path.exists()
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(400)
        is_free = not start or b"<testsuite" in start
    if not is_free:
        raise InputError(f"{path} is in the way, and is not a JUnit report.", "Choose another --junit.")


def write_junit(path: Path, verdicts: Sequence[Verdict], gate: Gate) -> None:
    root = ElementTree.Element("testsuites", name="anna playtest")
    for verdict in verdicts:
        level, names = _clean(verdict.level.key), Counter[str]()
        suite = ElementTree.SubElement(root, "testsuite", name=level, time=f"{verdict.seconds:.2f}")
        for case in list(_cases(verdict, gate)) or [_Case("playtest")]:
            names[case.name] += 1
            name = f"{case.name} ({names[case.name]})" if names[case.name] > 1 else case.name
            test = ElementTree.SubElement(suite, "testcase", classname=level, name=_clean(name), time="0")
            if case.state:
                message = _clean(case.message)
                kind = {} if case.state == "skipped" else {"type": case.kind}
                ElementTree.SubElement(test, case.state, kind, message=message).text = message
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        group.attrib |= {key: str(len(group.findall(f".//{tag}"))) for key, tag in _TOTALS.items()}
    root.set("time", f"{sum(each.seconds for each in verdicts):.2f}")
    ElementTree.indent(root)
    with atomic_write(path.resolve()) as file:
        file.write(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _cases(verdict: Verdict, gate: Gate) -> Iterator[_Case]:
    result, error = verdict.result, verdict.error
    if error and (not result or result.was_interrupted):
        state = "failure" if isinstance(error, GateError) else "error"
        yield _Case("playtest", state, str(error), type(error).__name__)
    if not result:
        return
    left = [each for each in result.findings if each.is_fault or each.kind in MISSES]
    by_pilot = {goal["name"]: bool(goal["success_rate"]) for goal in result.goals}
    by_player = {each.name: each.reached for each in result.objectives}
    for name, is_reached in (by_player if result.by_player else by_pilot).items():
        # An objective and the finding that it was missed are one test, which keeps its name when it breaks.
        own = next((f for f in left if f.name == name and f.kind in (*MISSES, "no_longer_reached")), None)
        if own:
            left.remove(own)
            yield _judged(f"reach {name}", own, result, gate)
        else:
            yield _Case(f"reach {name}") if is_reached else _Case(f"reach {name}", "skipped", "Not reached.")
    for finding in left:
        where = finding.name or f"at {result.view.place(finding.position)}"
        yield _judged(f"{finding.label} {where}", finding, result, gate)
    if gate.min_success is not None and not result.was_interrupted:
        short = replace(gate, strict=False).failure(replace(result, has_baseline=False))
        yield _Case("success rate", "failure", short.cause, "min_success") if short else _Case("success rate")


def _judged(name: str, finding: LevelFinding, result: PlaytestResult, gate: Gate) -> _Case:
    is_accepted = finding.accepted or (gate.accept and not result.was_interrupted)
    label = f"accepted: {finding.label}" if is_accepted else finding.label
    replay = finding.tape_file and replay_command(finding.tape_file)
    lines = (
        f"{label} at {result.view.place(finding.position)}",
        "; ".join(filter(None, (finding.name, finding.detail))),
        f"Replay: {replay}" if replay else f"Report: {short_path(result.report)}",
    )
    fails = gate.counts(finding, result) and not result.was_interrupted
    return _Case(name, "failure" if fails else "skipped", "\n".join(filter(None, lines)), finding.kind)


def _clean(text: str) -> str:
    """XML cannot hold most control characters, even escaped."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)
