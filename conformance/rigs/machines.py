"""Sets a rig up from Debian's packages, and says how a program is started on it."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runner import packages
from runner.model import UsageError

from .catalogue import ANV, INTEL_SHIM, V3DV, Rig

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FOLDER = packages.DATA / "rigs"
QEMU = packages.DATA / "arm64/qemu/usr/bin/qemu-aarch64"
WORKER = "vulcl-rig-worker"
MESA = ("mesa-vulkan-drivers", "mesa-drm-shim")


@dataclass(frozen=True)
class Machine:
    """Debian's files for one architecture, and vulcl's build for it."""

    files: Path
    libraries: Path
    release: Path


@cache
def machine(architecture: str) -> Machine:
    files = FOLDER / architecture
    if architecture == "amd64":
        codename = platform.freedesktop_os_release().get("VERSION_CODENAME")
        packages.set_up("unpack_debian", files, "amd64", f"{codename} {codename}-backports", *MESA)
        packages.set_up("build_release", "cl-client", WORKER)
        return Machine(files, files / "usr/lib/x86_64-linux-gnu", ROOT / "target/release")
    packages.set_up("need_qemu")
    # Debian 13 has the Mesa of Debian 12's backports, and a validation layer that is as new.
    packages.set_up("unpack_debian", files, "arm64", "trixie", *MESA, "vulkan-validationlayers", "clinfo")
    if not (files / "lib").exists():
        (files / "lib").symlink_to("usr/lib")
    packages.set_up("build_arm64", "cl-client", WORKER)
    release = ROOT / "target/arm64/aarch64-unknown-linux-gnu/release"
    return Machine(files, files / "usr/lib/aarch64-linux-gnu", release)


@cache
def v3d_kernel() -> Path:
    library = machine("arm64").release / "libv3d_kernel.so"
    flags = ("-Wall", "-Werror", "-shared", "-fPIC")
    packages.call("aarch64-linux-gnu-gcc", *flags, HERE / "v3d_kernel.c", "-o", library)
    return library


def intel_shim() -> Path:
    path = Path(os.environ.get(INTEL_SHIM, ""))
    if not path.is_file():
        raise UsageError(
            f"Intel's rigs need {INTEL_SHIM} to name libintel_noop_drm_shim.so; see docs/devices.md"
        )
    return path.absolute()


def preloads(rig: Rig) -> list[Path]:
    if rig.executes:
        return []
    if rig.driver is ANV:
        return [intel_shim()]
    shim = machine(rig.driver.architecture).libraries / f"lib{rig.driver.shim}_noop_drm_shim.so"
    return [v3d_kernel(), shim] if rig.driver is V3DV else [shim]


def command(rig: Rig, words: Sequence[str], more_env: Mapping[str, str]) -> list[str]:
    """The command line that runs `words` on the rig. A bare name is sought among vulcl's programs first."""
    shims, own = preloads(rig), machine(rig.driver.architecture)
    driver = own.release / "libvulcl.so"
    env: dict[str, str | Path] = {
        "OCL_ICD_VENDORS": driver,
        "OCL_ICD_FILENAMES": driver,
        "VK_DRIVER_FILES": own.files / f"usr/share/vulkan/icd.d/{rig.driver.manifest}_icd.json",
        "VK_LOADER_DRIVERS_DISABLE": "",
        # The system's implicit layers are not this Mesa's.
        "NODEVICE_SELECT": "1",
        # With a watchdog, work that a shim drops would be taken for a reset.
        "VULCL_WATCHDOG_MS": "0",
        **rig.driver.env,
        **rig.gpu,
        **more_env,
    }
    preload = ":".join(map(str, shims))
    if rig.driver.architecture == "amd64":
        env["PATH"] = f"{own.release}:{os.environ['PATH']}"
        env["LD_LIBRARY_PATH"] = ":".join(filter(None, [str(own.libraries), os.getenv("LD_LIBRARY_PATH")]))
        env["LD_PRELOAD"] = preload
        start = list(words)
    else:
        env["VK_LAYER_PATH"] = own.files / "usr/share/vulkan/explicit_layer.d"
        # qemu is static, so only its guest heeds these. The guest starts this machine's clang.
        env["LD_LIBRARY_PATH"], env["LD_PRELOAD"] = "", preload
        # The default processor signs pointers, which is slow to emulate.
        start = [str(QEMU), "-cpu", "cortex-a76", "-L", str(own.files), arm64_program(words[0]), *words[1:]]
    return ["env", *(f"{name}={value}" for name, value in env.items()), *start]


def arm64_program(name: str) -> str:
    own = machine("arm64")
    places = [Path(name)] if "/" in name else [own.release / name, own.files / "usr/bin" / name]
    for path in places:
        if path.is_file():
            return str(path)
    raise UsageError(f"there is no arm64 program {' or '.join(map(str, places))}")
