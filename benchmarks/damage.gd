# Edits the level that it is the last child of, as ORDER says. See playtest_games.py.
extends Node

const ORDER: Dictionary = {}


func _enter_tree() -> void:
	var node: Node = get_parent().get_node(ORDER.node)
	match ORDER.edit:
		"move":
			_move(node, ORDER.by)
		"wall in":
			_wall_in(node, ORDER.half)
		"hollow":
			for part in node.find_children("*", "") + [node]:
				if "collision_layer" in part:
					part.collision_layer = 0
		"decorate":
			node.add_child(Sprite3D.new() if node is Node3D else Sprite2D.new())
		"reorder":
			node.get_parent().move_child.call_deferred(node, 0)


# A lift's animation sets its own position, so it is stopped.
func _move(node: Node, by: Array) -> void:
	node.position += Vector3(by[0], by[1], by[2]) if node is Node3D else Vector2(by[0], -by[1])
	for player in node.find_children("*", "AnimationPlayer", false) if ORDER.get("stops", false) else []:
		player.active = false


func _wall_in(node: Node, half: float) -> void:
	var is_3d: bool = node is Node3D
	for axis in 3 if is_3d else 2:
		for side in [-1.0, 1.0]:
			var wall: Node = StaticBody3D.new() if is_3d else StaticBody2D.new()
			var holder: Node = CollisionShape3D.new() if is_3d else CollisionShape2D.new()
			var size = (Vector3.ONE if is_3d else Vector2.ONE) * 2.4 * half
			size[axis] = 0.4 * half
			holder.shape = BoxShape3D.new() if is_3d else RectangleShape2D.new()
			holder.shape.size = size
			wall.collision_layer = 0xFFFFF
			wall.position = node.find_children("*", holder.get_class())[0].global_position
			wall.position[axis] += side * half
			wall.add_child(holder)
			add_child(wall)
