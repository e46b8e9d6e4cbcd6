# A task that needs memory: a sign at the start of a corridor names one of four doors at its far end.
extends "res://addons/anna/agent.gd"

const DOORS = 4
const SIGN_SECONDS = 0.1

var door: int = 0
var seconds: float = 0.0
var length: float = 0.0  # in seconds of walking


func declare() -> void:
	sense_choice("sign", DOORS + 1)
	sense_vector("at_doors")
	action_discrete("door", DOORS)
	independent = true
	copy_spacing = 1


func reset() -> void:
	door = random.randi() % DOORS
	seconds = 0.0
	length = random.randf_range(1.0, 1.6)


func observe() -> Dictionary:
	return {"sign": door if seconds < SIGN_SECONDS else DOORS, "at_doors": seconds >= length}


func act(action: Dictionary, delta: float) -> void:
	seconds += delta
	if seconds >= length + SIGN_SECONDS:
		add_reward(float(action.door == door))
		if action.door == door:
			succeed()
		else:
			fail()
