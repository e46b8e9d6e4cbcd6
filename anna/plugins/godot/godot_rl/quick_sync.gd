# Godot 4's main loop for a game with a Sync node. It edits that node's script, in memory only, to save time:
# - The node blocks until the trainer's message comes, where it would poll, and take a core from the learner.
# - It does not pause the tree and resume it within each decision's tick, which visits every node twice.
# A script that differs from the plugin's in these places is left as it is. Line numbers stay the same.
extends SceneTree

const _POLL: String = "while stream.get_available_bytes() == 0:"
const _READ: String = "var message = stream.get_string()"
const _PAUSE: String = "(if connected:\\s+)(get_tree\\(\\)\\.set_pause\\(true\\))"

var notices_pauses: bool = false  # some node's script could tell, so the Sync node pauses as usual

var _checked: Dictionary = {}  # scripts, by id


func _initialize() -> void:
	for node in root.find_children("*", "", true, false):
		if node.has_method("_get_dict_json_message") and node.get_script() is GDScript:
			_edit(node.get_script())
	node_added.connect(_check)


func next_message(stream: StreamPeerTCP) -> String:
	var header: Array = stream.get_data(4)
	if header[0] == OK:
		return stream.get_string(header[1].decode_u32(0))
	quit()
	return '{"type": "close"}'


func _edit(script: GDScript) -> void:
	var code: String = script.source_code
	if code.count(_POLL) == 1 and code.count(_READ) == 1:
		code = code.replace(_POLL, "while false:")
		code = code.replace(_READ, 'var message = get_tree().call("next_message", stream)')
	if code.rfind("await ") < code.find("func _physics_process"):  # or else a pause may outlast its tick
		code = RegEx.create_from_string(_PAUSE).sub(code, '$1if get_tree().get("notices_pauses"): $2')
	if code != script.source_code:
		script.source_code = code
		script.reload(true)


func _check(node: Node) -> void:
	var script: Script = node.get_script()
	while script != null and not _checked.has(script.get_instance_id()):
		_checked[script.get_instance_id()] = true
		var code: String = script.source_code.to_lower()
		if not script is GDScript or code == "" or "paused" in code or "can_process" in code:
			notices_pauses = true
		script = script.get_base_script()
