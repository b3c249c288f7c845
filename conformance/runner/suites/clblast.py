"""CLBlast's correctness tests, which compare each routine, in every precision, with the host's BLAS."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import packages
from ..model import Request, Status, Test, verdict
from ..session import Session

PREFIX = "clblast_test_"


def tests(_: Request) -> Iterator[Test]:
    packages.debian("clblast-tests")
    for binary in sorted(Path("/usr/bin").glob(f"{PREFIX}x*")):
        yield Test(f"clblast/{binary.name.removeprefix(PREFIX)}", partial(run, binary))


def run(binary: Path, session: Session) -> Status:
    output = session.run([binary, "-q"])
    text = re.sub(r"\x1b\[[0-9;]*m", "", output.text)
    passed, failed = (
        sum(map(int, re.findall(rf"(\d+) test\(s\) {word}", text))) for word in ("passed", "failed")
    )
    # CLBlast counts a case whose kernel did not build as skipped, and marks it with a backslash.
    unbuilt = re.search(r"^ +\S*\\\S*$", text, re.MULTILINE)
    return verdict(output.code == 0 and passed > 0 and failed == 0 and not unbuilt)
