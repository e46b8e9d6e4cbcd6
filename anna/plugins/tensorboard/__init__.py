"""Writes each run's metrics for TensorBoard, when that is installed."""

from importlib.util import find_spec

import anna


@anna.hookimpl
def anna_listeners() -> list[anna.ListenerSpec]:
    if find_spec("tensorboard") is None:
        return []
    factory = "anna.plugins.tensorboard.writer:EventWriter"
    return [anna.ListenerSpec(name="tensorboard", factory=factory, summary="Metrics for TensorBoard.")]
