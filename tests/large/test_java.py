import os
import shutil

import pytest

from support import build, hosts


def test_a_result_of_more_than_2_to_the_31_entries(device):
    if not (hosts.JAR.exists() and shutil.which("javac")):
        pytest.skip("needs a JDK and `make jar`")
    command = ["java", "-Xmx64m", "-cp", hosts.JAR, build.ROOT / "examples" / "java" / "LargeResult.java", "46342"]
    printed = hosts.run(command, env={**os.environ, "CUFERRY_DEVICE": device})
    assert printed == f"{46342**2} distances, ending in 2.0 1.0\n"
