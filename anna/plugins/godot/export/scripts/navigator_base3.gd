# What the inspector shows of a navigator.
extends Spatial

const Model = preload("model.gd")

export(NodePath) var target_path  # a node to follow from the start
export(float) var arrival_radius = Model.GOAL_RADIUS
export(float) var give_up_after = 0.0  # seconds; 0 never does
export(int, LAYERS_3D_PHYSICS) var collision_mask = Model.COLLISION_MASK
