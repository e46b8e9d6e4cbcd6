import logging
import os
import sys
import threading
import time
from pathlib import Path
from typing import Annotated

import typer

from anna.console.figures import short_path
from anna.console.findings import report_findings
from anna.console.flags import Flag
from anna.console.options import command
from anna.console.terminal import Terminal, plain_table
from anna.core.config import Request
from anna.core.errors import unknown_name
from anna.core.registry import Registry
from anna.core.system.shell import shell_line
from anna.scaffold import NewPlugin
from anna.testing import STEPS

log = logging.getLogger(__name__)

plugins = typer.Typer(add_completion=False, rich_markup_mode="markdown")


@plugins.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List the plugins, and the scenes, algorithms and profiles that they bring."""
    if context.invoked_subcommand is None:
        _list(context, as_json)
    elif as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


@command()
def _list(terminal: Terminal) -> None:
    registry = terminal.registry
    table = plain_table("", "", "")
    for catalog in registry.catalogs:
        claims = [claim for claims in catalog.claims.values() for claim in claims if claim.plugin != "anna"]
        terminal.report[f"{catalog.kind}s"] = [
            {"name": claim.spec.name, "plugin": claim.plugin, "summary": claim.spec.summary}
            for claim in claims
        ]
        if claims:
            table.add_row(f"{catalog.kind.capitalize()}s", style="bold")
        for claim in claims:
            suffix = ":NAME" if catalog is registry.schemes else ""
            table.add_row(f"  {claim.spec.name}{suffix}", claim.plugin, claim.spec.summary)

    terminal.report["plugins"] = [
        {"name": name, "origin": origin} for name, origin in registry.origins.items()
    ]
    terminal.report["failures"] = [
        {"name": name, "reason": reason} for name, reason in registry.failures.items()
    ]
    terminal.report["disabled"] = [{"name": name, "by": switch} for name, switch in registry.disabled.items()]
    table.add_row("Plugins", style="bold")
    for name, origin in registry.origins.items():
        table.add_row(f"  {name}", "loaded", origin)
    for name, reason in registry.failures.items():
        table.add_row(f"  {name}", "failed", reason, style="red")
    for name, switch in registry.disabled.items():
        table.add_row(f"  {name}", "off", f"by {switch}", style="dim")
    terminal.show(table)
    _warn_of_mistakes(registry)
    if registry.conflicts:
        raise registry.conflicts[0]


def _warn_of_mistakes(registry: Registry) -> None:
    if registry.unread:
        log.warning("%s The plugins that it names are not loaded.", registry.unread.cause)
    for name in sorted(registry.switches.keys() - registry.disabled.keys()):
        hint = unknown_name("plugin", name, [*registry.origins, *registry.failures]).mend
        log.warning("There is no plugin '%s' for %s to switch off. %s", name, registry.switches[name], hint)


@plugins.command()
@command()
def new(
    terminal: Terminal,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The plugin's name, such as my-game.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The package's folder. Unset: anna-NAME, here.")
    ] = None,
) -> None:
    """Write a plugin package to start from: a scene, an algorithm, a profile, a command and their tests."""
    plugin = NewPlugin.called(name)
    plugin.check_is_free(terminal.registry)
    folder = out or Path(plugin.distribution)
    plugin.write(folder)
    terminal.report = {"name": plugin.name, "package": plugin.package, "path": str(folder.absolute())}
    shown = short_path(folder)
    place = shown if Path(shown).is_absolute() else f".{os.sep}{shown}"  # pip looks a bare name up online
    terminal.say("Wrote ", (shown, "bold"), ". Next:")
    terminal.say("  ", shell_line([sys.executable, "-m", "pip", "install", "--editable", place]))
    terminal.say(f"  anna plugins check {plugin.name}")
    terminal.say(f"  anna train --scene {plugin.name}")


@plugins.command()
@command(
    Flag("scene", "Settings", "SCENE", help="The scene that algorithms train on.", default="one that fits"),
    Flag("seed", "Settings"),
    Flag("cpu_threads", "Settings"),
)
def check(
    terminal: Terminal,
    request: Request,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A plugin, a scene or an algorithm.")],
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Steps to play, and to train for.")] = STEPS,
) -> None:
    """Check that a plugin's scenes and algorithms keep anna's contracts."""
    from anna.testing.plugins import examine

    earlier = set(threading.enumerate())
    findings = list(examine(request, name, steps))
    if stuck := [each for each in threading.enumerate() if each not in earlier and not each.daemon]:
        code = int(any(finding.status == "problem" for finding in findings))
        threading.Thread(target=_force_exit, args=(stuck, code), daemon=True).start()
    report_findings(terminal, findings, name=name)


def _force_exit(threads: list[threading.Thread], code: int) -> None:
    """End the process if a plugin left a thread running, since Python would wait for that thread forever."""
    threading.main_thread().join()
    time.sleep(1)
    if any(thread.is_alive() for thread in threads):
        sys.stdout.flush()
        os._exit(code)
