"""Building a `Learner` (a training algorithm) from its `AlgorithmSpec`."""

from dataclasses import replace

from gymnasium import Space, spaces

from anna.core.discovery.loading import load_object
from anna.core.errors import InputError, MisfitError
from anna.core.learner import Learner, LearnerContext
from anna.core.policies import PolicySpaces
from anna.core.specs import ActionKind, AlgorithmSpec

_ACTION_KINDS: dict[type[Space], ActionKind] = {
    spaces.Discrete: "discrete",
    spaces.MultiDiscrete: "multi-discrete",
    spaces.MultiBinary: "multi-binary",
    spaces.Box: "continuous",
}


def fits(spec: AlgorithmSpec, action_space: Space) -> bool:
    """Whether the algorithm's spec allows this action space. The algorithm itself may still refuse it."""
    return spec.actions is None or _kind_of(action_space) in spec.actions


def make_learner(
    spec: AlgorithmSpec, context: LearnerContext, policies: PolicySpaces | None = None
) -> Learner:
    if policies:
        from anna.training.adapters.policy_set import PolicySet  # imports torch

        contexts = {
            name: replace(context, observation_space=observed, action_space=acted, seed=context.seed + number)
            for number, (name, (observed, acted)) in enumerate(policies.own.items())
        }
        return PolicySet(policies, {name: make_learner(spec, own) for name, own in contexts.items()})
    if not fits(spec, context.action_space):
        raise MisfitError(
            f"{spec.name} needs {' or '.join(spec.actions or ())} actions, "
            f"but the scene's are {_kind_of(context.action_space)}: {context.action_space}."
        )
    factory = load_object(spec.factory)
    if _is_sb3_algorithm(factory):
        from anna.rl.sb3.learner import SB3Learner  # imports torch, which other learners may not need

        return SB3Learner(factory, context)
    learner = factory(context)
    if not isinstance(learner, Learner):
        raise InputError(
            f"The algorithm '{spec.name}' made a {type(learner).__name__}, which is not a learner.",
            "Its factory must be a Stable-Baselines3 class, or return an anna.Learner.",
        )
    return learner


def _kind_of(space: Space) -> str:
    return next((kind for base, kind in _ACTION_KINDS.items() if isinstance(space, base)), "compound")


def _is_sb3_algorithm(factory: object) -> bool:
    bases = getattr(factory, "__mro__", ())
    return any(base.__module__ == "stable_baselines3.common.base_class" for base in bases)
