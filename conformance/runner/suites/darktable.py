"""darktable: every program builds, and the export of a raw photograph matches that on the CPU."""

import math
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from .. import packages
from ..model import Request, Status, Test, verdict
from ..selection import significant_lines
from ..session import Session

WIDTH, HEIGHT = 512, 384
# Of 255 levels. darktable's kernels are not the same arithmetic as its CPU code.
MEAN_DIFFERENCE = 1.0
PROGRAMS = Path("/usr/share/darktable/kernels/programs.conf")


def tests(_: Request) -> Iterator[Test]:
    packages.debian("darktable")
    yield Test("darktable/programs", programs)
    yield Test("darktable/export", export)


def raw_photograph() -> bytes:
    """A DNG of coloured waves behind a Bayer filter. Raw files get darktable's whole pipeline."""
    levels = [
        int(16000 + 12000 * math.sin(x / (17 + 9 * (x % 2 + y % 2))) * math.cos(y / 29))
        for y in range(HEIGHT)
        for x in range(WIDTH)
    ]
    pixels = struct.pack(f"<{len(levels)}H", *levels)
    byte, text, short, long, ratio, signed_ratio = (1, "B"), (2, "B"), (3, "H"), (4, "I"), (5, "I"), (10, "i")
    xyz_to_camera = (32, -15, -5, -10, 19, 0, 1, -2, 11)
    tags: dict[int, tuple[tuple[int, str], list[int]]] = {
        254: (long, [0]),  # the main image
        256: (long, [WIDTH]),
        257: (long, [HEIGHT]),
        258: (short, [16]),  # bits a sample
        259: (short, [1]),  # not compressed
        262: (short, [32803]),  # a colour filter array
        271: (text, [*b"vulcl\0"]),  # make
        272: (text, [*b"waves\0"]),  # model
        273: (long, [8]),  # where the pixels start
        277: (short, [1]),  # samples a pixel
        278: (long, [HEIGHT]),  # rows a strip
        279: (long, [len(pixels)]),
        33421: (short, [2, 2]),  # the filter's size
        33422: (byte, [0, 1, 1, 2]),  # and its colours
        50706: (byte, [1, 4, 0, 0]),  # DNG version
        50708: (text, [*b"vulcl waves\0"]),  # camera
        50717: (long, [65535]),  # white level
        50721: (signed_ratio, [part for tenths in xyz_to_camera for part in (tenths, 10)]),
        50728: (ratio, [1, 1] * 3),  # white balance
        50778: (short, [21]),  # daylight
    }
    body, entries = pixels, b""
    for tag, ((kind, code), values) in tags.items():
        data = struct.pack(f"<{len(values)}{code}", *values)
        count = len(values) // 2 if (kind, code) in (ratio, signed_ratio) else len(values)
        if len(data) > 4:
            body, data = body + data, struct.pack("<I", 8 + len(body))
        entries += struct.pack("<HHI4s", tag, kind, count, data)
    return (
        b"II*\0" + struct.pack("<I", 8 + len(body)) + body + struct.pack("<H", len(tags)) + entries + bytes(4)
    )


def run_on_device(session: Session, command: list[str]) -> str:
    """Returns the log."""
    log = session.run(command).text
    if refused := re.search(r"CANONICAL NAME: +(\w+).*emulated by CPU", log, re.DOTALL):
        # darktable turns a CPU device off, unless its settings know it already.
        known = f"cldevice_v4_{refused[1]}=0 250 0 16 16 128 0 0 0.01\n"
        (session.scratch / "darktable/darktablerc").write_text(known)
        (session.scratch / "device.ppm").unlink(missing_ok=True)
        log = session.run(command).text
    return log


def programs(session: Session) -> Status:
    log = run_on_device(session, ["darktable-cltest", "-d", "verbose"])
    built, listed = log.count("successfully built program"), len(significant_lines(PROGRAMS))
    session.note(f"{built} of {listed} programs were built")
    return verdict(built == listed and "could not create kernel" not in log)


def export_command(picture: str, *options: str) -> list[str]:
    return ["darktable-cli", "waves.dng", picture, "--core", "--library", ":memory:", *options]


def high_bytes(picture: Path) -> bytes:
    return picture.read_bytes().split(b"65535\n", 1)[1][::2]


def export(session: Session) -> Status:
    (session.scratch / "waves.dng").write_bytes(raw_photograph())
    log = run_on_device(session, export_command("device.ppm", "-d", "opencl", "-d", "perf"))
    session.run(export_command("cpu.ppm", "--disable-opencl"))
    found, expected = (high_bytes(session.scratch / name) for name in ("device.ppm", "cpu.ppm"))
    on_device = re.findall(r"processed `(.*?)' on GPU", log)
    mean = sum(abs(ours - theirs) for ours, theirs in zip(found, expected, strict=True)) / len(expected)
    session.note(
        f"modules on the device: {', '.join(on_device)}; mean difference from the CPU's picture: {mean:.3f}"
    )
    fell_back = re.search(r"falling back|couldn't enqueue|late opencl error", log, re.IGNORECASE)
    return verdict(len(on_device) >= 5 and not fell_back and mean <= MEAN_DIFFERENCE)
