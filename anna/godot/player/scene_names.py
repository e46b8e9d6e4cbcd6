"""Guessing from its file's name what a scene is that the game has changed to."""

import re

_GAME_OVER = re.compile(r"game.?over|death|dead|died|defeat|fail|(?<![a-z])los[et]", re.IGNORECASE)
_MENU = re.compile(r"menu|title", re.IGNORECASE)


def is_game_over(scene: str) -> bool:
    return bool(_GAME_OVER.search(scene.rpartition("/")[2]))


def is_menu(scene: str) -> bool:
    return bool(_MENU.search(scene.rpartition("/")[2]))
