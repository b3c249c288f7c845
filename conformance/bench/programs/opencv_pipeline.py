"""Times an OpenCV pipeline on OpenCL, checks it against the CPU, and prints the times in seconds as JSON.

OpenCV falls back to the CPU when a kernel fails, but says so on stdout, which then is not JSON.
"""

import json
import os
import sys
import time
from typing import Any

os.environ["OPENCV_OPENCL_DEVICE"] = ":GPU|CPU:"
os.environ["OPENCV_OPENCL_RAISE_ERROR"] = "1"

import cv2
import numpy as np


def edges(image: Any, width: int, height: int) -> Any:
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5), 1.2)
    slope = cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    thick = cv2.dilate(cv2.convertScaleAbs(slope), np.ones((3, 3), np.uint8))
    return cv2.resize(thick, (width * 2 // 3, height * 2 // 3), interpolation=cv2.INTER_LINEAR)


if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV does not use the device")
width = int(sys.argv[1])
height = width * 9 // 16
frame = np.random.default_rng(1).integers(0, 256, (height, width, 3), dtype=np.uint8)
upload: Any = cv2.UMat

times = []
for _ in range(30):
    start = time.perf_counter()
    result = edges(upload(frame), width, height).get()
    times.append(time.perf_counter() - start)

# The two paths round the blur differently, and the Sobel filter multiplies a difference of 1 by up to 8.
difference = cv2.absdiff(result, edges(frame, width, height))
if difference.max() > 12 or difference.mean() > 1:
    sys.exit(
        f"the result differs from the CPU's by up to {difference.max()}, {difference.mean():.2f} on average"
    )
print(json.dumps(times[5:]))
