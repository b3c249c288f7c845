"""Patterns of test names, and the committed lists of them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from .model import HERE


def significant_lines(path: Path) -> list[str]:
    lines = (line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def read_list(name: str) -> list[str]:
    return significant_lines(HERE / "lists" / f"{name}.txt")


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A pattern is a glob that names a test, or a folder above it."""
    return any(fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*") for pattern in patterns)


def reaches(folder: str, patterns: Iterable[str]) -> bool:
    """Whether some test under `folder` could match."""
    parts = folder.split("/")
    return any(all(map(fnmatchcase, parts, pattern.split("/"))) for pattern in patterns)
