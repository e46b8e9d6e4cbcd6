@tool
extends ScrollContainer
## Lays the dock out, and runs the command that anna gave for each button.

const FactsBox := preload("facts_box.gd")
const FindingsBox := preload("findings_box.gd")
const Job := preload("job.gd")
const JobBox := preload("job_box.gd")
const MarksBox := preload("marks_box.gd")
const NavigatorNode := preload("navigator_node.gd")
const SavePrompt := preload("save_prompt.gd")
const Session := preload("session.gd")
const Widgets := preload("widgets.gd")

const _TITLES := {
	"playtest": "Playtest",
	"train": "Train",
	"watch": "Watch",
	"record": "Record",
	"export": "Export",
	"navigator": "Add navigator",
}
const _SETTLING_SECONDS := 0.3  # so that leafing through scenes starts nothing

var session := Session.new()
var findings := FindingsBox.new()

var _facts := FactsBox.new()
var _jobs := JobBox.new()
var _save_prompt := SavePrompt.new()
var _timer := Timer.new()
var _buttons := {}  # by action
var _is_outdated := true


func _init() -> void:
	name = "anna"
	horizontal_scroll_mode = SCROLL_MODE_DISABLED
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED  # a node named Floor must stay Floor
	var column := VBoxContainer.new()
	column.size_flags_horizontal = SIZE_EXPAND_FILL
	column.size_flags_vertical = SIZE_EXPAND_FILL
	for part: Node in [column, session, _save_prompt, _timer]:
		add_child(part)
	var actions := Widgets.row(column)
	for action: String in _TITLES:
		var pressed := _save_prompt.ensure_saved.bind(_run_action.bind(action))
		_buttons[action] = Widgets.button(actions, _TITLES[action], "", pressed)
	Widgets.heading(column, "Mark the selection")
	for part: Control in [MarksBox.new(), HSeparator.new(), _facts, _jobs, findings]:
		column.add_child(part)

	_timer.one_shot = true
	_timer.timeout.connect(_read_if_outdated)
	visibility_changed.connect(_read_soon)
	session.changed.connect(_show_session)
	_facts.refresh_requested.connect(_save_prompt.ensure_saved.bind(note_saving))
	findings.run_requested.connect(_on_run_requested)


func _ready() -> void:
	follow_scene()


func come_to_front() -> void:
	var tab: Node = self
	while tab and tab.get_parent() is not TabContainer:
		tab = tab.get_parent()
	if tab:
		tab.call("show")


func follow_scene() -> void:
	var root := EditorInterface.get_edited_scene_root()
	session.open(root.scene_file_path if root else "")
	_outdate()


func note_saving() -> void:
	session.forget_inspections()
	var root := EditorInterface.get_edited_scene_root()
	if root and root.scene_file_path != session.scene:
		follow_scene()
	_outdate()


func _outdate() -> void:
	_is_outdated = true
	_read_soon()


func _read_soon() -> void:
	if _timer.is_inside_tree():
		_timer.start(_SETTLING_SECONDS)


# Reading starts the game, so a hidden dock reads nothing.
func _read_if_outdated() -> void:
	if _is_outdated and session.scene and is_visible_in_tree():
		_is_outdated = false
		session.read()


func _show_session() -> void:
	_facts.show_session(session)
	var actions: Dictionary = session.state.get("actions", {})
	for action: String in _buttons:
		var button: Button = _buttons[action]
		var offer: Dictionary = actions.get(action, {})
		var lacks_measures := action == "navigator" and not session.inspection
		button.disabled = _jobs.is_busy() or not offer.get("arguments") or lacks_measures
		button.tooltip_text = offer.get("hint", "")
	findings.show_playtest(session.state["playtest"] if session.state.get("playtest") else {}, _jobs.is_busy())


func _run_action(action: String) -> void:
	if (_buttons[action] as Button).disabled:  # it may have changed while the scenes were saved
		return
	var offer: Dictionary = session.state["actions"][action]
	var job := _run(_TITLES[action], offer["arguments"], action in ["export", "record"])
	_facts.fold()
	if action == "navigator":
		job.ended.connect(_add_navigator.bind(job, offer["script"], session.scene, session.inspection))


func _on_run_requested(title: String, arguments: PackedStringArray) -> void:
	if title == "Replay":
		_save_prompt.ensure_saved(_run.bind(title, arguments, true))
	else:
		_run(title, arguments, false)


func _run(title: String, arguments: PackedStringArray, shows_log: bool) -> Job:
	var job := session.start(arguments)
	_jobs.follow(job, "%s: %s" % [title, session.scene.get_file()], shows_log)
	job.ended.connect(_on_job_ended)
	_show_session()
	return job


func _on_job_ended() -> void:
	EditorInterface.get_resource_filesystem().scan()
	_show_session()
	_outdate()


func _add_navigator(job: Job, script: String, scene: String, inspection: Dictionary) -> void:
	if job.exit_code == 0:
		EditorInterface.open_scene_from_path(scene)  # the user may have gone to another meanwhile
		NavigatorNode.add(load(script), inspection)
