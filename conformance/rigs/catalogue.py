"""The rigs: which of Mesa's drivers each one is, how it is told its GPU, and how it prints statistics."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

INTEL_SHIM = "INTEL_DRM_SHIM"


@dataclass(frozen=True)
class Statistics:
    """Regular expressions for what the driver prints about one pipeline."""

    instructions: str
    spills: str
    """The numbers of all matches add up. A match without a group counts as one."""


@dataclass(frozen=True)
class Driver:
    architecture: Literal["amd64", "arm64"]
    manifest: str
    shim: str | None
    """What stands in for the kernel's driver. A driver without one executes."""
    env: Mapping[str, str]
    verbose_env: Mapping[str, str]
    """Makes it print statistics, and compile each pipeline anew."""
    statistics: Statistics | None


RADV = Driver(
    "amd64",
    "radeon",
    "amdgpu",
    {},
    {"RADV_DEBUG": "shaderstats,nocache"},
    Statistics(r"^Instructions: (\d+)", r"^Spilled [SV]GPRs: (\d+)"),
)
SPILLS_AND_FILLS = r"(\d+):\d+ spills:fills"
ANV = Driver(
    "amd64",
    "intel",
    "intel",
    {},
    {"INTEL_DEBUG": "cs", "ANV_ENABLE_PIPELINE_CACHE": "0"},
    Statistics(r"^SIMD\d+ shader: (\d+) instructions", SPILLS_AND_FILLS),
)
TURNIP = Driver(
    "arm64",
    "freedreno",
    "freedreno",
    {},
    {"IR3_SHADER_DEBUG": "cs,nocache"},
    # It gives no count of spills. They are among the stores to private memory in its listing.
    Statistics(r"; (?:CL|COMPUTE) prog \S+ (\d+) instr", r"\bstp\.\w+ p\["),
)
PANVK = Driver(
    "arm64",
    "panfrost",
    "panfrost",
    {"PAN_I_WANT_A_BROKEN_VULKAN_DRIVER": "1"},
    {"BIFROST_MESA_DEBUG": "shaderdb"},
    Statistics(r"COMPUTE shader: (\d+) inst", SPILLS_AND_FILLS),
)
V3DV = Driver(
    "arm64",
    "broadcom",
    "v3d",
    {},
    {"V3D_DEBUG": "shaderdb", "V3DV_ENABLE_PIPELINE_CACHE": "off"},
    Statistics(r"COMPUTE shader: (\d+) inst", SPILLS_AND_FILLS),
)
LAVAPIPE = Driver("arm64", "lvp", None, {}, {}, None)


@dataclass(frozen=True)
class Rig:
    name: str
    driver: Driver
    gpu: Mapping[str, str]

    @property
    def executes(self) -> bool:
        return self.driver.shim is None


RIGS = {
    rig.name: rig
    for rig in (
        *(Rig(f"radv-{gpu}", RADV, {"AMDGPU_GPU_ID": gpu}) for gpu in ("navi21", "polaris10")),
        *(Rig(f"anv-{gpu}", ANV, {"INTEL_STUB_GPU_PLATFORM": gpu}) for gpu in ("skl", "tgl", "dg2")),
        *(Rig(f"turnip-{gpu}", TURNIP, {"FD_GPU_ID": gpu}) for gpu in ("630", "740", "750")),
        Rig("panvk-g610", PANVK, {"PAN_GPU_ID": "a867"}),
        Rig("v3dv-pi4", V3DV, {"RIG_V3D_VERSION": "42"}),
        Rig("v3dv-pi5", V3DV, {"RIG_V3D_VERSION": "71"}),
        Rig("lavapipe-arm64", LAVAPIPE, {}),
    )
}
