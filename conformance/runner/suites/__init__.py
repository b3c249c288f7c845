"""Each suite is a function that installs what it needs and gives its tests."""

from collections.abc import Callable, Iterable

from ..model import Request, Test
from . import clblast, cts, darktable, dpnp, ffmpeg, hashcat, opencv, piglit, pyopencl, tinygrad, tools

SUITES: dict[str, Callable[[Request], Iterable[Test]]] = {
    "tools": tools.tests,
    "cts": cts.tests,
    "piglit": piglit.tests,
    "pyopencl": pyopencl.tests,
    "clblast": clblast.tests,
    "opencv": opencv.tests,
    "ffmpeg": ffmpeg.tests,
    "tinygrad": tinygrad.tests,
    "dpnp": dpnp.tests,
    "darktable": darktable.tests,
    "hashcat": hashcat.tests,
}
