# Godot 4.0 to 4.2.1 have no `--import`, and `--quit` leaves in mid-scan. This leaves once all is imported.
@tool
extends SceneTree

const QUIET_FRAMES: int = 10  # an import may add files, which start another scan

var _files: Node
var _scanned: bool = false
var _quiet_frames: int = 0


func _initialize() -> void:
	_files = root.find_children("*", "EditorFileSystem", true, false)[0]
	var _error: int = _files.connect("sources_changed", _on_scanned)


func _on_scanned(_changed: bool) -> void:
	_scanned = true


func _process(_delta: float) -> bool:
	_quiet_frames = _quiet_frames + 1 if _scanned and not _files.call("is_scanning") else 0
	if _quiet_frames == QUIET_FRAMES:
		printerr("[anna] done")
		var _error: int = OS.kill(OS.get_process_id())  # a headless editor may hang on its way out
	return false
