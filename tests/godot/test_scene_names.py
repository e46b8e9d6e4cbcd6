"""What anna takes a scene for, by its name."""

from anna.godot.player.scene_names import is_game_over, is_menu

GAME_OVER = "game_over GameOver2D game-over Death death_screen YouDied you_lose level_failed ui_defeat lost"
MENUS = "main_menu TitleScreen title"
LEVELS = "lost_woods LostWoods deadwood death_valley dead_end_2 failsafe closet lost_level untitled"


def test_a_level_is_not_taken_for_a_screen():
    def those(is_such):
        names = f"{GAME_OVER} {MENUS} {LEVELS}".split()
        return " ".join(name for name in names if is_such(f"res://dead/menu/{name}.tscn"))

    assert (those(is_game_over), those(is_menu)) == (GAME_OVER, MENUS)
