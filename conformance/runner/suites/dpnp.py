"""dpnp's array operations, which are SYCL kernels, against numpy. Its packages take 3 GB."""

from collections.abc import Iterator

from .. import packages
from ..model import Request, Test
from . import scripted


def tests(_: Request) -> Iterator[Test]:
    python = packages.python("dpnp==0.20.0", scripted.NUMPY)
    # The packages bring an OpenCL loader of their own.
    return scripted.tests("dpnp", python, "dpnp_arrays.py", {"LD_PRELOAD": "libOpenCL.so.1"})
