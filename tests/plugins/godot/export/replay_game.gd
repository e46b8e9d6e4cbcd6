# Shows the exported guide the senses of the EPISODES, and prints what a policy would observe.

const Godot = preload("res://ai/godot.gd")
const Guide = preload("res://ai/guide.gd")
const Model = preload("res://ai/model.gd")
const Observation = preload("res://ai/route_observation.gd")


func _ready() -> void:
	var observations: Array = []
	for episode in EPISODES:
		var guide = Guide.new(Godot.new())
		var seconds: float = 0.0
		for step in episode.steps:
			var senses: Array = step.senses
			var tops: Array = []
			for top in step.tops:
				tops.append(_vector(top))
			var is_grounded: bool = senses[Observation.GROUNDED] > 0.0
			guide.locate(_vector(senses), is_grounded, senses[Observation.FALL_SPEED], tops, seconds)
			if seconds == 0.0:
				var goal: Vector3 = _vector(episode.goal)
				guide.aim(goal, guide.roadmap.target_near(goal, 0.01))
			seconds = float(Model.ACTION_REPEAT) / Model.TICK_RATE
			guide.look_ahead()
			observations.append(Observation.observe(senses, _vector(step.velocity), guide))
	var saved = ConfigFile.new()  # too long to print
	saved.set_value("replay", "observations", observations)
	print("REPORT ", saved.save("res://observations.cfg"))
	get_tree().quit()


func _vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
