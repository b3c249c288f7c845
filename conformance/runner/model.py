"""What a test is, and what it can come to."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from .session import Session

Status = Literal["pass", "skip", "fail", "crash", "timeout"]
STATUSES: tuple[Status, ...] = get_args(Status)
FAILURES: tuple[Status, ...] = ("fail", "crash", "timeout")

HERE = Path(__file__).resolve().parent


class UsageError(Exception):
    """The run cannot start; the message says why."""


@dataclass(frozen=True)
class Test:
    name: str
    """A path that starts with the suite, such as `cts/api/get_platform_info`."""
    body: Callable[[Session], Status]


@dataclass(frozen=True)
class Request:
    """What a suite is told when it is asked for its tests."""

    patterns: list[str]
    cts: Path | None


def verdict(passed: bool) -> Status:
    return "pass" if passed else "fail"
