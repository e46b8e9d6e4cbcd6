from anna.console.options import command
from anna.console.terminal import Terminal, plain_table


@command()
def plugins(terminal: Terminal) -> None:
    """List the plugins, and the scenes, algorithms and profiles that they bring."""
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
    table.add_row("Plugins", style="bold")
    for name, origin in registry.origins.items():
        table.add_row(f"  {name}", "loaded", origin)
    for name, reason in registry.failures.items():
        table.add_row(f"  {name}", "failed", reason, style="red")
    terminal.show(table)
    if registry.conflicts:
        raise registry.conflicts[0]
