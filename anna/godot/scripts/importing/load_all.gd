# Loads the resources named in ANNA_RESOURCES, one to a line, and all that they depend on.
# Typed throughout, because a project may treat any warning as an error.
extends SceneTree

var _seen: Dictionary = {}
var _kept: Array = []  # so that each is loaded only once


func _initialize() -> void:
	call_deferred("_load_all")


func _load_all() -> void:
	printerr("[anna] started")
	var paths: Array = Array(Marshalls.base64_to_utf8(OS.get_environment("ANNA_RESOURCES")).split("\n"))
	while paths.size() > 0:
		_visit(str(paths.pop_front()))
	print("[anna] done: ", _seen.size())
	quit(0)


func _visit(path: String) -> void:
	if _seen.has(path):
		return
	_seen[path] = true
	if not ResourceLoader.exists(path):
		printerr("[anna] failed: ", path)
		return
	var dependencies: Array = Array(ResourceLoader.get_dependencies(path))
	while dependencies.size() > 0:
		_visit(_path_of(str(dependencies.pop_front())))
	var resource: Resource = load(path)
	_kept.append(resource)
	if resource == null:
		printerr("[anna] failed: ", path)
	else:
		print("[anna] ok: ", path)
		if path.ends_with(".cs"):  # it loads even if it was never built, and only this prints an error
			resource.call("can_instantiate" if resource.has_method("can_instantiate") else "can_instance")


# Godot 4 gives "uid::type::path", and goes by the uid where it knows it.
func _path_of(dependency: String) -> String:
	var parts: Array = Array(dependency.split("::"))
	var first: String = str(parts[0])
	return str(parts[2]) if parts.size() > 2 and not ResourceLoader.exists(first) else first
