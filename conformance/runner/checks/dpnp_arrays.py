"""Runs some of dpnp's operations, which are SYCL kernels, on OpenCL, and compares with numpy."""

import sys
from collections.abc import Callable
from typing import Any

import dpctl
import dpnp
import numpy as np

RANDOM = np.random.default_rng(1)


def floats(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, np.float32)


def integers(*shape: int, dtype: Any = np.int32) -> Any:
    return RANDOM.integers(0, 100, shape, dtype)


def compare(operation: Callable[..., Any], *inputs: Any, memory: str = "device") -> None:
    """`operation` takes the library, and then its arrays."""
    arrays = [dpnp.asarray(values, usm_type=memory) for values in inputs]
    found, expected = operation(dpnp, *arrays), operation(np, *inputs)
    assert found.sycl_device.backend == dpctl.backend_type.opencl
    if expected.dtype.kind in "fc":
        np.testing.assert_allclose(dpnp.asnumpy(found), expected, rtol=2e-4, atol=2e-4)
    else:
        np.testing.assert_array_equal(dpnp.asnumpy(found), expected)


def each(names: str, *inputs: Any, **options: Any) -> None:
    for name in names.split():
        print(name, flush=True)
        compare(lambda lib, *arrays: getattr(lib, name)(*arrays, **options), *inputs)  # noqa: B023


def check_kinds_of_memory() -> None:
    for memory in ("device", "shared", "host"):
        compare(lambda lib, a: a + lib.ones_like(a), floats(5000), memory=memory)


def check_arithmetic() -> None:
    each("add subtract multiply maximum", floats(67, 131), floats(131))
    each("floor_divide bitwise_xor less", integers(4099), integers(4099) + 1)
    each("add", integers(999, dtype=np.uint8), integers(999, dtype=np.int64))


def check_maths() -> None:
    each("exp sin tanh floor", floats(3001))
    each("sqrt log", abs(floats(3001)) + 1)
    each("multiply", floats(500) + 1j * floats(500), floats(500) + 1j * floats(500))


def check_reductions() -> None:
    each("sum max argmin mean", floats(100_003))
    each("sum min argmax std", floats(256, 513), axis=0)
    each("any count_nonzero", integers(70, 33), axis=1)


def check_scans() -> None:
    each("cumsum", integers(100_003))
    each("cumsum", floats(40, 300), axis=1)
    each("cumprod", 1 + floats(300) / 100)


def check_sorting() -> None:
    each("sort", floats(20_011))
    each("sort", integers(30, 700, dtype=np.int16), axis=1)
    each("argsort", integers(5003), kind="stable")
    each("unique", integers(2000))
    each("searchsorted", np.sort(floats(1000)), floats(300))


def check_indexing() -> None:
    compare(lambda _, a: a[a > 0], floats(10_000))
    compare(lambda lib, a: lib.nonzero(a > 90)[0], integers(5000))
    compare(lambda lib, a, b: lib.where(a > b, a, b * 2), floats(777), floats(777))
    each("take", floats(100), integers(1000, dtype=np.int64))


def check_shapes() -> None:
    compare(lambda lib, a: lib.ascontiguousarray(a.T[::2, ::-3]), floats(90, 70))
    compare(lambda lib, a, b: lib.concatenate([a, b]), integers(10, 7), integers(3, 7))
    compare(lambda lib, a: lib.roll(lib.tril(a), 5), floats(33, 33))
    compare(lambda lib, a: a.astype(lib.int16) + lib.arange(500, dtype=lib.int16), 100 * floats(500))


def check_histograms() -> None:
    each("bincount", integers(20_000))
    compare(lambda lib, a: lib.histogram(a, 16, (-4, 4))[0], floats(20_000))


def tensor_product(lib: Any, a: Any, b: Any) -> Any:
    """By dpnp's own kernels. `dpnp.matmul` hands floats to oneMKL."""
    return a @ b if lib is np else dpnp.asarray(dpnp.tensor.matmul(a.get_array(), b.get_array()))


def check_matrix_products() -> None:
    compare(tensor_product, floats(128, 96), floats(96, 160))
    compare(tensor_product, floats(5, 17, 9), floats(5, 9, 21))
    compare(tensor_product, floats(3, 2000), floats(2000, 2))
    each("matmul", integers(33, 40), integers(40, 21))
    each("outer", floats(1000), floats(1000))


def check_mkl_products() -> None:
    each("matmul", floats(128, 96), floats(96, 160))
    each("matmul", floats(5, 17, 9), floats(5, 9, 21))
    each("dot", floats(1000), floats(1000))


def check_mkl_fourier_transforms() -> None:
    compare(lambda lib, a: lib.fft.fft(a), floats(1024) + 1j * floats(1024))
    compare(lambda lib, a: lib.fft.rfft(a), floats(8, 120))
    compare(lambda lib, a: lib.fft.ifft2(a), floats(32, 48) + 1j * floats(32, 48))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
