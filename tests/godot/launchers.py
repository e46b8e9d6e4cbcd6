"""Stand-ins that start a real Godot as Flatpak, macOS and Windows would."""

import sys

from tests.plugins.godot.projects import script

APP = "org.godotengine.Godot"
# Of the real one: it finds a user's apps, then replaces XDG_DATA_HOME, whatever --env has said.
# It hides the temporary folder unless --filesystem names it.
_FLATPAK = """#!{python} -IS
import os, sys, tempfile

env, (verb, *words) = dict(os.environ), sys.argv[1:]
data = env.get("XDG_DATA_HOME") or env["HOME"] + "/.local/share"
app = (env.get("FLATPAK_USER_DIR") or data + "/flatpak") + "/app/{app}"
if not os.path.isdir(app):
    sys.exit("error: app/{app}/x86_64/stable not installed")
if verb == "info":
    print("[Application]\\nname={app}\\ncommand=godot")
    sys.exit()
at = words.index("{app}")
options, arguments = dict(word.split("=", 1) for word in words[:at]), words[at + 1 :]
if options.get("--filesystem") != tempfile.gettempdir():
    hidden = os.path.join(tempfile.gettempdir(), "anna-")
    arguments = [word.replace(hidden, "/nowhere/") for word in arguments]
env |= dict(PATH=app + ":/usr/bin:/bin", XDG_DATA_HOME=env["HOME"] + "/.var/app/{app}/data")
os.execvpe(options.get("--command", "godot"), ["godot", *arguments], env)
"""


def flatpak(home, godot_bin):
    """Install Godot for the user, and return the launcher that Flatpak exports."""
    program = script(home / "tools/flatpak", _FLATPAK.format(python=sys.executable, app=APP))
    installation = home / ".local/share/flatpak"
    script(installation / "app" / APP / "godot", f'#!/bin/sh\nexec "{godot_bin}" "$@"\n')
    line = f'exec {program} run --branch=stable --arch=x86_64 {APP} "$@"'
    return script(installation / "exports/bin" / APP, f"#!/bin/sh\n{line}\n")


def with_variables(path, assignments, godot_bin, arguments=""):
    return script(path, f'#!/bin/sh\n{assignments} exec "{godot_bin}" {arguments} "$@"\n')
