"""What the tests of the Java, MATLAB and C++ bindings share."""

import os
import re
import subprocess

from support import build, kernels, sim

BACK_ENDS = ["cpu", "sim"]
JAR = build.ROOT / "build" / "java" / "cuferry.jar"


def environment(back_end):
    common = {**os.environ, "TEST_KERNELS": str(kernels.FILE)}
    if back_end == "cpu":
        return {**common, "CUFERRY_DEVICE": "cpu"}
    return {**common, **sim.environment("twins"), "CUFERRY_DEVICE": "gpu"}


def run(command, **options):
    """Return what a command printed, after checking that it succeeded."""
    child = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert child.returncode == 0, f"{command}\n{child.stdout}\n{child.stderr}"
    return child.stdout


def assert_example_output(printed, back_end):
    first, second = printed.splitlines()
    assert first.removesuffix(".0") == f"first to last: {5 * 599}"
    assert second == ("ran on CPU" if back_end == "cpu" else "ran on GPU 0 (Simulated H100)")


def assert_operations_output(printed, back_end):
    names = ["distances", "pdist", "nearest", "sort", "convolution", "bispectrum"]
    device = "CPU"
    if back_end != "cpu":
        names, device = [*names, "kernel"], "GPU 0 (Simulated H100)"
    # Only some of the examples have a part on GPU arrays.
    printed = printed.removesuffix(f"GPU arrays: right on {device}\n")
    assert printed == "".join(f"{name}: right on {device}\n" for name in names)


class Page:
    """The code blocks of docs/<language>.md. A comment such as `d is 5 10; i is 1` gives values to check."""

    CLAIM = re.compile(r"(?://|%|;) ([\w.(), :\[\]]+?) is (-?\d[-\d. ]*)(?=;|$)")

    def __init__(self, language):
        self.text = (build.ROOT / "docs" / f"{language}.md").read_text()
        self.examples = {path.name: path.read_text() for path in (build.ROOT / "examples" / language).iterdir()}
        blocks = re.findall(rf"^```{language}\n(.*?)^```$", self.text, re.MULTILINE | re.DOTALL)
        self.shown = {name for name, code in self.examples.items() if code in blocks}
        self.lines = "".join(block for block in blocks if block not in self.examples.values()).splitlines()

    def snippets(self):
        """Return the blocks that are no whole example, calling `show` on each expression that a comment is about."""
        return "".join(
            f"{line}\n" + "".join(f"show({expression});\n" for expression, _ in self.CLAIM.findall(line))
            for line in self.lines
        )

    def assert_claims(self, printed):
        """Check what `show` printed: for each call, a line of "shown" and the numbers."""
        claimed = [values for line in self.lines for _, values in self.CLAIM.findall(line)]
        shown = re.findall(r"^shown(.*)$", printed, re.MULTILINE)
        assert len(claimed) >= 10
        assert [[round(float(value), 3) for value in re.findall(r"[^][, ]+", line)] for line in shown] == [
            [float(value) for value in values.split()] for values in claimed
        ]

    def assert_has_every_example(self):
        for name in self.examples.keys() - self.shown:
            assert f"/{name})" in self.text, f"the page neither shows {name} as it is nor links to it"
