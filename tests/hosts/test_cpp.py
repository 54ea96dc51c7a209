"""The C++ headers, used from separate CMake projects through an installation."""

import pytest

from support import build, hosts, installed


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpp")
    prefix = installed.installation(folder)
    for project in ("tests", "examples"):
        hosts.run(
            ["cmake", "-S", build.ROOT / project / "cpp", "-B", folder / project, f"-DCMAKE_PREFIX_PATH={prefix}"]
        )
        hosts.run(["cmake", "--build", folder / project, "--parallel", "2"])
    return folder


@pytest.mark.parametrize("back_end", hosts.BACK_ENDS)
def test_binding(built, back_end):
    declared = sum(path.read_text().count("\nstatic Test ") for path in (build.ROOT / "tests" / "cpp").glob("*.cpp"))
    assert hosts.run([built / "tests" / "cpp_tests"], env=hosts.environment(back_end)).count("passed: ") == declared


@pytest.mark.parametrize("back_end", hosts.BACK_ENDS)
def test_example(built, back_end):
    printed = hosts.run([built / "examples" / "distances"], env=hosts.environment(back_end))
    hosts.assert_example_output(printed, back_end)


def test_docs_show_the_example():
    hosts.assert_page_shows_examples("cpp")
