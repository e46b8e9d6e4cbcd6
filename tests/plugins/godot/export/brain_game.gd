# A game's own use of brains. Each child has an agent and a brain, and is named for what the game does to it.

var _events = {}
var _ticks = 0
var _acts = {}


func _ready():
	set("pause_mode", 2)  # this script runs on through a pause, in either generation
	set("process_mode", 3)
	for child in get_children():
		child.set("pause_mode", 1)
		child.set("process_mode", 1)
		_events[str(child.name)] = []
		listen(child.get_node("Brain"), "episode_ended", [str(child.name)])
	$Endless/Brain.resets = false
	$Restarted/Brain.resets = false
	$Renamed/Agent.action_name = "hop"
	$Broken/Agent.value = NAN
	$Lonely/Agent.free()


func _physics_process(_delta):
	_ticks += 1
	match _ticks:
		30:
			$Resting/Brain.active = false
			$Restarted/Brain.restart()
			$Bereaved/Agent.queue_free()
			$Doomed.queue_free()
		32:
			_acts["resting"] = [$Resting/Agent.acts]
		50:
			_acts.resting += [$Resting/Agent.acts, $Resting/Agent.is_driven()]
			$Resting/Brain.active = true
		60:
			_acts["paused"] = [$Plain/Agent.acts]
			get_tree().paused = true
		70:
			_acts.paused.append($Plain/Agent.acts)
			get_tree().paused = false
		130:
			_report()


func _on_event(_agent, succeeded, metrics, who):
	_events[who].append([succeeded, metrics.get("age")])


func _report():
	var report = {"events": _events, "acts": _acts, "agents": {}}
	for agent in get_tree().get_nodes_in_group("agents"):
		var counts = {"resets": agent.resets, "acts": agent.acts, "looks": agent.looks, "move": agent.move}
		report.agents[str(agent.get_parent().name)] = counts
	print("REPORT ", json(report))
	get_tree().quit()
