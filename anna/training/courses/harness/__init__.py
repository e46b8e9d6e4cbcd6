"""`harness`: rounds of a curriculum, each evaluated and set against targets."""
