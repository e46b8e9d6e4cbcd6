"""A driver, for the head of the two nodes. It prints what each mistake is told, and imports no torch."""

import json
import sys
from pathlib import Path

from anna.cluster.connection import Cluster
from anna.cluster.worker import Worker
from anna.core.errors import InputError
from anna.sweeps.trials.jobs import TrialJob
from anna.sweeps.trials.on_ray import open_pool


def refusal(function, *arguments):
    try:
        function(*arguments)
    except InputError as error:
        return str(error)
    return "no refusal"


def with_stray_anna(source):
    """The second node looks in this folder before its own packages."""
    stray.mkdir()
    (stray / "__init__.py").write_text(source)
    try:
        return refusal(Worker(cluster, cluster.nodes()[1]).greet)
    finally:
        (stray / "__init__.py").unlink()
        stray.rmdir()


address, stray = sys.argv[1], Path(sys.argv[2], "anna")
told = {"closed port": refusal(Cluster, address.replace("6379", "6378"))}
cluster = Cluster(address)
told["no anna"] = with_stray_anna("raise ModuleNotFoundError(\"No module named 'anna'\")")
older = f"""
import importlib.metadata
importlib.metadata.version = lambda name: "0.0.1"
__path__ = {sys.modules["anna"].__path__!r}
"""
told["older anna"] = with_stray_anna(older)
job = TrialJob(name="", settings={"scene": str(Path("game.tscn").absolute()), "godot_bin": sys.argv[3]})
told["no Godot"] = refusal(open_pool, address, job, None)
print(json.dumps(told))
