"""Which of the pilot's settings were chosen, and which a model only measured on the level of its training."""

import math

from anna import SceneContext
from anna.nav.levels.view import View
from anna.nav.settings import PilotSettings

_NEVER_MEASURED = ("controls", "measure", "interacts")


def without_measures(context: SceneContext) -> PilotSettings:
    """The pilot settings that the user chose, now or for the model's training."""
    pilot: PilotSettings = context.settings.pilot
    model = context.model
    if not model or not (trained := model.about.get("pilot")):
        return pilot
    given = pilot.model_dump(exclude_unset=True)
    if "interacts" not in trained:  # an old model, trained without measuring or moving platforms
        return PilotSettings.model_validate({"measure": False, "interacts": False, **given})
    kept = {*model.about.get("chosen", ()), *_NEVER_MEASURED}
    return PilotSettings.model_validate(
        {name: value for name, value in given.items() if name in kept or value != trained.get(name)}
    )


def chosen_pilot(context: SceneContext, view: View) -> PilotSettings:
    """The settings that override a level's measures. Training measures each level's player afresh."""
    trained = context.model.about.get("pilot") if context.model else None
    is_kept = trained and "interacts" in trained and context.purpose != "train"
    return context.settings.pilot if is_kept and measures_fit(context, view) else without_measures(context)


def measures_fit(context: SceneContext, view: View) -> bool:
    """A model's measures are in its own level's pixels, and from above its jump was never measured."""
    if not (body := context.model and context.model.about.get("body")):
        return True
    own = View(**body.get("view", {}))
    return own.name == view.name and math.isclose(own.pixels, view.pixels, rel_tol=0.01)
