"""A real editor with the dock, which a test works through hands.gd."""

import json
import os
import queue
import shutil
import subprocess
import threading
from pathlib import Path

import psutil

from anna.godot.project import find_project
from anna.plugins.godot.init.project_file import enable_plugin
from tests.conftest import engine_path

PATIENCE = 300  # seconds


class Editor:
    """`editor.press("Stop")` calls that method of hands.gd. `errors` is what the editor complained of."""

    def __init__(self, root, home, **variables):
        hands = root / "addons/hands"
        hands.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("hands.gd"), hands)
        fields = {"name": "hands", "description": "", "author": "", "version": "", "script": "hands.gd"}
        (hands / "plugin.cfg").write_text("[plugin]\n" + "".join(f'{k}="{v}"\n' for k, v in fields.items()))
        enable_plugin(find_project(root), "res://addons/hands/plugin.cfg")
        folders = {f"XDG_{kind}_HOME": str(home / kind.lower()) for kind in ("CONFIG", "DATA")}
        self.process = psutil.Popen(
            [engine_path("godot4"), "--headless", "--editor", "--frame-delay", "40", "--path", root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | folders | variables,
        )
        self.errors, self._answers = [], queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __getattr__(self, method):
        def call(*arguments):
            self._send(method, *arguments)
            kind, answer = self._answers.get(timeout=PATIENCE)
            assert kind == "ANSWER", f"{method}{arguments}: {answer}\n{self.errors}"
            return json.loads(answer)

        return call

    def descendants(self):
        return self.process.children(recursive=True)

    def quit(self):
        self._send("quit")
        self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()

    def _send(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def _read(self):
        for line in self.process.stdout:
            kind, _, rest = line.partition(" ")
            if kind in ("ANSWER", "STUCK"):
                self._answers.put((kind, rest))
            elif "ERROR" in line or "WARNING" in line:
                self.errors.append(line)
        self._answers.put(("ENDED", ""))
