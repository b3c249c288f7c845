"""Suites whose tests are the functions of one of our scripts in `checks/`."""

import ast
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from ..model import HERE, Status, Test, verdict
from ..session import Session

NUMPY = "numpy>=2,<3"


def tests(folder: str, python: Path, script: str, env: Mapping[str, str | Path]) -> Iterator[Test]:
    """A test is a top-level function `check_NAME`. They are read, not imported: imports would be slow."""
    path = HERE / "checks" / script
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("check_"):
            yield Test(
                f"{folder}/{node.name.removeprefix('check_')}", partial(run, [python, path, node.name], env)
            )


def run(command: list[str | Path], env: Mapping[str, str | Path], session: Session) -> Status:
    return verdict(session.run(command, env).code == 0)
