"""Runs one OpenCV operation on `UMat`s and on plain arrays, and compares."""

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

RANDOM = np.random.default_rng(1)
COLOUR, OTHER = (cv2.resize(RANDOM.integers(0, 256, (24, 32, 3), np.uint8), (320, 240)) for _ in range(2))
GREY = cv2.cvtColor(COLOUR, cv2.COLOR_BGR2GRAY)
FLOATS = RANDOM.random((240, 320), np.float32)


def watched(counter: str) -> int:
    return ctypes.c_int.in_dll(ctypes.CDLL(os.environ["OPENCV_OPENCL_RUNTIME"]), counter).value


def compare(operation: Callable[..., Any], *inputs: Any, within: float = 0) -> None:
    found = operation(*map(cv2.UMat, inputs))
    found = found.get() if isinstance(found, cv2.UMat) else found
    assert watched("launches") > 0, "OpenCV fell back to the CPU: it launched no kernel"
    assert watched("failures") == 0, "OpenCV fell back to the CPU: a build or a launch failed"
    cv2.ocl.setUseOpenCL(False)
    np.testing.assert_allclose(
        np.asarray(found, float), np.asarray(operation(*inputs), float), rtol=0, atol=within
    )


def check_add() -> None:
    compare(cv2.add, COLOUR, OTHER)


def check_multiply() -> None:
    compare(cv2.multiply, FLOATS, FLOATS, within=1e-06)


def check_weighted_sum() -> None:
    compare(lambda a, b: cv2.addWeighted(a, 0.3, b, 0.7, 5), COLOUR, OTHER, within=1)


def check_compare() -> None:
    compare(lambda a, b: cv2.compare(a, b, cv2.CMP_GT), COLOUR, OTHER)


def check_exp() -> None:
    compare(cv2.exp, FLOATS, within=1e-05)


def check_magnitude() -> None:
    compare(cv2.magnitude, FLOATS, FLOATS[::-1].copy(), within=1e-05)


def check_sum() -> None:
    compare(cv2.sumElems, COLOUR)


def check_min_max() -> None:
    compare(lambda a: cv2.minMaxLoc(a)[:2], FLOATS)


def check_column_sums() -> None:
    compare(lambda a: cv2.reduce(a, 0, cv2.REDUCE_SUM), FLOATS, within=1e-3)


def check_count_non_zero() -> None:
    compare(cv2.countNonZero, GREY // 128)


def check_transpose() -> None:
    compare(cv2.transpose, COLOUR)


def check_flip() -> None:
    compare(lambda a: cv2.flip(a, -1), COLOUR)


def check_gemm() -> None:
    compare(lambda a: cv2.gemm(a, a, 1, a, 0.5), FLOATS[:128, :128].copy(), within=0.001)


def check_dft() -> None:
    compare(lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT), FLOATS[:128, :128].copy(), within=0.02)


def check_grey() -> None:
    compare(lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2GRAY), COLOUR, within=1)


def check_hsv() -> None:
    compare(lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), COLOUR, within=1)


def check_lab() -> None:
    compare(lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2Lab), COLOUR, within=2)


def check_threshold() -> None:
    compare(lambda a: cv2.threshold(a, 120, 255, cv2.THRESH_BINARY)[1], GREY)


def check_resize() -> None:
    compare(lambda a: cv2.resize(a, (200, 150)), COLOUR, within=1)


def check_warp_affine() -> None:
    compare(
        lambda a: cv2.warpAffine(a, cv2.getRotationMatrix2D((160, 120), 20, 2), (320, 240)), COLOUR, within=2
    )


def check_gaussian_blur() -> None:
    compare(lambda a: cv2.GaussianBlur(a, (7, 7), 1.5), COLOUR, within=2)


def check_box_filter() -> None:
    compare(lambda a: cv2.blur(a, (5, 5)), COLOUR, within=1)


def check_median_blur() -> None:
    compare(lambda a: cv2.medianBlur(a, 3), GREY)


def check_bilateral_filter() -> None:
    compare(lambda a: cv2.bilateralFilter(a, 5, 30, 3), GREY, within=1)


def check_filter_2d() -> None:
    compare(
        lambda a: cv2.filter2D(a, -1, np.arange(9, dtype=np.float32).reshape(3, 3) / 36), FLOATS, within=1e-05
    )


def check_sobel() -> None:
    compare(lambda a: cv2.Sobel(a, cv2.CV_32F, 1, 0), GREY, within=0.001)


def check_dilate() -> None:
    compare(lambda a: cv2.dilate(a, np.ones((5, 5), np.uint8)), GREY)


def check_canny() -> None:
    compare(lambda a: cv2.Canny(a, 20, 60), GREY)


def check_pyramid() -> None:
    compare(cv2.pyrDown, COLOUR, within=1)


def check_integral() -> None:
    compare(cv2.integral, GREY)


def check_equalize_histogram() -> None:
    compare(cv2.equalizeHist, GREY, within=1)


def check_clahe() -> None:
    compare(cv2.createCLAHE().apply, GREY, within=1)


def check_match_template() -> None:
    compare(
        lambda a, b: cv2.matchTemplate(a, b, cv2.TM_CCORR_NORMED),
        GREY,
        GREY[40:52, 60:72].copy(),
        within=0.001,
    )


def check_harris_corners() -> None:
    compare(lambda a: cv2.cornerHarris(a, 3, 3, 0.04), GREY, within=1e-07)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
