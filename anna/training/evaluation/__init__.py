"""Playing a model on unseen episodes, and scoring it."""
