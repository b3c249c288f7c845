"""The programs that are built on a rig."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runner import packages
from runner.model import HERE as RUNNER
from runner.model import Request, UsageError
from runner.selection import significant_lines
from runner.suites import darktable, opencv

from .machines import HERE, ROOT, machine


@dataclass(frozen=True)
class Program:
    name: str
    """A path that starts with the group, such as `cases/long_loop`."""
    file: Path
    options: str = ""
    needs: tuple[str, ...] = ()


def of_file(file: Path, options: str) -> Program:
    if not file.is_file():
        raise UsageError(f"there is no file {file}")
    folder = str(file.absolute().parent).replace("\\", "\\\\").replace('"', '\\"')
    return Program(file.name, file, f'-I "{folder}" {options}')


def cases(_: set[str]) -> list[Program]:
    files = sorted((ROOT / "conformance/loader-tests/cases").glob("*.cl"))
    return [Program(f"cases/{file.stem}", file) for file in files]


def sgemm(_: set[str]) -> list[Program]:
    return [Program("sgemm", ROOT / "conformance/bench/kernels/sgemm.cl")]


def darktables(_: set[str]) -> list[Program]:
    folder = darktable.PROGRAMS.parent
    options = f"-w -cl-fast-relaxed-math -DUNKNOWN=1 -I{folder}"
    files = (folder / line.split()[0] for line in significant_lines(darktable.PROGRAMS))
    return [Program(f"darktable/{file.stem}", file, options, ("__opencl_c_images",)) for file in files]


def opencvs(features: set[str]) -> list[Program]:
    """OpenCV fits a kernel's options to the device, so they are recorded on a lavapipe that is like it."""
    masks = {"cl_khr_fp64": "small-device", "cl_intel_subgroups": "sub-groups"}
    folder = opencv_recording(",".join(mask for feature, mask in masks.items() if feature not in features))
    distinct: dict[tuple[str, str], Program] = {}
    for file in sorted(folder.glob("*/*.cl")):
        options = file.with_suffix(".options").read_text()
        program = Program(f"opencv/{file.parent.name}/{file.stem}", file, options)
        distinct.setdefault((file.read_text(), options), program)
    return list(distinct.values())


def opencv_recording(mask: str) -> Path:
    inputs = (HERE / "recorder.c", RUNNER / "checks/opencv_umat.py", Path(opencv.__file__))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()[:12]
    return packages.unpacked(
        f"opencv-kernels-{mask or 'whole-device'}-{digest}", partial(record_opencv, mask)
    )


def record_opencv(mask: str, folder: Path) -> None:
    """Each of the suite's checks gets a folder of the programs that it builds."""
    checks = [test.name.removeprefix("opencv/") for test in opencv.tests(Request([], None))]
    with tempfile.TemporaryDirectory() as scratch:
        recorder, watcher = Path(scratch, "librecorder.so"), Path(scratch, "libwatcher.so")
        link = ("gcc", "-Wall", "-Werror", "-shared", "-fPIC", "-Wl,--no-as-needed")
        packages.call(*link, HERE / "recorder.c", "-lOpenCL", "-o", recorder)
        packages.call(*link, opencv.WATCHER, recorder, "-lOpenCL", "-o", watcher)
        env = os.environ | {
            "VULCL_MASK": mask,
            "VULCL_DEVICE": "llvmpipe",
            "OPENCV_OPENCL_DEVICE": "::0",
            "OPENCV_OPENCL_RUNTIME": str(watcher),
            "OPENCV_OPENCL_CACHE_ENABLE": "0",
        }
        run: list[str | Path] = [machine("amd64").release / "vulcl", "run", "--", packages.python()]
        for check in checks:
            (folder / check).mkdir()
            script: list[str | Path] = [*run, RUNNER / "checks/opencv_umat.py", f"check_{check}"]
            # Whether the result is right is the suite's question.
            ran = subprocess.run(
                script, cwd=folder / check, env=env, check=False, capture_output=True, text=True
            )
            if not any((folder / check).iterdir()):
                raise UsageError(f"OpenCV's {check} built no program on lavapipe:\n{ran.stderr}")


# Each takes the device's features.
GROUPS: dict[str, Callable[[set[str]], list[Program]]] = {
    "cases": cases,
    "sgemm": sgemm,
    "darktable": darktables,
    "opencv": opencvs,
}


def set_up(group: str) -> None:
    """Does the installing, which the threads of several rigs must not do at once."""
    if group == "darktable":
        packages.debian("darktable")
    elif group == "opencv":
        for features in ({"cl_khr_fp64"}, set[str]()):
            opencvs(features)
