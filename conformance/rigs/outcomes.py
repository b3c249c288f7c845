"""Reads what became of each kernel from a worker's events."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from .catalogue import Statistics
from .worker import Event

VALIDATION_MESSAGE = re.compile(
    r"^.*Validation (?:Error|Warning|Performance Warning).*(?:\n.+){0,3}", re.MULTILINE
)


@dataclass
class Outcome:
    name: str
    """A kernel's, behind its program's; or that of a program whose kernels were not reached."""
    faults: list[str] = field(default_factory=list)
    lacks: str | None = None
    instructions: int = 0
    spills: int = 0

    @property
    def is_built(self) -> bool:
        return not self.faults and self.lacks is None


def validation_messages(printed: str) -> list[str]:
    return VALIDATION_MESSAGE.findall(printed)


def count(outcome: Outcome, printed: str, statistics: Statistics) -> None:
    """Takes the first pipeline's numbers. Without any, nothing shows that the driver compiled the kernel."""
    pipelines = list(re.finditer(statistics.instructions, printed, re.MULTILINE))
    if not pipelines:
        outcome.faults.append("the driver printed no statistics of a pipeline")
        return
    outcome.instructions = int(pipelines[0][1])
    # A driver prints its spills no later than on the line of the instructions.
    first = printed[: pipelines[0].end()] + printed[pipelines[0].end() :].partition("\n")[0]
    spills = re.finditer(statistics.spills, first, re.MULTILINE)
    outcome.spills = sum(int(match[1]) if match.groups() else 1 for match in spills)


def of_program(program: str, events: Iterable[Event], statistics: Statistics | None) -> list[Outcome]:
    outcomes, texts = [Outcome(program)], [""]
    for event in events:
        texts[-1] += event.printed_before
        match event.fields["event"]:
            case "kernel":
                outcomes.append(Outcome(f"{program}:{event.fields['name']}"))
                texts.append("")
            case "fault":
                outcomes[-1].faults.append(event.fields["message"].strip())
            case "lacks":
                outcomes[-1].lacks = event.fields["feature"]
    for outcome, printed in zip(outcomes, texts, strict=True):
        if outcome.faults:
            outcome.faults += re.findall(r"^vulcl: .*", printed, re.MULTILINE)
        outcome.faults += validation_messages(printed)
        if statistics and outcome.is_built and outcome is not outcomes[0]:
            count(outcome, printed, statistics)
    whole, kernels = outcomes[0], outcomes[1:]
    if whole.is_built and not kernels:
        whole.faults.append("the program has no kernel")
    return kernels if whole.is_built else outcomes
