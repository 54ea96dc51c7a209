"""Jobs on which the promises are tested. An operation lists its own in a module here, and so gets all those tests."""

import importlib
import pkgutil

import pytest

from support.jobs import distance

# The distance jobs come first: tests of the pipeline alone pick them by index.
_OTHERS = [found.name for found in pkgutil.iter_modules(__path__) if found.name not in ("distance", "job")]
_MODULES = [distance, *(importlib.import_module(f"{__name__}.{name}") for name in _OTHERS)]

# A few milliseconds each, yet several chunks and launches within SMALL_LIMIT. They run once for each of their
# driver calls.
SMALL_LIMIT = 256 << 10
SMALL = [job for module in _MODULES for job in module.SMALL]

# Under a second each on the simulator, and many launches on its slow card. They use over 2 MiB of GPU memory
# when they may, and also work within MEDIUM_LIMIT.
MEDIUM_LIMIT = 1 << 20
MEDIUM = [job for module in _MODULES for job in module.MEDIUM]

# Small jobs that between them reach every kernel, for compute-sanitizer. `make check-sanitized` sees to that.
SANITIZE = [job for module in _MODULES for job in module.SANITIZE]

# Small jobs that reach the paths that only arrays on a GPU take. A module may list some, such as strided views, as
# GPU_ARRAYS. They run with their arrays moved, as do all of the above.
GPU_ARRAYS = [job for module in _MODULES for job in getattr(module, "GPU_ARRAYS", [])]


def on_gpu(jobs):
    return [job.on_gpu() for job in jobs]


def each(jobs):
    """Parametrize a test's `job`."""
    return pytest.mark.parametrize("job", jobs, ids=lambda job: job.name)
