"""hashcat: in each mode its self-test and the recovery of a word, and in five its benchmark."""

import json
import re
from collections.abc import Iterator
from functools import partial

from .. import packages
from ..model import Request, Status, Test, verdict
from ..session import Session

COMMON_MODES = {"md5": 0, "sha1": 100, "ntlm": 1000, "sha256": 1400, "sha512": 1700}
MODES = COMMON_MODES | {
    "md5-salted": 10,
    "hmac-md5": 50,
    "sha1-salted": 110,
    "mysql323": 200,
    "mysql": 300,
    "phpass": 400,
    "md5crypt": 500,
    "blake2b": 600,
    "md4": 900,
    "sha224": 1300,
    "bcrypt": 3200,
    "netntlm2": 5600,
    "ripemd160": 6000,
    "crc32": 11500,
    "pbkdf2-sha1": 12000,
    "kerberos-rc4": 13100,
    "sha3-256": 17400,
}
DEVICE = [
    "--backend-ignore-cuda",
    "--backend-ignore-hip",
    "--opencl-device-types=1,2,3",
    "--backend-devices=1",
]


def tests(_: Request) -> Iterator[Test]:
    packages.debian("hashcat")
    for name, mode in MODES.items():
        yield Test(f"hashcat/{name}", partial(recover, mode))
    for name, mode in COMMON_MODES.items():
        yield Test(f"hashcat/{name}-benchmark", partial(benchmark, mode))


def hashcat(session: Session, mode: int, *arguments: str) -> str:
    """What it printed, or nothing if it or its self-test failed."""
    # hashcat keeps its kernels and sessions under the home directory.
    output = session.run(["hashcat", f"--hash-type={mode}", *arguments], {"HOME": session.scratch})
    return "" if output.code or "self-test failed" in output.text else output.text


def recover(mode: int, session: Session) -> Status:
    """Finds the first letter of the word behind the mode's example hash."""
    facts = json.loads(hashcat(session, mode, "--hash-info", "--machine-readable", "--quiet"))[str(mode)]
    digest, word = facts["example_hash"], facts["example_pass"]
    found = session.scratch / "found"
    report = ["--potfile-disable", f"--outfile={found}", "--outfile-format=2"]
    text = hashcat(session, mode, *DEVICE, *report, "--attack-mode=3", digest, f"?l{word[1:]}")
    return verdict("Finished self-test" in text and found.read_text().split() == [word])


def benchmark(mode: int, session: Session) -> Status:
    text = hashcat(session, mode, *DEVICE, "--benchmark")
    return verdict(re.search(r"^Speed\.#1\.+: +[1-9]", text, re.MULTILINE) is not None)
