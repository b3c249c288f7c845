"""clinfo and clpeak."""

import re
from collections.abc import Iterator
from functools import partial

from .. import packages
from ..model import Request, Status, Test, verdict
from ..session import Session

CLPEAK_PARTS = (
    "global-bandwidth",
    "compute-sp",
    "compute-dp",
    "compute-integer",
    "transfer-bandwidth",
    "kernel-latency",
)


def tests(_: Request) -> Iterator[Test]:
    packages.debian("clinfo", "clpeak")
    yield Test("tools/clinfo", clinfo)
    for part in CLPEAK_PARTS:
        yield Test(f"tools/clpeak-{part}", partial(clpeak, part))


def clinfo(session: Session) -> Status:
    output = session.run(["clinfo"])
    # clinfo exits with 0 after a query that failed, and shows it in angle brackets.
    faults = re.search(r"<.*(error -?\d+|size mismatch).*>", output.text)
    return verdict(output.code == 0 and "Device Name" in output.text and not faults)


def clpeak(part: str, session: Session) -> Status:
    output = session.run(["clpeak", "--platform", "0", "--device", "0", f"--{part}"])
    if output.code or re.search(r"Build Log|Tests skipped|\(-\d+\)", output.text):
        return "fail"
    if "support! Skipped" in output.text:
        return "skip"
    return verdict(re.search(r": \d+\.\d+( us)?$", output.text, re.MULTILINE) is not None)
