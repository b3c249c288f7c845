"""OpenCV's `UMat` operations against its CPU code. A fall back to the CPU is a failure."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from .. import packages
from ..model import HERE, Request, Test
from . import scripted

WATCHER = HERE / "checks/watcher.c"


def tests(_: Request) -> Iterator[Test]:
    python = packages.python("opencv-python-headless==5.1.0.95", scripted.NUMPY)
    folder = packages.unpacked(
        f"watcher-{hashlib.sha256(WATCHER.read_bytes()).hexdigest()[:12]}", build_watcher
    )
    env: dict[str, str | Path] = {
        "OPENCV_OPENCL_DEVICE": "::0",
        "OPENCV_OPENCL_RUNTIME": folder / "libwatcher.so",
    }
    return scripted.tests("opencv", python, "opencv_umat.py", env)


def build_watcher(folder: Path) -> None:
    packages.debian("gcc", "libc6-dev", "ocl-icd-opencl-dev")
    flags = ("-Wall", "-Werror", "-shared", "-fPIC", "-Wl,--no-as-needed")
    packages.call("gcc", *flags, WATCHER, "-lOpenCL", "-o", folder / "libwatcher.so")
