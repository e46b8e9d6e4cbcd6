# A first agent: it learns to steer a dot to a goal. Make it your own.
# addons/anna/agent.gd lists all that an agent can sense, do and report.
extends "res://addons/anna/agent.gd"

const FIELD: float = 500.0
const SPEED: float = 300.0

var body: Node2D
var goal: Node2D
var goal_radius: float


func declare() -> void:
	body = get_node("../Body")
	goal = get_node("../Goal")
	goal_radius = parameter("goal_radius", 30.0)
	sense_vector("to_goal", 2)
	action_continuous("right")
	action_continuous("down")
	episode_seconds = 5.0
	independent = true  # so anna may train on many copies of the scene at once
	copy_spacing = 2000.0  # side by side in one world; without this, each has a world of its own


func reset() -> void:
	body.position = _somewhere()
	goal.position = _somewhere()


func observe() -> Dictionary:
	return {"to_goal": (goal.position - body.position) / FIELD}


# Called on every physics tick, with the latest decision.
func act(action: Dictionary, delta: float) -> void:
	var right: float = action["right"]
	var down: float = action["down"]
	var before: float = body.position.distance_to(goal.position)
	body.position += Vector2(right, down) * SPEED * delta
	var distance: float = body.position.distance_to(goal.position)
	add_reward((before - distance) / FIELD)
	if distance < goal_radius:
		add_reward(1.0)
		succeed()


func _somewhere() -> Vector2:
	return Vector2(random.randf(), random.randf()) * FIELD
