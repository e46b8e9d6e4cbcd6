# A stand-in for a controller. It is paid for pushing to a goal and for naming the sign that it is shown.
extends Node

export var reset_after = 1000  #3
@export var reset_after = 1000  #4
@export var policy_name = "shared_policy"  #4

var episode_ticks = 32
var needs_reset = false
var ticks = 0
var goal = 0.0
var shown = 0
var action = {"push": [0.0], "name": 0}
var reward = 0.0
var done = false
var info = {}


func _ready():
	add_to_group("AGENT")


func _physics_process(delta):
	ticks += 1
	reward += pay(delta)
	if ticks == episode_ticks:
		done = true
		info = {"is_success": action.name == shown, "goal": goal}
	if needs_reset or ticks == episode_ticks or ticks > reset_after:
		needs_reset = false
		ticks = 0
		goal = randf() * 2 - 1
		shown = randi() % 3


func pay(_delta):
	return (float(action.name == shown) - abs(action.push[0] - goal)) / episode_ticks


func get_obs():
	return {"obs": [goal, ticks / 32.0], "a_sign": shown}


func get_obs_space():
	return {"obs": {"space": "box", "size": [2]}, "a_sign": {"space": "discrete", "size": 3}}


func get_action_space():
	return {"push": {"action_type": "continuous", "size": 1}, "name": {"action_type": "discrete", "size": 3}}


func set_action(chosen):
	action = chosen


func get_info():
	return info


func policy():  #4
	return policy_name  #4


func take_reward():
	var taken = reward
	reward = 0.0
	return taken


func take_done():
	var taken = done
	done = false
	return taken
