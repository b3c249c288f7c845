"""The committed result of each test on each device, and the cause of each expected failure.

`expectations/DEVICE/SUITE.txt` has a line `STATUS NAME` for each test. A failure adds the name of a section
of `expectations/causes.ini`.
"""

from collections.abc import Iterable
from configparser import ConfigParser
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from .model import FAILURES, HERE, STATUSES, Status, UsageError
from .results import Result
from .selection import significant_lines

OWNERS = ("ours", "compiler", "vulkan-driver", "suite")
UNEXPLAINED = "?"


@dataclass(frozen=True)
class Cause:
    owner: str
    cause: str
    evidence: str


@dataclass(frozen=True)
class Expectation:
    status: Status
    cause: str = ""


def read_causes(path: Path) -> dict[str, Cause]:
    parser = ConfigParser(interpolation=None)
    parser.read(path, encoding="utf-8")
    causes = {}
    for name in parser.sections():
        cause = Cause(*(parser[name].get(field, "") for field in ("owner", "cause", "evidence")))
        if cause.owner not in OWNERS or not cause.cause or not cause.evidence:
            raise UsageError(
                f"{path}: [{name}] needs a cause, evidence, and an owner out of {', '.join(OWNERS)}"
            )
        causes[name] = cause
    return causes


class Expectations:
    def __init__(self, device: str, folder: Path = HERE / "expectations") -> None:
        self.folder = folder / device
        self.causes = read_causes(folder / "causes.ini")
        self.tests: dict[str, Expectation] = {}
        for path in sorted(self.folder.glob("*.txt")):
            for line in significant_lines(path):
                match line.split():
                    case [status, name, *cause] if status in STATUSES and len(cause) == (status in FAILURES):
                        self.tests[name] = Expectation(STATUSES[STATUSES.index(status)], *cause)
                    case _:
                        raise UsageError(
                            f"{path}: expected `STATUS NAME`, with a cause after a failure: {line}"
                        )

    def cause(self, name: str) -> Cause | None:
        expected = self.tests.get(name)
        return self.causes.get(expected.cause) if expected else None

    def is_new_failure(self, result: Result) -> bool:
        expected = self.tests.get(result.name)
        if result.status not in FAILURES:
            return result.status == "skip" and expected is not None and expected.status == "pass"
        if expected is None or self.cause(result.name) is None:
            return True
        # Whether a doomed test fails or runs out of time depends on the machine. A crash is news.
        return result.status == "crash" and expected.status != "crash"

    def is_mended(self, result: Result) -> bool:
        return result.status == "pass" and self.cause(result.name) is not None

    def record(self, results: Iterable[Result]) -> None:
        """A new failure is written without a cause, and so stays a new failure until it is given one."""
        for result in results:
            old = self.tests.get(result.name, Expectation("pass"))
            cause = (old.cause or UNEXPLAINED) if result.status in FAILURES else ""
            self.tests[result.name] = Expectation(result.status, cause)
        self.folder.mkdir(exist_ok=True)
        by_path = sorted(self.tests.items(), key=lambda test: test[0].split("/"))
        for suite, tests in groupby(by_path, key=lambda test: test[0].split("/")[0]):
            lines = (f"{expected.status} {name} {expected.cause}".rstrip() + "\n" for name, expected in tests)
            (self.folder / f"{suite}.txt").write_text("".join(lines), encoding="utf-8")
