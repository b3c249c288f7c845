"""Times pyopencl's inclusive scan, checks it, and prints the times in seconds as JSON."""

import json
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.scan import GenericScanKernel

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
scan = GenericScanKernel(
    context,
    np.int32,
    arguments="__global const int *values, __global int *sums",
    input_expr="values[i]",
    scan_expr="a + b",
    neutral="0",
    output_statement="sums[i] = item;",
)
host = np.random.default_rng(1).integers(-9, 10, int(sys.argv[1]), dtype=np.int32)
values = pyopencl.array.to_device(queue, host)
sums = pyopencl.array.empty_like(values)

times = []
for _ in range(30):
    start = time.perf_counter()
    scan(values, sums)
    queue.finish()
    times.append(time.perf_counter() - start)

if not np.array_equal(sums.get(), np.cumsum(host, dtype=np.int32)):
    sys.exit("the scan is wrong")
print(json.dumps(times[5:]))
