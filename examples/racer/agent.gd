# Learns to drive a lap, from anywhere on the track and either way round.
extends "res://addons/anna/agent.gd"

var car
var track
var way = 1  # clockwise
var angle = 0.0
var laps = 0.0


func declare():
	car = get_parent()
	car.has_driver = true
	track = get_node("../../Track")
	sense_rays("walls", car, {"count": 7, "spread": 150, "reach": 250})
	sense_vector("speed")
	action_continuous("steering")
	action_discrete("pedal", 3)  # brake, coast, accelerate
	episode_seconds = 12
	independent = true
	copy_spacing = 1500


func reset():
	var start = random.randf() * TAU
	way = 1 if random.randf() < 0.5 else -1
	car.position = track.middle(start)
	car.rotation = track.heading(start) + (0.0 if way == 1 else PI)
	car.speed = 0.0
	car.has_crashed = false
	angle = car.position.angle()
	laps = 0.0


func observe():
	return {"speed": car.speed / car.TOP_SPEED}


func act(action, _delta):
	car.steering = action.steering
	car.pedal = action.pedal - 1

	var gain = way * wrapf(car.position.angle() - angle, -PI, PI) / TAU
	angle = car.position.angle()
	laps += gain
	metrics["laps"] = laps
	add_reward(10 * gain)
	if car.has_crashed:
		add_reward(-1)
		fail()
	elif laps >= 1:
		succeed()


# What the arrow keys do, for `anna record`.
func human_action() -> Dictionary:
	return {
		"steering": Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left"),
		"pedal": 1 + int(Input.is_action_pressed("ui_up")) - int(Input.is_action_pressed("ui_down")),
	}
