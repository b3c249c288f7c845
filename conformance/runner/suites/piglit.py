"""piglit's OpenCL tests. The package takes 2 GB, so only they are unpacked."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import packages
from ..model import Request, Status, Test
from ..session import Session

WANTED = (
    "*/tests/cl/program/*",
    "*/generated_tests/cl/*",
    "*/bin/cl-*",
    "*/libpiglitutil.*",
    "*/libpiglitutil_cl.*",
)
PROGRAM_FOLDERS = {"tests/cl/program": "", "generated_tests/cl": "generated/"}


def tests(_: Request) -> Iterator[Test]:
    folder = packages.unpacked(
        "piglit", lambda folder: packages.set_up("unpack_package", "piglit", folder, *WANTED)
    )
    root = next(folder.glob("usr/lib/*/piglit"))
    tester = root / "bin/cl-program-tester"
    for binary in sorted(root.glob("bin/cl-*")):
        kind, name = binary.name.removeprefix("cl-").split("-", 1)
        if binary != tester and kind != "interop":
            yield Test(f"piglit/{kind}/{name}", partial(run, root, [binary]))
    for source, prefix in PROGRAM_FOLDERS.items():
        for path in sorted((root / source).rglob("*")):
            if path.suffix in (".cl", ".program_test"):
                name = path.relative_to(root / source).with_suffix("").as_posix()
                yield Test(f"piglit/{prefix}{name}", partial(run, root, [tester, path]))


def run(root: Path, command: list[Path], session: Session) -> Status:
    output = session.run(command, {"LD_LIBRARY_PATH": root / "lib", "PIGLIT_SOURCE_DIR": root}, cwd=root)
    reports = [json.loads(line) for line in re.findall(r"^PIGLIT: (.*)", output.text, re.MULTILINE)]
    match [report["result"] for report in reports if "result" in report]:
        case ["pass" | "warn"] if output.code == 0:
            return "pass"
        case ["skip"]:
            return "skip"
        case _:
            return "fail"
