"""Builds the chosen programs on one rig."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from . import machines, outcomes
from .catalogue import Rig
from .outcomes import Outcome
from .programs import Program
from .worker import Worker

CHECKED_AND_UNCACHED = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_KHRONOS_VALIDATION_REPORT_FLAGS": "error,warn",
    "VK_KHRONOS_VALIDATION_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
    # Either of these would let a second kernel with the same fault pass.
    "VK_KHRONOS_VALIDATION_ENABLE_MESSAGE_LIMIT": "false",
    "VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING": "false",
    "VULCL_LOG": "error",
    "VULCL_CACHE_MB": "0",
    # A pipeline that is made in the background would print among another kernel's lines.
    "VULCL_SPECIALISE": "none",
    "MESA_SHADER_CACHE_DISABLE": "true",
}


@dataclass
class Trial:
    rig: Rig
    device: str = ""
    profile: str = ""
    features: set[str] = field(default_factory=set)
    outcomes: list[Outcome] = field(default_factory=list)


def worker_command(rig: Rig) -> list[str]:
    return machines.command(rig, [machines.WORKER], {**CHECKED_AND_UNCACHED, **rig.driver.verbose_env})


def tell(rig: Rig, outcome: Outcome, tells_all: bool) -> None:
    if outcome.faults:
        line = "FAILED: " + "\n".join(outcome.faults).replace("\n", "\n    ")
    elif outcome.lacks:
        line = f"skipped: the device lacks {outcome.lacks}"
    else:
        line = "right" if rig.executes else f"{outcome.instructions} instructions, {outcome.spills} spills"
    if outcome.faults or tells_all:
        sys.stderr.write(f"{rig.name} {outcome.name} {line}\n")


def run(
    rig: Rig, choose: Callable[[Rig, set[str]], list[Program]], seconds: float, logs: Path, tells_all: bool
) -> Trial:
    trial = Trial(rig)

    def note(found: list[Outcome]) -> None:
        trial.outcomes += found
        for outcome in found:
            tell(rig, outcome, tells_all)

    with (logs / f"{rig.name}.log").open("w", buffering=1) as log:
        worker = Worker(worker_command(rig), seconds, log)
        try:
            greeting = worker.start()[-1]
            if greeting.fields["event"] != "device":
                note([Outcome("start", [greeting.fields["message"]])])
                return trial
            if messages := outcomes.validation_messages(greeting.printed_before):
                note([Outcome("start", messages)])
            trial.device, trial.profile = greeting.fields["name"], greeting.fields["profile"]
            trial.features = set(greeting.fields["features"])
            for program in choose(rig, trial.features):
                print(f"==== {program.name}", file=log)
                source = program.file.read_text(errors="replace")
                job = {"source": source, "options": program.options, "needs": program.needs}
                events = worker.perform(job | {"executes": rig.executes})
                note(outcomes.of_program(program.name, events, rig.driver.statistics))
        finally:
            worker.stop()
    return trial
