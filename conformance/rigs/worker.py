"""Talks to `vulcl-rig-worker`. One process builds many programs, since it is slow to start under qemu."""

import json
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from threading import Timer
from typing import Any, TextIO

MARK = "rig-worker: "


@dataclass(frozen=True)
class Event:
    fields: Mapping[str, Any]
    printed_before: str
    """What the Vulkan driver and the validation layer printed since the last event."""


class Worker:
    """Starts its process again after a crash or a hang, which it reports as a fault."""

    def __init__(self, command: list[str], seconds: float, log: TextIO) -> None:
        self.command, self.seconds, self.log = command, seconds, log
        self.process: subprocess.Popen[str] | None = None

    def start(self) -> list[Event]:
        """The last event is `device`, unless the worker did not start."""
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        return list(self.events_until("device"))

    def perform(self, job: Mapping[str, Any]) -> list[Event]:
        if self.process is None:
            greeting = self.start()
            if self.process is None:
                return greeting
        assert self.process.stdin
        with suppress(BrokenPipeError):
            print(json.dumps(job), file=self.process.stdin, flush=True)
        return list(self.events_until("done"))

    def events_until(self, last: str) -> Iterator[Event]:
        while self.process:
            event = self.next_event(self.process)
            yield event
            if event.fields["event"] == last:
                return

    def next_event(self, process: subprocess.Popen[str]) -> Event:
        assert process.stdout
        printed: list[str] = []
        deadline, timer = time.monotonic() + self.seconds, Timer(self.seconds, process.kill)
        timer.start()
        try:
            for line in process.stdout:
                self.log.write(line)
                if line.startswith(MARK):
                    return Event(json.loads(line.removeprefix(MARK)), "".join(printed))
                printed.append(line)
        finally:
            timer.cancel()
        code = process.wait()
        self.stop()
        ending = f"crashed with signal {-code}" if code < 0 else f"ended with status {code}"
        ending = f"was stopped after {self.seconds:g} s" if time.monotonic() >= deadline else ending
        last_words = "".join(printed[-5:]).strip()
        return Event({"event": "fault", "message": f"the worker {ending}\n{last_words}"}, "".join(printed))

    def stop(self) -> None:
        if self.process:
            with suppress(BrokenPipeError), self.process:
                self.process.kill()
            self.process = None
