# Learns to tilt the plate until the ball has stayed on the spot for a second.
extends "res://addons/anna/agent.gd"

var plate
var spot
var ball
var spot_radius
var seconds_on_spot = 0.0


func declare():
	plate = get_node("../Plate")
	plate.has_driver = true
	spot = plate.get_node("Spot")
	ball = get_node("../Ball")
	spot_radius = parameter("spot_radius", 0.5)
	spot.scale = Vector3(2 * spot_radius, 1, 2 * spot_radius)
	sense_vector("ball", 3)
	sense_vector("velocity", 3)
	sense_vector("to_spot", 3)
	sense_vector("tilt", 2)
	action_continuous("stick", 2)
	episode_seconds = 8
	independent = true
	copy_spacing = 20


func reset():
	plate.level()
	spot.transform.origin = _somewhere()
	ball.transform.origin = _somewhere() + Vector3.UP * 0.6
	ball.linear_velocity = _somewhere() / 2
	ball.angular_velocity = Vector3()
	seconds_on_spot = 0.0


func observe():
	return {
		"ball": ball.transform.origin / 2.5,
		"velocity": ball.linear_velocity / 2,
		"to_spot": _to_spot() / 2.5,
		"tilt": plate.tilt / plate.MOST_TILT,
	}


func act(action, delta):
	plate.stick = Vector2(action.stick[0], action.stick[1])

	var distance = _to_spot().length()
	seconds_on_spot = seconds_on_spot + delta if distance < spot_radius else 0.0
	metrics["distance"] = distance
	add_reward(-min(distance, 3) * delta)
	if seconds_on_spot >= 1:
		add_reward(3)
		succeed()
	elif ball.transform.origin.y < -1.5:
		add_reward(-10)
		fail()


# Along the plate.
func _to_spot():
	return (spot.transform.origin - plate.to_local(ball.global_transform.origin)) * Vector3(1, 0, 1)


func _somewhere():
	return Vector3(random.randf_range(-1.5, 1.5), 0, random.randf_range(-1.5, 1.5))
