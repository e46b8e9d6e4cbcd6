# What the inspector shows of a navigator.
extends Node3D

const Model = preload("model.gd")

## A node to follow from the start.
@export_node_path("Node3D") var target_path: NodePath
## Metres from the target that count as reaching it.
@export var arrival_radius: float = Model.ARRIVAL_RADIUS
## Seconds after which it drops a target that it has not reached. 0 never does.
@export var give_up_after: float = 0.0
## Seconds without progress after which it signals `stuck`. 0 never does.
@export var stuck_after: float = 5.0
## Turn it off in a level other than the export's. Read when it first moves.
@export var uses_map: bool = true
## The level's root, if the game has moved it from the origin. Read when it first moves.
@export_node_path("Node3D") var level_path: NodePath
## The layers that stop it and that it sees. Read when it first moves.
@export_flags_3d_physics var collision_mask: int = Model.COLLISION_MASK
