"""Times wavelet jobs that have no target: other grids, outputs, wavelets, windows and batches."""

from __future__ import annotations

from functools import partial

import numpy as np

from harness import Row
from run import main
from wavelets import Job, contest, multiples, octaves

# No two frequencies of a job add up to more than half the sample rate of 100 Hz.
GRID = octaves(0.5, 18, 100)
JOBS = {
    "linear grid of 192": Job((30_000,), multiples(0.125, 192), 1000),
    "linear grid of 400, f32 magnitude": Job(
        (8000,), multiples(1 / 16, 400), 2000, None, "magnitude", precision="single"
    ),
    "cross, 60 slow by 120 fast": Job((60_000,), octaves(0.1, 12, 60), 3000, frequencies2=octaves(5, 40, 120)),
    "cross, 1 by 300": Job((100_000,), multiples(6, 1), 1000, frequencies2=octaves(10, 150, 300)),
    "bicoherence": Job((50_000,), GRID, 2500, output="bicoherence"),
    "Morlet": Job((30_000,), GRID, 1000, wavelet="morlet"),
    "f0 of 0.3": Job((30_000,), GRID, 1000, f0=0.3),
    "f0 of 5, f32": Job((30_000,), GRID, 3000, f0=5, precision="single"),
    "windows of 1000 every 50": Job((30_000,), GRID, 1000, 50),
    "300 trials of 1000, bicoherence": Job((300, 1000), octaves(2, 10, 36), 1000, output="bicoherence"),
    "tiny: 16 frequencies, 1000 samples": Job((1000,), octaves(2, 5, 16), 250),
    "6 frequencies, 2000000 samples": Job((2_000_000,), octaves(0.7, 1, 6), 10_000),
    "600 frequencies, magnitude": Job((10_000,), octaves(0.4, 102, 600), 2500, output="magnitude"),
    "linear grid of 150, from linspace": Job((40_000,), np.linspace(0.3, 24, 150), 4000),
    "3 frequencies, 8000000 samples, f32": Job((8_000_000,), octaves(2, 1, 3), 100_000, precision="single"),
    "5000 trials of 200, bicoherence": Job((5000, 200), octaves(4, 6, 14), 200, output="bicoherence"),
    "f0 of 20": Job((40_000,), octaves(4, 30, 60), 8000, f0=20),
    "windows of 500 at every sample": Job((5000,), octaves(2, 8, 24), 500, 1, "magnitude"),
    "windows of 10": Job((20_000,), octaves(2, 8, 24), 10),
    "from 0.005 Hz, one window": Job((180_000,), octaves(0.005, 8, 72), 180_000, output="bicoherence"),
    "cross, 4 signals, Morlet, f32": Job(
        (4, 25_000), octaves(1, 10, 30), 5000, None, "stack", octaves(8, 30, 50), "morlet", 0.5, "single"
    ),
    "32 channels, 40 frequencies": Job((32, 15_000), octaves(1, 9, 40), 1500, 750),
    "transform of 1000000 at 3 frequencies": Job((1_000_000,), octaves(1, 1, 3)),
    "transform of 2000": Job((2000,), octaves(1, 8, 30)),
    "transform of 100000": Job((100_000,), GRID),
    "transform of 64x4000, f32": Job((64, 4000), octaves(1, 8, 40), precision="single"),
}
ROWS = [Row(name, True, None, partial(contest, job)) for name, job in JOBS.items()]


if __name__ == "__main__":
    main(ROWS, __doc__)
