"""What compute-sanitizer watches: the small jobs of every operation, whole and in pieces, and those listed as
SANITIZE to reach its other kernels. Each runs from host arrays, and as "<name>-gpu-arrays" from arrays on the GPU.
An argument keeps only the jobs with that text in their names."""

import sys

import cuferry
from support import jobs

HOST = jobs.SMALL + jobs.SANITIZE + jobs.distance.TREES

for job in HOST + jobs.on_gpu(HOST + jobs.GPU_ARRAYS):
    if "".join(sys.argv[1:]) in job.name:
        started = job.start()
        for limit in (None,) if "tree" in job.name else (None, jobs.SMALL_LIMIT):
            cuferry.release_pools()  # a reused buffer may be larger than needed, and hide an overrun
            started.run(device="gpu", memory_limit=limit, streams=2)
        print(job.name, "is right")
