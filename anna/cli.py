"""Assembles the command line, and turns an expected error into one message and an exit code."""

import atexit
import errno
import gc
import logging
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import anna
from anna.commands import COMMANDS
from anna.console.events import asks_for_events
from anna.console.pipes import outlive_readers
from anna.console.stopping import stop_with_stdin
from anna.console.terminal import Terminal, stderr_as_events
from anna.core.discovery.loading import load_object
from anna.core.errors import AnnaError, InputError, InterruptError, RunError
from anna.core.registry import Registry
from anna.training.runs.interrupts import stop_on_signals

log = logging.getLogger(__name__)

_FILE_SYSTEM_FAULTS = (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.EFBIG, errno.ENAMETOOLONG)


class LazyGroup(TyperGroup):
    """A command group that lists commands from their specs, and imports only the command that is run."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, listed, rest = super().resolve_command(ctx, args)
        if name is None:
            return name, listed, rest
        target = load_object(ctx.obj.registry.commands[name].factory)
        if isinstance(target, typer.Typer):
            return name, typer.main.get_group(target), rest
        if hasattr(target, "with_plugin_flags"):
            target = target.with_plugin_flags(ctx.obj.registry, name)
        single = typer.Typer(add_completion=False, rich_markup_mode="markdown")
        single.command(name)(target)
        return name, typer.main.get_command(single), rest


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"anna {anna.__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
    stops_with_stdin: Annotated[
        bool,
        typer.Option("--stop-with-stdin", help="Stop as on Ctrl-C when stdin closes or receives anything."),
    ] = False,
) -> None:
    """Train game agents: turn a Godot level, or any other scene, into a trained and verified model."""
    if stops_with_stdin:
        stop_with_stdin()
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())
    elif context.invoked_subcommand not in ("plugins", "doctor"):  # these two report failures themselves
        for name, reason in context.obj.registry.failures.items():
            log.warning("The plugin %s did not load: %s", name, reason)


def build_command(registry: Registry) -> Any:
    for spec in COMMANDS:
        registry.commands.add("anna", spec)
    # Rich's help would take a quarter of the start-up time, for a plain list of commands.
    help_names = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(cls=LazyGroup, context_settings=help_names, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_root)
    group: Any = typer.main.get_command(app)
    for spec in sorted(registry.commands.specs, key=lambda spec: spec not in COMMANDS):
        group.add_command(TyperCommand(spec.name, help=spec.summary))
    return group


def main(args: Sequence[str] | None = None, registry: Registry | None = None) -> int:
    if args is None:  # run as a program, not called from Python
        _reduce_garbage_collection()
        outlive_readers()
    args = sys.argv[1:] if args is None else list(args)
    with stderr_as_events() if asks_for_events(args) else nullcontext():
        return _run(args, Terminal(registry or Registry(run_files=not _only_asks_for_help(args))))


def _run(args: list[str], terminal: Terminal) -> int:
    with terminal.showing_notices(), stop_on_signals():
        try:
            command = build_command(terminal.registry)
            outcome = command.main(args, prog_name="anna", obj=terminal, standalone_mode=False)
        except Exception as error:
            expected = _expected(error)
            failure = expected or RunError(f"{type(error).__name__}: {error}")
            if "--json" in args:
                terminal.print_json(failure)
            if expected is None:  # a fault in anna or in a plugin keeps its traceback
                if not asks_for_events(args):
                    raise
                failure.output = traceback.format_exc()
            terminal.print_error(failure)
            return failure.exit_code
    return outcome if isinstance(outcome, int) else 0


def _reduce_garbage_collection() -> None:
    """Run the garbage collector less often, since scanning torch's many objects slows start-up and exit."""
    gc.set_threshold(10_000, 10, 30)
    atexit.register(gc.freeze)


def _only_asks_for_help(args: list[str]) -> bool:
    """Whether the call asks only for anna's own help or version, which need no slow local plugin files."""
    if not args:
        return "_ANNA_COMPLETE" not in os.environ
    is_built_in = any(spec.name == args[0] for spec in COMMANDS)
    return args[0] in ("-h", "--help", "--version") or (is_built_in and args[-1] in ("-h", "--help"))


def _expected(error: Exception) -> AnnaError | None:
    if isinstance(error, AnnaError):
        return error
    if isinstance(error, typer.Abort):
        return InterruptError("Interrupted.")
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        return InputError(error.format_message(), f"See `{context.command_path} --help`." if context else "")
    if isinstance(error, OSError) and error.errno in _FILE_SYSTEM_FAULTS:
        return RunError(f"{error.strerror}{f': {error.filename}' if error.filename else ''}.")
    return None
