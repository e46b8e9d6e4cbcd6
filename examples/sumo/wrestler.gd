# A disc that slides where it is pushed, and can dash now and then.
extends Node2D

const RADIUS = 24.0
const ACCELERATION = 700.0
const DRAG = 2.5
const DASH_SPEED = 320.0
const REST_SECONDS = 1.5

var push: Vector2 = Vector2.ZERO
var velocity: Vector2 = Vector2.ZERO
var rest: float = 0.0  # seconds until it can dash again


func _draw() -> void:
	draw_circle(Vector2.ZERO, RADIUS, Color(1, 1, 1))


func place(spot: Vector2) -> void:
	position = spot
	push = Vector2.ZERO
	velocity = Vector2.ZERO
	rest = REST_SECONDS / 2


func dash() -> void:
	if rest == 0 and push != Vector2.ZERO:
		velocity += push * DASH_SPEED
		rest = REST_SECONDS


func move(delta: float) -> void:
	rest = max(rest - delta, 0.0)
	velocity += (push * ACCELERATION - velocity * DRAG) * delta
	position += velocity * delta


func bounce_off(other: Node2D) -> void:
	var overlap: float = 2 * RADIUS - position.distance_to(other.position)
	if overlap > 0:
		var way: Vector2 = position.direction_to(other.position)
		var closing: Vector2 = way * max((velocity - other.velocity).dot(way), 0.0)
		velocity -= closing
		other.velocity += closing
		position -= way * overlap / 2
		other.position += way * overlap / 2
