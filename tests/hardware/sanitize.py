"""What compute-sanitizer watches: the small jobs of every operation, whole and in pieces, and those listed as
SANITIZE to reach its other kernels. Each runs from host arrays, and as "<name>-gpu-arrays" from arrays on the GPU."""

import argparse
import re
import time

import cuferry
from support import jobs

HOST = jobs.SMALL + jobs.SANITIZE + jobs.distance.TREES
# A tool slows the kernels so much that the usual budget would cut them into launches of a few blocks.
LAUNCH_BUDGET = 60


def run(started, limit):
    cuferry.release_pools()  # a reused buffer may be larger than needed, and hide an overrun
    started.run(device="gpu", memory_limit=limit, streams=2, launch_budget=LAUNCH_BUDGET)
    return cuferry.last_report()


def run_whole_and_in_pieces(job, few_pieces):
    started = job.start()
    peak = run(started, None).peak_gpu_bytes
    if "tree" in job.name:  # which cannot be cut
        return
    if not few_pieces:
        run(started, jobs.SMALL_LIMIT)
    elif peak > jobs.SMALL_LIMIT and "boxes" not in job.name:  # their peak is that of a search, without the index
        run(started, max(jobs.SMALL_LIMIT, peak * 2 // 3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run only the jobs whose names match this")
    parser.add_argument("--start", type=int, default=0, help="the number of the first job, to resume a run")
    parser.add_argument("--few-pieces", action="store_true", help="take only a third of each job's memory away")
    args = parser.parse_args()
    for number, job in enumerate(HOST + jobs.on_gpu(HOST + jobs.GPU_ARRAYS)):
        if number >= args.start and re.search(args.pattern, job.name):
            start = time.monotonic()
            run_whole_and_in_pieces(job, args.few_pieces)
            print(f"{number} {job.name} is right, after {time.monotonic() - start:.2f} s")


if __name__ == "__main__":
    main()
