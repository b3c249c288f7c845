"""Installs what the suites need: Debian packages, and Python ones in an environment of their own."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from .model import HERE, UsageError


def user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


DATA = Path(
    os.environ.get("VULCL_DATA_DIR") or user_folder("XDG_DATA_HOME", ".local/share") / "vulcl"
).absolute()


def call(*command: str | Path, cwd: Path | None = None) -> None:
    if subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False).returncode:
        raise UsageError(f"set-up failed: {' '.join(map(str, command))}")


def set_up(function: str, *arguments: str | Path) -> None:
    """Calls a function of the project's set-up script."""
    call(
        "bash",
        "-euo",
        "pipefail",
        "-c",
        '. "$1" && "${@:2}"',
        "bash",
        HERE.parents[1] / "icd/setup.sh",
        function,
        *arguments,
    )


def debian(*packages: str) -> None:
    set_up("need_packages", *packages)


def python(*requirements: str) -> Path:
    """Returns the interpreter of the environment that has them."""
    environment = DATA / "suites/python"
    set_up("need_python_packages", environment, *requirements)
    return environment / "bin/python"


def unpacked(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` completes once."""
    folder = DATA / "suites" / name
    if not folder.is_dir():
        print(f"unpacking {name} into {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
            partial = Path(staging, name)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder
