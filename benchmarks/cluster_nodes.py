"""A Ray cluster of two nodes on one machine, for tests and benchmarks. It needs Linux and root.

Ray asks the network for cloud metadata and for its own address, so every Ray process, drivers included,
runs in a network namespace whose one link leads to the other. Each node also has a process namespace, which
ends whole when its first process does.
"""

import os
import secrets
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from anna.core.system.files import cache_dir

HEAD, SECOND = "192.0.2.1", "192.0.2.2"
ADDRESS = f"{HEAD}:6379"

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",  # on a busy machine, Ray's usual 15 would starve the workers
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "OMP_NUM_THREADS": "1",
}
_OWN_PROCESSES = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")


class NoNamespacesError(Exception):
    """This machine, or this user, cannot make them."""


class Node:
    def __init__(self, host: str, namespace: str, env: Mapping[str, str]) -> None:
        self.host, self.namespace, self.env = host, namespace, env
        self._unshare: Any = None

    def start(self, arguments: Sequence[str], hidden: Sequence[Path]) -> None:
        """It lasts until its input closes, as that does however this process ends."""
        ray = [sys.executable, "-m", "ray.scripts.scripts", "start", f"--node-ip-address={self.host}"]
        ray += ["--disable-usage-stats", "--include-log-monitor=false", "--object-store-memory=100000000"]
        steps = [["mount", "-t", "tmpfs", "none", str(folder)] for folder in (*hidden, Path("/dev/shm"))]
        if (kernels := cache_dir() / "kernels").exists():  # compiling them again would prove nothing
            own_cache = self.env["ANNA_CACHE_DIR"]
            steps += [["mkdir", "-p", own_cache], ["cp", "-r", str(kernels), own_cache]]
        script = " && ".join([*map(shlex.join, [*steps, [*ray, *arguments]]), "echo READY", "read _"])
        self._unshare = psutil.Popen(
            ["ip", "netns", "exec", self.namespace, *_OWN_PROCESSES, "sh", "-c", script],
            env=self.env,
            cwd="/",
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = ""
        while not output.endswith("READY\n"):
            output += (line := self._unshare.stdout.readline())
            if not line:
                raise subprocess.SubprocessError(f"Ray did not start on {self.host}:\n{output}")

    @property
    def is_up(self) -> bool:
        return self._unshare is not None

    @property
    def inside(self) -> list[str]:
        """What begins a command that runs on this node."""
        return ["nsenter", f"--target={self._unshare.children()[0].pid}", "--net", "--mount", "--pid"]

    def command_lines(self) -> list[str]:
        lines = []
        for process in self._unshare.children(recursive=True):
            with suppress(psutil.Error):
                lines.append(" ".join(process.cmdline()))
        return lines

    def kill(self) -> None:
        """All of its processes, at once and without warning."""
        if unshare := self._unshare:
            self._unshare = None
            for first in unshare.children():
                first.kill()
            unshare.communicate()


class TwoNodes:
    """Keep projects in `home`, which the second node cannot see."""

    def __init__(self, home: Path, cores: tuple[int, int], second_env: Mapping[str, str]) -> None:
        self.home, self._cores = home, cores
        name = f"anna-{secrets.token_hex(4)}"
        env = {k: v for k, v in os.environ.items() if not k.startswith(("ANNA_", "RAY_", "GODOT_BIN"))}
        env |= {**_QUIET, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.head = Node(HEAD, f"{name}-head", {**env, "ANNA_CACHE_DIR": str(home / "cache")})
        own = {"ANNA_CACHE_DIR": str(home / "second" / "cache"), **second_env}
        self.second = Node(SECOND, f"{name}-second", {**env, **own})

    def start_head(self) -> None:
        own = ["--head", "--include-dashboard=false", "--no-monitor", f"--temp-dir={self.home / 'ray'}"]
        self.head.start([*own, f"--num-cpus={self._cores[0]}"], [])

    def start_second(self) -> None:
        """Afresh, with an empty disk, unless it is up."""
        if not self.second.is_up:
            self.set_link("up")
            self.second.start([f"--address={ADDRESS}", f"--num-cpus={self._cores[1]}"], [self.home])

    def set_link(self, state: str) -> None:
        """With "down", the second node falls silent, as a machine does that loses its power."""
        _ip(f"-n {self.second.namespace} link set wire {state}")

    def python(self, folder: Path, *arguments: object, **options: Any) -> Any:
        """Start Python on the head. The process that is returned is its parent, and passes on its status."""
        command = [*self.head.inside, "env", f"--chdir={folder}", sys.executable, *map(str, arguments)]
        return psutil.Popen(command, env=self.head.env, text=True, **options)


@contextmanager
def two_nodes(cores: tuple[int, int] = (1, 1), second_env: Mapping[str, str] = {}) -> Iterator[TwoNodes]:
    with ExitStack() as undo:
        home = Path(
            undo.enter_context(TemporaryDirectory(prefix="anna-", dir="/tmp"))
        )  # sockets need it short
        cluster = TwoNodes(home, cores, second_env)
        head, second = cluster.head, cluster.second
        try:
            if not shutil.which("nsenter"):
                raise FileNotFoundError("there is no nsenter")
            subprocess.run([*_OWN_PROCESSES, "true"], check=True, capture_output=True)
            for node in (head, second):
                _ip(f"netns add {node.namespace}")
                undo.callback(_ip, f"netns delete {node.namespace}")
                undo.callback(node.kill)
            _ip(f"-n {head.namespace} link add wire type veth peer name wire netns {second.namespace}")
        except (OSError, subprocess.CalledProcessError) as error:
            raise NoNamespacesError(f"namespaces need root, iproute2 and util-linux: {error}") from error
        for node in (head, second):
            _ip(f"-n {node.namespace} address add {node.host}/30 dev wire")
            _ip(f"-n {node.namespace} link set wire up")
            _ip(f"-n {node.namespace} link set lo up")
        cluster.start_head()
        cluster.start_second()
        yield cluster


def _ip(line: str) -> None:
    subprocess.run(["ip", *line.split()], check=True, capture_output=True)
