"""The processes of one test: they share a log, a scratch folder and a time limit."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event

# A driver that fails can print without end.
LOG_LIMIT_BYTES = 64 << 20


class TimedOut(Exception):
    pass


class Crashed(Exception):
    pass


class Interrupted(Exception):
    pass


@dataclass(frozen=True)
class Output:
    code: int
    text: str
    """Both stdout and stderr."""


@dataclass(frozen=True)
class Session:
    log: Path
    scratch: Path
    environment: Mapping[str, str]
    deadline: float
    interrupted: Event

    def note(self, line: str) -> None:
        with self.log.open("a", encoding="utf-8") as log:
            print(line, file=log)

    def run(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str | Path] | None = None,
        cwd: Path | None = None,
    ) -> Output:
        own = {name: str(value) for name, value in (env or {}).items()}
        self.note(
            "$ " + shlex.join([*(f"{name}={value}" for name, value in own.items()), *map(str, command)])
        )
        with self.log.open("a+b") as log:
            start = log.tell()
            process = subprocess.Popen(
                command,
                env={**self.environment, **own},
                cwd=cwd or self.scratch,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                code = self._wait(process)
            finally:
                # The group also holds what the test started, such as a compiler that hangs.
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            if code < 0:
                raise Crashed(signal.strsignal(-code))
            log.seek(start)
            return Output(code, log.read().decode(errors="replace"))

    def _wait(self, process: subprocess.Popen[bytes]) -> int:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(0.1)
            if self.interrupted.is_set():
                raise Interrupted
            if time.monotonic() > self.deadline:
                raise TimedOut
            if self.log.stat().st_size > LOG_LIMIT_BYTES:
                raise Crashed("stopped for printing too much")
