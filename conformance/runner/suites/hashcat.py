"""hashcat in five common modes: its self-test and the recovery of a known word, and its benchmark."""

import hashlib
import re
from collections.abc import Iterator
from functools import partial

from .. import packages
from ..model import Request, Status, Test, verdict
from ..session import Session

WORD = "password"
MASK = "?l?l?lsword"
MODES = {
    "md5": (0, hashlib.md5(WORD.encode()).hexdigest()),
    "sha1": (100, hashlib.sha1(WORD.encode()).hexdigest()),
    # MD4 of the word in UTF-16, which hashlib no longer offers.
    "ntlm": (1000, "8846f7eaee8fb117ad06bdd830b7586c"),
    "sha256": (1400, hashlib.sha256(WORD.encode()).hexdigest()),
    "sha512": (1700, hashlib.sha512(WORD.encode()).hexdigest()),
}
HASHCAT = [
    "hashcat",
    "--backend-ignore-cuda",
    "--backend-ignore-hip",
    "--opencl-device-types=1,2,3",
    "--backend-devices=1",
]


def tests(_: Request) -> Iterator[Test]:
    packages.debian("hashcat")
    for name, (mode, digest) in MODES.items():
        recover = ["--attack-mode=3", "--potfile-disable", digest, MASK]
        yield Test(f"hashcat/{name}", partial(run, mode, recover, f"{digest}:{WORD}$"))
        yield Test(f"hashcat/{name}-benchmark", partial(run, mode, ["--benchmark"], r"^Speed\.#1\.+: +[1-9]"))


def run(mode: int, arguments: list[str], success: str, session: Session) -> Status:
    # hashcat keeps its kernels and sessions under the home directory.
    output = session.run([*HASHCAT, f"--hash-type={mode}", *arguments], {"HOME": session.scratch})
    succeeded = re.search(success, output.text, re.MULTILINE) is not None
    return verdict(output.code == 0 and succeeded and "self-test failed" not in output.text)
