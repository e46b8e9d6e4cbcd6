from collections.abc import Iterator

from anna.console.figures import short_path
from anna.console.findings import report_findings
from anna.console.options import command
from anna.console.terminal import Terminal
from anna.core.config import Request
from anna.core.discovery.loading import load_object
from anna.core.errors import AnnaError
from anna.core.registry import Registry
from anna.core.settings import RunSettings
from anna.core.specs import Finding
from anna.core.system.machine import accelerators, choose_device, usable_cores
from anna.training.runs.provenance import package_versions


@command()
def doctor(terminal: Terminal, **overrides: str) -> None:
    """Check the settings, the machine, the plugins and the engines, and say how to fix any problem."""
    registry = terminal.registry
    run, settings = _check_settings(registry, overrides)
    findings = [settings, *_check_machine(run), *_check_plugins(registry), *_plugin_checks(registry, run)]
    report_findings(terminal, findings)


def _check_settings(registry: Registry, overrides: dict[str, str]) -> tuple[RunSettings, Finding]:
    """Load the run settings and report on them. If they are invalid, the other checks use defaults."""
    run = registry.run_settings.model_validate({"cpu_threads": usable_cores(), **overrides})
    try:
        request = Request(registry, overrides)
        run = request.run_settings()
        config = request.resolve()
    except AnnaError as error:
        return run, _problem("settings", error)
    origin = short_path(request.file.path) if request.file.path else "no anna.toml"
    return run, Finding("settings", "ok", f"{origin}: {config.algorithm.name} on {config.scene.name}")


def _check_machine(run: RunSettings) -> Iterator[Finding]:
    yield Finding("versions", "ok", ", ".join(f"{name} {each}" for name, each in package_versions().items()))
    cores = usable_cores()
    detail = f"usable cores: {cores}, threads: {run.threads}"
    if run.threads > cores:
        yield Finding("cpu", "note", detail, f"More threads than cores is slower: set cpu_threads = {cores}.")
    else:
        yield Finding("cpu", "ok", detail)
    try:
        choose_device(run.device)
        yield Finding("device", "ok", ", ".join(["cpu", *accelerators()]))
    except AnnaError as error:
        yield _problem("device", error)


def _check_plugins(registry: Registry) -> Iterator[Finding]:
    yield Finding("plugins", "ok", ", ".join(registry.origins))
    for name, reason in registry.failures.items():
        hint = f"Reinstall or uninstall it, or turn it off with ANNA_DISABLE_PLUGINS={name}."
        yield Finding(f"plugin {name}", "problem", reason, hint)
    for conflict in registry.conflicts:
        yield _problem("plugins", conflict)


def _plugin_checks(registry: Registry, run: RunSettings) -> Iterator[Finding]:
    for spec in registry.checks.specs:
        try:
            yield from load_object(spec.factory)(run)
        except AnnaError as error:
            yield _problem(spec.name, error)
        except Exception as error:  # one broken check must not hide the others
            yield Finding(spec.name, "problem", f"The check failed: {type(error).__name__}: {error}")


def _problem(subject: str, error: AnnaError) -> Finding:
    return Finding(subject, "problem", error.cause, error.mend)
