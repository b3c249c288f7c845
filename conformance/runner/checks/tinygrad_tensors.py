"""Runs one of tinygrad's operations on OpenCL, and compares with numpy."""

import sys
from typing import Any

import numpy as np
from tinygrad import Device, Tensor

RANDOM = np.random.default_rng(1)


def sample(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, np.float32)


def compare(found: Any, expected: Any) -> None:
    assert Device.DEFAULT == "CL"
    np.testing.assert_allclose(found.numpy(), expected, rtol=1e-4, atol=1e-4)


def softmax(values: Any) -> Any:
    powers = np.exp(values - values.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def check_elementwise() -> None:
    a, b = sample(67, 131), sample(131)
    compare((Tensor(a) * Tensor(b)).tanh() + Tensor(a).abs().sqrt(), np.tanh(a * b) + np.sqrt(abs(a)))


def check_integers() -> None:
    a = RANDOM.integers(0, 1000, 4099, np.int32)
    compare((Tensor(a) * 7 // 3 ^ 21) % 17, (a * 7 // 3 ^ 21) % 17)


def check_reductions() -> None:
    a = sample(256, 513)
    compare(Tensor(a).sum(1), a.sum(1))
    compare(Tensor(a).max(), a.max())
    compare(Tensor(a).argmax(0), a.argmax(0))


def check_running_sum() -> None:
    a = sample(1000)
    compare(Tensor(a).cumsum(), a.cumsum())


def check_matrix_product() -> None:
    a, b = sample(128, 96), sample(96, 160)
    compare(Tensor(a) @ Tensor(b), a @ b)


def check_convolution() -> None:
    images, weights = sample(2, 3, 24, 24), sample(8, 3, 3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), (2, 3))
    compare(Tensor(images).conv2d(Tensor(weights)), np.einsum("nchwij,ocij->nohw", windows, weights))


def check_attention() -> None:
    query, key, value = (sample(2, 4, 32, 16) for _ in range(3))
    found = Tensor(query).scaled_dot_product_attention(Tensor(key), Tensor(value))
    compare(found, softmax(query @ key.swapaxes(-1, -2) / 4) @ value)


def check_gradient() -> None:
    inputs, weights = sample(32, 20), sample(20, 10)
    tensor = Tensor(weights)
    (gradient,) = (Tensor(inputs) @ tensor).relu().square().sum().gradient(tensor)
    compare(gradient, inputs.T @ (2 * np.maximum(inputs @ weights, 0)))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
