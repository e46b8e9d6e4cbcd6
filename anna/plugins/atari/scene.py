"""Atari games on ale-py's vector environment, which skips, pools, shrinks and stacks frames in C++."""

from typing import Any

import numpy as np

import anna
from anna import InputError
from anna.plugins.atari.settings import AtariSettings
from anna.toolkit import unknown_name

_USUAL_GAMES = 8
_MOST_GAMES_TO_EVALUATE = 32
_SCREEN = {"img_height": 210, "img_width": 160, "grayscale": False, "stack_num": 1}


class AtariScene(anna.SimpleScene):
    """An Atari game as a scene. An episode is a whole game, however many lives that takes."""

    engine = "ale"
    tick_rate = 60.0

    def __init__(self, name: str, context: anna.SceneContext) -> None:
        settings: AtariSettings = context.settings
        run = context.run
        self._options = {
            "game": _rom_of(name),
            "frameskip": run.action_repeat,
            "noop_max": settings.noops,
            "repeat_action_probability": settings.sticky_actions,
            "max_num_frames_per_episode": settings.max_frames,
            "img_height": settings.frame_size,
            "img_width": settings.frame_size,
            "stack_num": settings.frames,
            "reward_clipping": False,
            "autoreset_mode": "SameStep",
        }
        self._threads = run.threads
        self._repeat = run.action_repeat
        self._clips = settings.clip_rewards and context.purpose == "train"
        self._film: anna.Film | None = None
        self._env: Any = None
        self._camera: Any = None
        self._filming = False
        usual = min(context.episodes, _MOST_GAMES_TO_EVALUATE) if context.episodes else _USUAL_GAMES
        self.games = min(run.num_envs or usual, context.episodes or run.timesteps)
        self.episode_limit = -(-settings.max_frames // run.action_repeat)
        one = self._make(1)
        self.observation_space, self.action_space = one.single_observation_space, one.single_action_space

    def start(self) -> None:
        self._env = self._make(self.games)

    def close(self) -> None:
        self._env = self._camera = None  # ALE's threads end when these objects are freed

    def record(self) -> anna.Film:
        """Record a video of the first copy. A second emulator supplies full-size colour frames for it."""
        self._camera = self._make(1, **_SCREEN)
        self._film = anna.Film(self.tick_rate / self._repeat)
        return self._film

    def reset(self, seed: int) -> anna.Step:
        self._scores = np.zeros(self.games)
        self._filming = self._film is not None and not self._film.saved
        if self._filming:
            self._shoot(self._camera.reset(seed=seed)[0])
        return anna.Step.first(self._env.reset(seed=seed)[0], self.games)

    def step(self, actions: np.ndarray) -> anna.Step:
        actions = actions.astype(np.int64)
        obs, points, terminated, truncated, info = self._env.step(actions)
        self._scores += points
        reward = (np.sign(points) if self._clips else points).astype(np.float32)
        step = anna.Step(obs, reward, terminated, truncated & ~terminated)
        if (ended := step.ended).any():
            step.final_obs = np.where(ended[:, None, None, None], info["final_obs"], obs)
            step.metrics = {"game_score": self._scores.copy()}
            self._scores[ended] = 0
        if self._filming:
            screens, *_, info = self._camera.step(actions[:1])
            self._filming = not ended[0]
            self._shoot(screens if self._filming else info["final_obs"])
        return step

    def _shoot(self, screens: np.ndarray) -> None:
        if self._film:
            self._film.add(screens[0, -1])

    def _make(self, games: int, **changes: Any) -> Any:
        from ale_py.vector_env import AtariVectorEnv

        return AtariVectorEnv(
            num_envs=games, num_threads=min(games, self._threads), **self._options | changes
        )


def _rom_of(name: str) -> str:
    """Return the ROM id for a game's name, such as `Pong`, `MsPacman` or `ms_pacman`."""
    try:
        from ale_py import ALEInterface, roms
    except ImportError as error:
        raise InputError(
            f"atari:{name} needs ale-py, which is not installed.",
            'In a clone of anna, run: pip install ".[atari]"',
        ) from error
    known = {rom.replace("_", ""): rom for rom in roms.get_all_rom_ids()}
    rom = known.get(name.replace("_", "").lower())
    if rom is None:
        plain = name.removeprefix("ALE/").partition("-")[0].removesuffix("NoFrameskip")
        if plain.lower() in known:
            raise InputError(f"atari: takes a game's name, not the id '{name}'.", f"Write atari:{plain}.")
        raise unknown_name("Atari game", name, [each.title().replace("_", "") for each in known.values()])
    if ALEInterface.isSupportedROM(roms.get_rom_path(rom)) is None:  # ALE exits on an unsupported ROM
        raise InputError(f"ALE cannot play {name} with one player.", "Choose another game.")
    return rom
