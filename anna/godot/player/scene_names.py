"""Guessing from its file's name what a scene is that the game has changed to."""

import re
from pathlib import PurePosixPath

# A word of defeat must be all that the name says, since levels have names such as lost_woods or death_valley.
_GAME_OVER = re.compile(
    r".*gameover.*"
    r"|(ui|gui|screen|scene|menu|game|level|stage|mission|player|you|are|have)*"
    r"(death|dead|died|defeat(ed)?|fail(ed|ure)?|los(e|t|s|er|ing))"
    r"(ui|gui|screen|scene|menu|game|page|panel|popup|dialog|overlay)*"
)
_MENU = re.compile(r"menu|(?<!un)title")


def is_game_over(scene: str) -> bool:
    return bool(_GAME_OVER.fullmatch(re.sub("[^a-z]", "", _name(scene))))


def is_menu(scene: str) -> bool:
    return bool(_MENU.search(_name(scene)))


def _name(scene: str) -> str:
    return PurePosixPath(scene).stem.lower()
