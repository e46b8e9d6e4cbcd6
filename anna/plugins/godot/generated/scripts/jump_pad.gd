extends Area3D
# Throws any body that has a `velocity` upwards.

@export var speed: float = 10.0


func _on_body_entered(body: Node) -> void:
	if "velocity" in body:
		body.velocity.y = speed
