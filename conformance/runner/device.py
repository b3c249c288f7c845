"""Names the device under test, which is the first of the loader's first platform."""

import ctypes
import os
import re
import subprocess
import sys
from collections.abc import Mapping

from .model import HERE, UsageError

CL_PLATFORM_NAME = 0x0902
CL_DEVICE_NAME = 0x102B
CL_DEVICE_TYPE_ALL = 0xFFFFFFFF


def only_driver(library: str) -> dict[str, str]:
    """The variables that make either loader offer this library alone."""
    return {"OCL_ICD_VENDORS": library, "OCL_ICD_FILENAMES": library}


def expectations_name(platform: str, device: str, environment: Mapping[str, str]) -> str:
    """Such as `vulcl-llvmpipe`. Versions in brackets are left out, and settings that change results go in."""
    words = [platform, re.sub(r"\(.*?\)", "", device)]
    if platform == "vulcl":
        compiler = environment.get("VULCL_COMPILER", "")
        words += [environment.get("VULCL_MASK", ""), compiler if compiler == "clspv" else ""]
    return "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))


def identify() -> str:
    """Asks in another process, to keep the driver and its faults out of the runner."""
    command = [sys.executable, "-m", __name__]
    answer = subprocess.run(
        command, cwd=HERE.parent, stdout=subprocess.PIPE, text=True, timeout=120, check=False
    )
    if answer.returncode:
        raise UsageError(
            "the OpenCL loader offers no device; start the runner under icd/run, or pass --driver"
        )
    platform, device = answer.stdout.splitlines()[-2:]
    return expectations_name(platform, device, os.environ)


def print_names() -> None:
    loader = ctypes.CDLL("libOpenCL.so.1")
    platform, device = ctypes.c_void_p(), ctypes.c_void_p()
    if loader.clGetPlatformIDs(1, ctypes.byref(platform), None) or loader.clGetDeviceIDs(
        platform, ctypes.c_uint64(CL_DEVICE_TYPE_ALL), 1, ctypes.byref(device), None
    ):
        sys.exit(1)
    for get, handle, query in (
        (loader.clGetPlatformInfo, platform, CL_PLATFORM_NAME),
        (loader.clGetDeviceInfo, device, CL_DEVICE_NAME),
    ):
        name = ctypes.create_string_buffer(1024)
        get(handle, query, ctypes.c_size_t(len(name)), name, None)
        print(name.value.decode(errors="replace"))


if __name__ == "__main__":
    print_names()
