# SPDX-License-Identifier: GPL-2.0
"""A bash that takes commands one at a time, as from a reader at a terminal."""

import contextlib
import os
import select
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PATIENCE = 180  # seconds for one command
SETTLING = 30  # seconds for a job that never sleeps

# The status is None if the command did not end.
Result = tuple[int | None, str]


def processes() -> Iterator[tuple[int, str, int, int]]:
    """Yields each one's id, state, group and session."""
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            state, _, group, session = Path(f"/proc/{name}/stat").read_text() \
                .rpartition(")")[2].split()[:4]
            yield int(name), state, int(group), int(session)


def settle(job: int) -> bool:
    """Waits until all of the job sleeps, as a server that is ready does. False if it has ended."""
    deadline, quiet = time.monotonic() + SETTLING, 0
    while quiet < 3 and time.monotonic() < deadline:
        time.sleep(0.1)
        states = {state for _, state, group, _ in processes() if group == job} - {"Z"}
        if not states:
            return False
        quiet = quiet + 1 if states == {"S"} else 0
    return True


class Shell:
    def __init__(self, wrapper: list[str], folder: Path) -> None:
        self.channel, far_end = socket.socketpair()
        with far_end:
            self.bash = subprocess.Popen(
                [*wrapper, "bash"], cwd=folder, stdin=far_end.fileno(), stdout=far_end.fileno(),
                stderr=subprocess.DEVNULL, start_new_session=True)
        self.stuck = False
        # Job control gives each job a process group, and lets it see SIGINT.
        self.require("set -m -o pipefail")

    def close(self) -> None:
        for pid, _, _, session in processes():
            if session == self.bash.pid:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.bash.wait()
        self.channel.close()

    def evaluate(self, text: str, log: str, answer: str) -> int | None:
        if self.stuck:
            return None
        line = f"eval {shlex.quote(text)} </dev/null >>{log} 2>&1; echo {answer}\n"
        self.channel.sendall(line.encode())
        ready = select.select([self.channel], [], [], PATIENCE)[0]
        reply = self.channel.recv(64) if ready else b""
        self.stuck = not reply
        return int(reply) if reply else None

    def run(self, text: str) -> Result:
        with tempfile.NamedTemporaryFile() as log:
            return self.evaluate(text, log.name, "$?"), log.read().decode(errors="replace")

    def require(self, text: str) -> None:
        status, output = self.run(text)
        if status != 0:
            raise RuntimeError(f"{text}: {output}")

    def start(self, text: str, interrupt: bool = False) -> Result:
        with tempfile.NamedTemporaryFile() as log:
            job = self.evaluate(f"{{ {text}\n}} &", log.name, "$!")
            status = None if job is None else 0
            if job and (not (running := settle(job)) or interrupt):
                if running:
                    time.sleep(1)
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(job, signal.SIGINT)
                status = self.evaluate(f"wait {job}", log.name, "$?")
            if interrupt and status == 128 + signal.SIGINT:
                status = 0
            return status, log.read().decode(errors="replace")

    def interrupt(self, text: str) -> Result:
        return self.start(text, interrupt=True)
