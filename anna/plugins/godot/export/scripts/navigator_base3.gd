# What the inspector shows of a navigator.
extends Spatial

const Model = preload("model.gd")

export(NodePath) var target_path  # a node to follow from the start
export(float) var arrival_radius = Model.ARRIVAL_RADIUS
export(float) var give_up_after = 0.0  # seconds; 0 never does
export(float) var stuck_after = 5.0  # seconds without progress; 0 never signals
export(bool) var uses_map = true  # turn it off in a level other than the export's
export(NodePath) var level_path  # the level's root, if the game has moved it
export(int, LAYERS_3D_PHYSICS) var collision_mask = Model.COLLISION_MASK
