# A main loop with the project's autoloads and no scene. The addon's link loads the one that is wanted.
extends SceneTree
