"""examples/python/wavelet_coupling.py finds when its coupling is on, in figures and in the picture."""

import re
import runpy
import sys

import numpy as np
from matplotlib import colormaps, image

from support import build


def test_the_coupling_is_significant_only_while_it_is_on(tmp_path, monkeypatch, capsys):
    picture = tmp_path / "coupling.png"
    monkeypatch.setattr(sys, "argv", ["wavelet_coupling.py", str(picture)])
    example = runpy.run_path(str(build.ROOT / "examples" / "python" / "wavelet_coupling.py"), run_name="__main__")
    level, start, end = map(float, re.findall(r"\d+\.?\d*", capsys.readouterr().out))
    assert 0.1 < level < 0.7
    np.testing.assert_allclose(
        [start, end], [example["ON"], example["OFF"]], atol=example["WINDOW"] / example["RATE"] / 2
    )

    pixels = image.imread(picture)
    maps = pixels[: len(pixels) // 2, : pixels.shape[1] * 7 // 8, None]  # without the colour bar
    high = (np.abs(maps - colormaps["viridis"](np.linspace(0.7, 1, 9))).max(axis=-1) < 0.05).any(axis=-1)
    assert [third.any() for third in np.array_split(high, 3, axis=1)] == [False, True, False]
