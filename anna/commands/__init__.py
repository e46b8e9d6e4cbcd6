"""One thin module for each subcommand: parse, call, print."""

from anna.core.specs import CommandSpec

COMMANDS = (
    CommandSpec(name="train", factory="anna.commands.train:train", summary="Train a model on a scene."),
    CommandSpec(
        name="curriculum",
        factory="anna.commands.curriculum:curriculum",
        summary="Train one model through several stages.",
    ),
    CommandSpec(
        name="harness",
        factory="anna.commands.harness:harness",
        summary="Train in rounds until targets are met.",
    ),
    CommandSpec(
        name="sweep", factory="anna.commands.sweep:sweep", summary="Search settings, or repeat seeds."
    ),
    CommandSpec(
        name="eval", factory="anna.commands.evaluate:evaluate", summary="Score a model, or watch it play."
    ),
    CommandSpec(name="export", factory="anna.commands.export:export", summary="Export a model to a game."),
    CommandSpec(
        name="report",
        factory="anna.commands.report:report",
        summary="Show runs or a sweep as a web page.",
    ),
    CommandSpec(
        name="probe", factory="anna.commands.probe:probe", summary="Measure a scene's speed, with no learner."
    ),
    CommandSpec(
        name="smoke",
        factory="anna.commands.smoke:smoke",
        summary="Check that a scene loads, resets and steps.",
    ),
    CommandSpec(
        name="preimport", factory="anna.commands.preimport:preimport", summary="Import a project's resources."
    ),
    CommandSpec(
        name="config", factory="anna.commands.config:config", summary="Show each setting and its source."
    ),
    CommandSpec(
        name="plugins",
        factory="anna.commands.plugins:plugins",
        summary="List scenes, algorithms and plugins.",
    ),
    CommandSpec(
        name="doctor", factory="anna.commands.doctor:doctor", summary="Check engines, devices and plugins."
    ),
)
