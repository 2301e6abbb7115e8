"""Child processes that are restarted when they die, stopped in order, and never outlive their parent."""

import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Self

from forage_cli.failure import CommandError
from forage_cli.terminal import say

_TICK_SECONDS = 0.1
_GRACE_SECONDS = 15
_FIRST_DELAY_SECONDS = 0.2
_LONGEST_DELAY_SECONDS = 15
# A process that lived this long was not in a crash loop.
_STEADY_SECONDS = 10

# Leads the children's process group and reads a pipe from the supervisor. However the supervisor ends, the
# pipe closes; the warden then removes its arguments and kills the group. Every store survives such a kill.
_WARDEN = 'trap "" HUP INT TERM; read -r _; command -p rm -rf -- "$@"; kill -s KILL 0'


class Interrupted(Exception):
    """The user asked the supervisor to stop."""


@dataclass
class _Child:
    command: Sequence[str]
    process: subprocess.Popen[bytes]
    log: Path | None
    started: float
    delay: float = 0
    restart_at: float | None = None


class Supervisor:
    """Does its work while the caller is in `wait_until`. Leaving it stops the children, the newest first."""

    def __init__(
        self,
        environment: Mapping[str, str],
        leftovers: Sequence[Path],
        on_change: Callable[[dict[str, int]], None],
    ) -> None:
        """`leftovers` are removed at the end; `on_change` gets the living children's pids by name."""
        # Until the caller sets this, a child that dies ends the start: it would only die again.
        self.restarting = False
        self._environment = environment
        self._on_change = on_change
        self._children: dict[str, _Child] = {}
        self._job: subprocess.Popen[bytes] | None = None
        self._interruptions = 0
        # In a group of their own, the children do not get the terminal's Ctrl-C all at once.
        self._warden = subprocess.Popen(
            ["/bin/sh", "-c", _WARDEN, "forage-warden", *leftovers], stdin=subprocess.PIPE, process_group=0
        )

    def __enter__(self) -> Self:
        signal.signal(signal.SIGINT, self._interrupt)
        signal.signal(signal.SIGTERM, self._interrupt)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._job:
            self._stop(self._job, signal.SIGINT)  # so that its progress bar gives the cursor back
        for child in reversed(self._children.values()):
            self._stop(child.process, signal.SIGTERM)
        self._warden.communicate()

    def keep_running(self, name: str, command: Sequence[str], log: Path | None = None) -> None:
        """`log` is where the program reports, if not on the terminal."""
        self._children[name] = _Child(command, self._spawn(command), log, time.monotonic())
        self._announce()

    def run_job(self, command: Sequence[str]) -> int:
        """Run a program to its end and give its exit status."""
        job = self._job = self._spawn(command)
        self.wait_until(lambda: job.poll() is not None)
        return job.returncode

    def wait_until(self, condition: Callable[[], bool]) -> None:
        while not self._interruptions:
            for name, child in self._children.items():
                self._tend(name, child)
            if condition():
                return
            time.sleep(_TICK_SECONDS)
        raise Interrupted

    def _tend(self, name: str, child: _Child) -> None:
        now = time.monotonic()
        if child.restart_at is None and (status := child.process.poll()) is not None:
            ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            if not self.restarting:
                raise CommandError(f"{name} {ending} while starting. See {child.log or 'the lines above'}.")
            earlier = 0 if now - child.started > _STEADY_SECONDS else child.delay
            child.delay = min(max(2 * earlier, _FIRST_DELAY_SECONDS), _LONGEST_DELAY_SECONDS)
            child.restart_at = now + child.delay
            with suppress(OSError):  # the log may lie on a disk that is full
                say(f"{name} {ending}; restarting it in {child.delay:g} s.", "yellow")
            self._announce()
        elif child.restart_at is not None and now >= child.restart_at:
            child.process, child.started, child.restart_at = self._spawn(child.command), now, None
            self._announce()

    def _announce(self) -> None:
        self._on_change(
            {name: child.process.pid for name, child in self._children.items() if child.restart_at is None}
        )

    def _spawn(self, command: Sequence[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command, env=self._environment, stdin=subprocess.DEVNULL, process_group=self._warden.pid
        )

    def _stop(self, process: subprocess.Popen[bytes], request: signal.Signals) -> None:
        process.send_signal(request)
        process.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + _GRACE_SECONDS
        # A second Ctrl-C means now.
        while process.poll() is None and time.monotonic() < deadline and self._interruptions < 2:
            time.sleep(0.02)
        process.kill()
        process.wait()

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self._interruptions += 1
