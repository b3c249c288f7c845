"""pyopencl's own tests, from its source package, and our checks of its arrays on real types."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import packages
from ..model import Request, Status, Test, verdict
from ..selection import reaches
from ..session import Session
from . import scripted

REQUIREMENT = "pyopencl==2026.1.5"
WITH_CACHE = {"PYOPENCL_CTX": "0:0", "PYOPENCL_TEST": "0:0"}
ENVIRONMENT = WITH_CACHE | {"PYOPENCL_NO_CACHE": "1"}


def interpreter() -> Path:
    return packages.python(REQUIREMENT, scripted.NUMPY, "mako", "pytest")


def tests(request: Request) -> Iterator[Test]:
    python = interpreter()
    yield from scripted.tests("pyopencl/real", python, "pyopencl_arrays.py", ENVIRONMENT)
    if all(
        pattern.startswith("pyopencl/real") for pattern in request.patterns if reaches("pyopencl", [pattern])
    ):
        return
    folder = packages.unpacked(REQUIREMENT.replace("==", "-"), partial(unpack_tests, python))
    for path in sorted(folder.glob("test_*.py")):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
                name = f"pyopencl/{path.stem.removeprefix('test_')}/{node.name.removeprefix('test_')}"
                yield Test(name, partial(run, python, path, node.name))


def unpack_tests(python: Path, folder: Path) -> None:
    packages.call(
        python, "-m", "pip", "download", "-q", "--no-deps", "--no-binary=pyopencl", REQUIREMENT, cwd=folder
    )
    (archive,) = folder.iterdir()
    packages.call(
        "tar", "-xf", archive, "--strip-components=2", "--wildcards", "pyopencl-*[0-9]/test/*", cwd=folder
    )
    archive.unlink()


def run(python: Path, path: Path, function: str, session: Session) -> Status:
    command = [
        python,
        "-m",
        "pytest",
        "-q",
        "-rs",
        "--tb=short",
        "-p",
        "no:cacheprovider",
        f"{path}::{function}",
    ]
    environment = WITH_CACHE if "cache" in function else ENVIRONMENT
    output = session.run([str(word) for word in command], environment, cwd=path.parent)
    if output.code == 0 and not re.search(r"\d+ x?passed", output.text):
        return "skip"
    return verdict(output.code == 0)
