"""The version of the plugin API. It rises with each addition to the API; nothing is ever removed."""

from anna.core.errors import InputError

API_VERSION = 3


def require_api(version: int) -> None:
    """Raise if anna's plugin API is older than `version`. anna then skips the plugin. Call it first."""
    if version > API_VERSION:
        raise InputError(
            f"It needs version {version} of the plugin API, and this anna has version {API_VERSION}.",
            "Upgrade anna, or use an older release of the plugin.",
        )
