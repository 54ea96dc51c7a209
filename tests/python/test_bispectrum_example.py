"""examples/python/bicoherence.py tells its two triads apart, in figures and in the picture."""

import re
import runpy
import sys

import numpy as np
from matplotlib import colormaps, image

from support import build


def test_only_the_coupled_triad_has_a_peak(tmp_path, monkeypatch, capsys):
    picture = tmp_path / "triads.png"
    monkeypatch.setattr(sys, "argv", ["bicoherence.py", str(picture)])
    runpy.run_path(str(build.ROOT / "examples" / "python" / "bicoherence.py"), run_name="__main__")
    coupled, uncoupled = np.array(re.findall(r"\d+\.\d*", capsys.readouterr().out), float).reshape(2, 4)
    np.testing.assert_allclose(coupled[:3], uncoupled[:3], rtol=0.05)
    assert coupled[3] > 0.8
    assert uncoupled[3] < 0.02

    pixels = image.imread(picture)[:, :, None]
    high = (np.abs(pixels - colormaps["viridis"](np.linspace(0.75, 1, 9))).max(axis=-1) < 0.05).any(axis=-1)
    _, left_map, right_map = np.array_split(high[:, : high.shape[1] * 9 // 10], 3, axis=1)  # without the colour bar
    assert left_map.any()
    assert not right_map.any()
