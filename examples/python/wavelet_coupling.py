"""Plots when a phase coupling switches on and off, with a significance level from surrogates. It needs Matplotlib.

The signal is noise and three rhythms whose phases wander, the third near the sum of the other two's frequencies. For a
while the third's phase follows the sum of theirs, as when a nonlinearity makes it from them. Its power never changes.

usage: python wavelet_coupling.py [picture.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import cuferry

RATE, SECONDS = 50, 300
LOW, HIGH = 4.0, 7.0  # Hz
ON, OFF = 100, 200  # s
WINDOW, HOP = 20 * RATE, 2 * RATE
F0, SURROGATES = 2, 99
RANDOM = np.random.default_rng(1)


def recording() -> NDArray[np.float64]:
    """Return the signal, whose rhythms are coupled from ON to OFF."""
    seconds = np.arange(RATE * SECONDS) / RATE
    # Each phase advances from one sample to the next by its frequency and a random step.
    steps = 2 * np.pi * np.array([[LOW], [HIGH], [LOW + HIGH]]) / RATE + RANDOM.normal(0, 0.13, (3, len(seconds)))
    coupled = (seconds >= ON) & (seconds < OFF)
    steps[2, coupled] = steps[0, coupled] + steps[1, coupled]
    return np.asarray(np.cos(steps.cumsum(axis=1)).sum(axis=0) + RANDOM.standard_normal(len(seconds)))


def surrogates(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return signals with the power spectrum of x and random phases, which destroy any coupling."""
    spectrum = np.fft.rfft(x)
    return np.fft.irfft(spectrum * np.exp(2j * np.pi * RANDOM.random((SURROGATES, len(spectrum)))), len(x))


def main() -> None:
    """Print when the coupling is significant, and save the picture."""
    x, hertz = recording(), cuferry.log_frequencies(2, 12, voices=16)
    maps = cuferry.wavelet_bispectrum(x, hertz, RATE, WINDOW, HOP, "bicoherence", f0=F0)
    seconds = (np.arange(len(maps)) * HOP + WINDOW / 2) / RATE

    # The signal and all its surrogates are one batch, at the one pair of frequencies.
    batch = np.vstack([x, surrogates(x)])
    courses = cuferry.wavelet_bispectrum(batch, [LOW], RATE, WINDOW, HOP, "bicoherence", frequencies2=[HIGH], f0=F0)
    course, by_chance = courses[0, :, 0, 0], courses[1:, :, 0, 0]
    # Each surrogate counts with its highest window, so the level holds for the whole recording at once.
    level = np.quantile(by_chance.max(axis=1), 0.95, method="higher")
    significant = seconds[course > level]
    print(f"The bicoherence is above {level:.2f} from {significant[0]:.0f} s to {significant[-1]:.0f} s.")

    figure = Figure(figsize=(8, 5.4), layout="constrained")
    panels = figure.subplot_mosaic("abc;ttt")
    for name, moment in zip("abc", (ON / 2, (ON + OFF) / 2, (OFF + SECONDS) / 2), strict=True):
        axes = panels[name]
        mesh = axes.pcolormesh(hertz, hertz, maps[np.searchsorted(seconds, moment)], vmin=0, vmax=1)
        axes.set(title=f"At {moment:.0f} s", xlabel="f₁ (Hz)", xscale="log", yscale="log", aspect="equal")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks([2, LOW, HIGH, 12], ["2", f"{LOW:g}", f"{HIGH:g}", "12"])
        axes.minorticks_off()
    panels["a"].set(ylabel="f₂ (Hz)")
    figure.colorbar(mesh, ax=panels["c"], label="Bicoherence", shrink=0.8)

    axes = panels["t"]
    axes.axvspan(ON, OFF, color="0.9", label="Truly coupled")
    axes.plot(seconds, course, label=f"At {LOW:g} and {HIGH:g} Hz")
    axes.axhline(level, color="C3", linestyle="--", label=f"p = 0.05, {SURROGATES} surrogates")
    axes.set(xlabel="Time (s)", ylabel="Bicoherence", xlim=(0, SECONDS), ylim=(0, 1))
    axes.legend(loc="upper left", frameon=False, fontsize="small")
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "wavelet-coupling.png")


if __name__ == "__main__":
    main()
