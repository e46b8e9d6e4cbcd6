"""One thin module per subcommand. Each parses its flags, calls the library and prints the result."""

from anna.core.specs import CommandSpec


def _spec(name: str, summary: str, module: str = "") -> CommandSpec:
    module = module or name
    return CommandSpec(name=name, factory=f"anna.commands.{module}:{module}", summary=summary)


COMMANDS = (
    _spec("train", "Train a model on a scene."),
    _spec("curriculum", "Train one model through several stages."),
    _spec("harness", "Train in rounds until targets are met."),
    _spec("sweep", "Search settings, or repeat seeds."),
    _spec("record", "Record play, to learn from."),
    _spec("eval", "Score a model, or watch it play.", module="evaluate"),
    _spec("export", "Export a model to a game."),
    _spec("report", "Show runs or a sweep as a web page."),
    _spec("probe", "Measure a scene's speed, with no learner."),
    _spec("smoke", "Check that a scene loads, resets and steps."),
    _spec("preimport", "Import a project's resources."),
    _spec("config", "Show each setting and its source."),
    _spec("plugins", "List scenes, algorithms and plugins."),
    _spec("doctor", "Check engines, devices and plugins."),
)
