"""ffmpeg's OpenCL filters, against what the same filter gives on PoCL."""

from collections.abc import Iterator, Mapping
from functools import partial

from .. import packages
from ..device import only_driver
from ..model import Request, Status, Test, verdict
from ..session import Session

PICTURE = "testsrc2=size=176x144:rate=5:duration=0.6"
BARS = "smptebars=size=176x144:rate=5:duration=0.6"

# OpenCL lets a conversion to a normalised channel round either way.
LARGEST_DIFFERENCE = 1


def graph(operation: str, *sources: str, pixels: str = "yuv420p") -> str:
    sources = sources or (PICTURE,)
    uploads = "".join(
        f"{source},format={pixels},hwupload[in{index}];" for index, source in enumerate(sources)
    )
    inputs = "".join(f"[in{index}]" for index in range(len(sources)))
    return f"{uploads}{inputs}{operation},hwdownload,format={pixels}"


GRAPHS = {
    "avgblur": graph("avgblur_opencl=3"),
    "boxblur": graph("boxblur_opencl=2:2"),
    "colorkey": graph("colorkey_opencl=red:0.3:0.1", pixels="rgba"),
    "convolution": graph("convolution_opencl=0m='0 -1 0 -1 5 -1 0 -1 0'"),
    "dilation": graph("dilation_opencl"),
    "erosion": graph("erosion_opencl"),
    "nlmeans": graph("nlmeans_opencl=s=8:p=3:r=5"),
    "overlay": graph("overlay_opencl=16:8", PICTURE, BARS),
    "pad": graph("pad_opencl=208:160:16:8:violet"),
    "prewitt": graph("prewitt_opencl"),
    "roberts": graph("roberts_opencl"),
    "sobel": graph("sobel_opencl"),
    "transpose": graph("transpose_opencl=clock"),
    "unsharp": graph("unsharp_opencl=lx=5:ly=5:la=1.5"),
    "xfade": graph("xfade_opencl=fade:duration=0.4:offset=0.1", PICTURE, BARS),
}


def tests(_: Request) -> Iterator[Test]:
    packages.debian("ffmpeg", "pocl-opencl-icd")
    for name, filters in GRAPHS.items():
        yield Test(f"ffmpeg/{name}", partial(run, filters))


def frames(filters: str, env: Mapping[str, str], session: Session) -> bytes:
    """Empty if ffmpeg failed."""
    path = session.scratch / "frames.raw"
    device = ["-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"]
    output = session.run(
        ["ffmpeg", "-v", "warning", "-y", *device, "-filter_complex", filters, "-f", "rawvideo", path], env
    )
    return b"" if output.code else path.read_bytes()


def run(filters: str, session: Session) -> Status:
    found = frames(filters, {}, session)
    if not found:
        return "fail"
    expected = frames(filters, only_driver("libpocl.so.2"), session)
    if len(found) != len(expected):
        session.note(f"{len(found)} bytes, where PoCL gave {len(expected)}")
        return "fail"
    differences = [abs(ours - theirs) for ours, theirs in zip(found, expected, strict=True) if ours != theirs]
    session.note(f"{len(differences)} of {len(found)} bytes differ, by at most {max(differences, default=0)}")
    return verdict(max(differences, default=0) <= LARGEST_DIFFERENCE)
