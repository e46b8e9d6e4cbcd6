# A sparse task: fetch the key from the far room, and take it back to the vault. Only that is rewarded.
extends "res://addons/anna/agent.gd"

const PLAN = [
	"#################",
	"#...#.......#..K#",
	"#.S.#.......#...#",
	"#...#...#...#...#",
	"#...#...#...#...#",
	"#.......#.......#",
	"#.......#.......#",
	"#..V....#.......#",
	"#################",
]
const MOVES = [Vector2(1, 0), Vector2(0, 1), Vector2(-1, 0), Vector2(0, -1)]
const SPEED = 7.5  # cells a second: half a cell a step

var place: Vector2
var has_key: bool = false


func declare() -> void:
	sense_vector("place", 2)
	sense_vector("has_key")
	action_discrete("move", 4)
	episode_seconds = 12
	independent = true
	copy_spacing = 1


func reset() -> void:
	place = _cell_of("S") + Vector2(random.randf_range(-0.9, 1.9), random.randf_range(-0.9, 1.9))
	has_key = false


func observe() -> Dictionary:
	return {"place": (place - Vector2(8.5, 4.5)) / 4, "has_key": has_key}


func act(action: Dictionary, delta: float) -> void:
	var next: Vector2 = place + MOVES[action.move] * SPEED * delta
	if _tile(next) != "#":
		place = next
	has_key = has_key or _tile(place) == "K"
	metrics["key"] = has_key
	if has_key and _tile(place) == "V":
		add_reward(1)
		succeed()


# Follows a shortest way, and takes a random step one time in ten.
func scripted_action() -> Dictionary:
	var frontier: Array = [_cell_of("V" if has_key else "K")]
	var ways: Dictionary = {frontier[0]: 0}
	while not ways.has(place.floor()):
		var cell: Vector2 = frontier.pop_front()
		for move in MOVES.size():
			var before: Vector2 = cell - MOVES[move]
			if _tile(before) != "#" and not ways.has(before):
				ways[before] = move
				frontier.append(before)
	return {"move": random.randi() % 4 if random.randf() < 0.1 else ways[place.floor()]}


func _tile(spot: Vector2) -> String:
	return PLAN[int(spot.y)][int(spot.x)]


func _cell_of(tile: String) -> Vector2:
	for row in PLAN.size():
		if tile in PLAN[row]:
			return Vector2(PLAN[row].find(tile), row)
	return Vector2()
