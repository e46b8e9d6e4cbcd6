"""Recording an environment that renders its own frames."""

from collections.abc import Callable
from typing import Any

from anna.core.system.film import Film

_USUAL_FRAME_RATE = 30


class Camera:
    """Records whole episodes until the video is long enough. `roll` begins an episode; `cut` ends it."""

    def __init__(self, env: Any, draw: Callable[[], Any]) -> None:
        self.film = Film(env.metadata.get("render_fps") or _USUAL_FRAME_RATE)
        self._draw = draw
        self._rolling = False

    def roll(self) -> None:
        self._rolling = self.film.wants_more
        self.shoot()

    def shoot(self) -> None:
        if self._rolling and not self.film.saved:
            self.film.add(self._draw())

    def cut(self) -> None:
        self._rolling = False


class Filmed:
    """Wraps a Gymnasium or PettingZoo environment to record each episode that begins with a seeded reset."""

    def __init__(self, env: Any) -> None:
        self.camera = Camera(env, env.render)
        self._env = env

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def reset(self, seed: int | None = None) -> Any:
        opening = self._env.reset(seed=seed)
        if seed is None:
            self.camera.cut()
        else:
            self.camera.roll()
        return opening

    def step(self, action: Any) -> Any:
        outcome = self._env.step(action)
        self.camera.shoot()
        return outcome


def draws_frames(env: Any) -> bool:
    return getattr(env, "render_mode", None) == "rgb_array"
