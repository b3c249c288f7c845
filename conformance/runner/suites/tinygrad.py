"""tinygrad's tensor operations on its OpenCL back end, against numpy."""

from collections.abc import Iterator

from .. import packages
from ..model import Request, Test
from . import scripted


def tests(_: Request) -> Iterator[Test]:
    python = packages.python("tinygrad==0.14.0", scripted.NUMPY)
    return scripted.tests("tinygrad", python, "tinygrad_tensors.py", {"DEV": "CL"})
