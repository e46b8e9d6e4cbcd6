"""`anna harness`: repeating a curriculum in rounds until the model's metrics meet their targets."""
