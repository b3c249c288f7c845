"""pyopencl's arrays on each real type that the device has, against numpy."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array as arrays
import pyopencl.clmath
import pyopencl.scan

QUEUE = cl.CommandQueue(cl.create_some_context(interactive=False))
# A prime, so that no group size divides it.
SIZE = 100_003


def samples(*types: type) -> Iterator[tuple[Any, Any]]:
    """Host and device copies of small whole numbers, whose sums are exact in every type."""
    for dtype in types or (np.int32, np.int64, np.float32, np.float64):
        if dtype is not np.float64 or QUEUE.device.double_fp_config:
            host: Any = np.random.default_rng(1).integers(1, 12, SIZE).astype(dtype)
            yield host, arrays.to_device(QUEUE, host)


def check_arithmetic() -> None:
    for host, device in samples():
        np.testing.assert_array_equal((device * device + 3 * device - 1).get(), host * host + 3 * host - 1)
        np.testing.assert_array_equal(abs(5 - device).get(), abs(5 - host))


def check_maths() -> None:
    for host, device in samples(np.float32, np.float64):
        within = 8 * np.finfo(host.dtype).eps
        np.testing.assert_allclose((7 / device).get(), 7 / host, rtol=within)
        for name in ("sqrt", "exp", "log", "sin"):
            np.testing.assert_allclose(
                getattr(cl.clmath, name)(device).get(), getattr(np, name)(host), rtol=within
            )


def check_reductions() -> None:
    for host, device in samples():
        assert arrays.sum(device).get() == host.sum()
        assert arrays.max(device).get() == host.max()
        assert arrays.dot(device, device).get() == host @ host


def check_scans() -> None:
    for host, device in samples():
        np.testing.assert_array_equal(arrays.cumsum(device).get(), host.cumsum())
        cl.scan.ExclusiveScanKernel(QUEUE.context, host.dtype, "a + b", "0")(device)
        np.testing.assert_array_equal(device.get(), host.cumsum() - host)


def check_compaction() -> None:
    for host, device in samples(np.int32):
        kept, count, _ = cl.algorithm.copy_if(device, "ary[i] > 6")
        np.testing.assert_array_equal(kept.get()[: count.get()], host[host > 6])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
