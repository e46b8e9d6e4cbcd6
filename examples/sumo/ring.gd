# A ring that shrinks, and two wrestlers who try to push each other out of it.
extends Node2D

const SHRINKING = 10.0  # pixels a second

var radius: float = 220.0
var loser: Node2D = null


func _physics_process(delta: float) -> void:
	if loser != null:
		return
	var red: Node2D = $Red
	var blue: Node2D = $Blue
	radius -= SHRINKING * delta
	red.move(delta)
	blue.move(delta)
	red.bounce_off(blue)
	var outer: Node2D = red if red.position.length() > blue.position.length() else blue
	if outer.position.length() > radius:
		loser = outer
	call("queue_redraw" if has_method("queue_redraw") else "update")


func _draw() -> void:
	draw_circle(Vector2.ZERO, radius, Color(0.85, 0.78, 0.6))


func restart(new_radius: float, random: RandomNumberGenerator) -> void:
	radius = new_radius
	loser = null
	var side: Vector2 = Vector2.RIGHT.rotated(random.randf() * TAU) * radius
	$Red.place(side * random.randf_range(0.2, 0.6))
	$Blue.place(-side.rotated(random.randf_range(-1, 1)) * random.randf_range(0.2, 0.6))
