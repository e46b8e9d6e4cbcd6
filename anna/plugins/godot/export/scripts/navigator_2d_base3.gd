# What the inspector shows of a 2D navigator.
extends Node2D

const Model = preload("model.gd")

export(NodePath) var target_path: NodePath  # a node to follow from the start
export(float) var arrival_radius: float = Model.ARRIVAL_RADIUS
export(float) var give_up_after: float = 0.0  # seconds; 0 never does
export(float) var stuck_after: float = 5.0  # seconds without progress; 0 never signals
export(bool) var uses_map: bool = true  # turn it off in a level other than the export's
export(NodePath) var level_path: NodePath  # the level's root, if the game has moved it
export(int, LAYERS_2D_PHYSICS) var collision_mask: int = Model.COLLISION_MASK
