"""What the tests of the Java, MATLAB and C++ bindings share."""

import os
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
    device = "CPU" if back_end == "cpu" else "GPU 0 (Simulated H100)"
    assert printed == "".join(
        f"{name}: right on {device}\n" for name in ("distances", "sort", "convolution", "bispectrum")
    )


def assert_page_shows_examples(language):
    page = (build.ROOT / "docs" / f"{language}.md").read_text()
    examples = list((build.ROOT / "examples" / language).iterdir())
    assert examples
    for example in examples:
        assert f"\n{example.read_text()}```\n" in page, f"docs/{language}.md does not show {example.name} as it is"
