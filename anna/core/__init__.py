"""The contracts: what scenes, learners and plugins promise, and the settings that they share."""
