"""The number of the plugin API. It rises whenever the API gains something, and nothing is taken away."""

from anna.core.errors import InputError

API_VERSION = 3


def require_api(version: int) -> None:
    """Call this first in a plugin. An anna that is too old then says so, and goes on without the plugin."""
    if version > API_VERSION:
        raise InputError(
            f"It needs version {version} of the plugin API, and this anna has version {API_VERSION}.",
            "Upgrade anna, or use an older release of the plugin.",
        )
