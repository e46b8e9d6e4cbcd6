# Godot 3's `--quit` leaves before the editor has imported anything. This leaves once it has.
tool
extends SceneTree


func _initialize() -> void:
	var pending: Array = [root]
	while pending:
		var node: Node = pending.pop_back()
		if node.is_class("EditorFileSystem"):
			var _error: int = node.connect("sources_changed", self, "_on_scanned", [], CONNECT_DEFERRED)
			return
		pending += node.get_children()


func _on_scanned(_changed: bool) -> void:
	printerr("[anna] done")
	var _error: int = OS.kill(OS.get_process_id())  # with nothing to draw on, `quit` waits for previews for ever
