"""anna trains game agents. The names here are its public API; each is imported on first use."""

import re
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.moved import Redirect

sys.meta_path.append(Redirect())

if TYPE_CHECKING:
    from anna.core.config import Config as Config
    from anna.core.config import Request as Request
    from anna.core.demonstrations import Demonstrations as Demonstrations
    from anna.core.discovery.api_version import API_VERSION as API_VERSION
    from anna.core.discovery.api_version import require_api as require_api
    from anna.core.errors import AnnaError as AnnaError
    from anna.core.errors import FaultySceneError as FaultySceneError
    from anna.core.errors import GateError as GateError
    from anna.core.errors import InputError as InputError
    from anna.core.errors import InterruptError as InterruptError
    from anna.core.errors import MisfitError as MisfitError
    from anna.core.errors import RunError as RunError
    from anna.core.errors import SceneLostError as SceneLostError
    from anna.core.exports.export import Exported as Exported
    from anna.core.exports.export import ExportJob as ExportJob
    from anna.core.exports.export import ExportTrial as ExportTrial
    from anna.core.exports.export import Shipped as Shipped
    from anna.core.exports.feed_forward import Choices as Choices
    from anna.core.exports.feed_forward import FeedForward as FeedForward
    from anna.core.exports.feed_forward import Layer as Layer
    from anna.core.exports.feed_forward import Memory as Memory
    from anna.core.exports.feed_forward import Nearest as Nearest
    from anna.core.exports.feed_forward import Part as Part
    from anna.core.exports.feed_forward import Switches as Switches
    from anna.core.exports.feed_forward import Values as Values
    from anna.core.exports.forward_pass import FeedForwardPolicy as FeedForwardPolicy
    from anna.core.hookspecs import hookimpl as hookimpl
    from anna.core.job_cache import Keeper as Keeper
    from anna.core.learner import Learner as Learner
    from anna.core.learner import LearnerContext as LearnerContext
    from anna.core.learner import Policy as Policy
    from anna.core.learner import Run as Run
    from anna.core.learner import needs_of as needs_of
    from anna.core.listener import Listener as Listener
    from anna.core.listener import Progress as Progress
    from anna.core.policies import PolicySpaces as PolicySpaces
    from anna.core.scene import Episodes as Episodes
    from anna.core.scene import GivenModel as GivenModel
    from anna.core.scene import Player as Player
    from anna.core.scene import Recording as Recording
    from anna.core.scene import RolloutPlayer as RolloutPlayer
    from anna.core.scene import Scene as Scene
    from anna.core.scene import SceneContext as SceneContext
    from anna.core.scene import Seat as Seat
    from anna.core.scene import SimpleScene as SimpleScene
    from anna.core.scene import Spread as Spread
    from anna.core.scene import StandIn as StandIn
    from anna.core.scene import Symmetry as Symmetry
    from anna.core.self_play import PastSelf as PastSelf
    from anna.core.self_play import Selves as Selves
    from anna.core.settings import Count as Count
    from anna.core.settings import RunSettings as RunSettings
    from anna.core.settings import Settings as Settings
    from anna.core.specs import AlgorithmSpec as AlgorithmSpec
    from anna.core.specs import CheckSpec as CheckSpec
    from anna.core.specs import CommandSpec as CommandSpec
    from anna.core.specs import ExporterSpec as ExporterSpec
    from anna.core.specs import Finding as Finding
    from anna.core.specs import ListenerSpec as ListenerSpec
    from anna.core.specs import ModelSpec as ModelSpec
    from anna.core.specs import ProfileSpec as ProfileSpec
    from anna.core.specs import SceneSpec as SceneSpec
    from anna.core.specs import SchemeSpec as SchemeSpec
    from anna.core.specs import SettingsSpec as SettingsSpec
    from anna.core.specs import TargetSpec as TargetSpec
    from anna.core.step import Observation as Observation
    from anna.core.step import PlayedRollout as PlayedRollout
    from anna.core.step import Step as Step
    from anna.core.step import join_steps as join_steps
    from anna.core.step import map_arrays as map_arrays
    from anna.core.system.files import atomic_write as atomic_write
    from anna.core.system.files import cache_dir as cache_dir
    from anna.core.system.film import Film as Film
    from anna.reports.api import report as report
    from anna.reports.write import ReportResult as ReportResult
    from anna.sweeps.api import sweep as sweep
    from anna.sweeps.sweep import SweepResult as SweepResult
    from anna.training.api import curriculum as curriculum
    from anna.training.api import evaluate as evaluate
    from anna.training.api import export as export
    from anna.training.api import harness as harness
    from anna.training.api import load as load
    from anna.training.api import record as record
    from anna.training.api import train as train
    from anna.training.courses.harness.rounds import HarnessResult as HarnessResult
    from anna.training.courses.train import TrainResult as TrainResult
    from anna.training.demos.recording import RecordResult as RecordResult
    from anna.training.evaluation.evaluate import EvalResult as EvalResult
    from anna.training.evaluation.scores import Score as Score
    from anna.training.models.agent import Agent as Agent
    from anna.training.models.exporting import ExportResult as ExportResult

# The imports above are the only list of public names. At run time they are read instead of executed.
_IMPORTS = re.findall(r"^    from (\S+) import (\w+) as", Path(__file__).read_text("utf-8"), re.MULTILINE)
_MODULES = {name: module for module, name in _IMPORTS}

if not TYPE_CHECKING:  # a type checker would take every misspelt name for a lazy one
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("anna-rl")
        if name == "RunSettings":  # return the subclass that includes the plugins' settings
            return import_module("anna.core.registry").installed_plugins().run_settings
        if name not in _MODULES:
            raise AttributeError(f"module 'anna' has no attribute '{name}'")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return __all__


__version__: str
