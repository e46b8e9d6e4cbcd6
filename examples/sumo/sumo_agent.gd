# Learns to wrestle by playing against itself. With no trainer, the arrow keys and the space bar play Red.
extends "res://addons/anna/agent.gd"

const REACH = 250.0  # pixels, and pixels a second, that are sensed as 1

var body: Node2D
var rival: Node2D
var ring: Node2D


func _ready() -> void:
	body = get_parent()
	ring = body.get_parent()
	rival = ring.get_node("Blue" if body.name == "Red" else "Red")


func _physics_process(_delta: float) -> void:
	if not is_driven():
		_play(human_action() if body.name == "Red" else scripted_action())
		if ring.loser == body and not rival.get_node("Agent").is_driven():
			reset()


func declare() -> void:
	declare_team(body.name)
	sense_vector("own", 5)
	sense_vector("rival", 5)
	sense_vector("room", 2)
	action_discrete("across", 3)
	action_discrete("down", 3)
	action_discrete("dash", 2)
	episode_seconds = 25
	independent = true
	copy_spacing = 1500


func reset() -> void:
	ring.restart(parameter("ring_radius", 220.0), random)


func observe() -> Dictionary:
	return {
		"own": [body.position / REACH, body.velocity / REACH, body.rest],
		"rival": [(rival.position - body.position) / REACH * 2, rival.velocity / REACH, rival.rest],
		"room": [_room_of(body) / REACH * 2, _room_of(rival) / REACH * 2],
	}


func allowed_actions() -> Dictionary:
	return {"dash": [true, body.rest == 0]}


func act(action: Dictionary, _delta: float) -> void:
	_play(action)
	if ring.loser == rival:
		add_reward(1)
		succeed()
	elif ring.loser == body:
		add_reward(-1)
		fail()


func human_action() -> Dictionary:
	return {
		"across": 1 + int(Input.is_action_pressed("ui_right")) - int(Input.is_action_pressed("ui_left")),
		"down": 1 + int(Input.is_action_pressed("ui_down")) - int(Input.is_action_pressed("ui_up")),
		"dash": Input.is_action_pressed("ui_select"),
	}


# Charges at where the rival will be, dashes from close by and from the inside, and keeps off the edge.
func scripted_action() -> Dictionary:
	var to_rival: Vector2 = rival.position + rival.velocity * 0.2 - body.position
	var is_safe: bool = (body.position + body.velocity * 0.4).length() < ring.radius - body.RADIUS
	var way: Vector2 = (to_rival if is_safe else -body.position).normalized() * 1.3
	return {
		"across": 1 + int(round(way.x)),
		"down": 1 + int(round(way.y)),
		"dash": is_safe and to_rival.length() < 90 and _room_of(body) > _room_of(rival),
	}


func _play(action: Dictionary) -> void:
	body.push = Vector2(action.across - 1, action.down - 1).normalized()
	if action.dash:
		body.dash()


func _room_of(wrestler: Node2D) -> float:
	return ring.radius - wrestler.position.length()
