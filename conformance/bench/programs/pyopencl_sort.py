"""Times pyopencl's radix sort of 32-bit keys, checks it, and prints the times in seconds as JSON."""

import json
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.algorithm import RadixSort
from pyopencl.tools import ImmediateAllocator, MemoryPool

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
# Each pass makes new arrays. With a pool, the time is the sort's and not the allocator's.
pool = MemoryPool(ImmediateAllocator(queue))
sort = RadixSort(context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
host = np.random.default_rng(1).integers(0, 1 << 32, int(sys.argv[1]), dtype=np.uint32)
keys = pyopencl.array.to_device(queue, host, allocator=pool)

times = []
for _ in range(12):
    start = time.perf_counter()
    (result,), _ = sort(keys, key_bits=32)
    queue.finish()
    times.append(time.perf_counter() - start)

if not np.array_equal(result.get(), np.sort(host)):
    sys.exit("the sort is wrong")
print(json.dumps(times[3:]))
