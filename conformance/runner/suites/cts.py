"""The Khronos conformance test suite, from binaries that the user built, by `lists/cts.txt`."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..model import Request, Status, Test, UsageError
from ..selection import matches, reaches, read_list
from ..session import Session

NAME = "{test}"


def tests(request: Request) -> Iterator[Test]:
    if request.cts is None:
        raise UsageError("the CTS needs --cts DIR, the directory where it was built")
    binaries = {path.name: path for path in request.cts.absolute().rglob("test_*") if path.is_file()}
    for line in read_list("cts"):
        group, binary, wanted, arguments = (field.split() for field in line.split("|"))
        folder = f"cts/{group[0]}"
        if not reaches(folder, request.patterns):
            continue
        if binary[0] not in binaries:
            raise UsageError(f"{folder} needs {binary[0]}, which is not under {request.cts}")
        path = binaries[binary[0]]
        for name in expand(path, wanted):
            words = arguments if NAME in arguments else [*arguments, NAME]
            command = [str(path), *(name if word == NAME else word for word in words)]
            yield Test(f"{folder}/{name}", partial(run, command))


def expand(binary: Path, wanted: list[str]) -> list[str]:
    if not any("*" in pattern for pattern in wanted):
        return wanted
    listing = subprocess.run(
        [binary, "--list"], cwd=binary.parent, capture_output=True, text=True, timeout=60, check=False
    )
    names = [line.strip() for line in listing.stdout.splitlines() if line.startswith("\t")]
    if not names:
        raise UsageError(f"`{binary} --list` names no tests: {listing.stderr.strip()}")
    return [name for name in names if matches(name, wanted)]


def run(command: list[str], session: Session) -> Status:
    report = session.scratch / "results.json"
    # Some tests open files that lie beside their binary.
    output = session.run(command, {"CL_CONFORMANCE_RESULTS_FILENAME": report}, cwd=Path(command[0]).parent)
    if output.code:
        return "fail"
    statuses = set(json.loads(report.read_text())["results"].values())
    return "fail" if "fail" in statuses or not statuses else "pass" if "pass" in statuses else "skip"
