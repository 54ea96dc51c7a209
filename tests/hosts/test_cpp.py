"""The C++ headers, used from separate CMake projects through an installation."""

import pytest

from support import build, hosts, installed


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return installed.installation(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def built(tmp_path_factory, prefix):
    folder = tmp_path_factory.mktemp("cpp")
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


@pytest.mark.parametrize("back_end", hosts.BACK_ENDS)
def test_every_operation(built, back_end):
    printed = hosts.run([built / "examples" / "operations"], env=hosts.environment(back_end))
    hosts.assert_operations_output(printed, back_end)
    assert ("GPU arrays: right" in printed) == (back_end == "sim")


def test_docs(prefix, tmp_path):
    page = hosts.Page("cpp")
    page.assert_has_every_example()
    source = f"""
        #include <atomic>
        #include <cuferry.hpp>
        #include <iostream>
        template <class T> void show(const T &values) {{
            std::cout << "shown";
            if constexpr (std::is_arithmetic_v<T>) std::cout << " " << values;
            else for (const auto &value : values) std::cout << " " << value;
            std::cout << "\\n";
        }}
        int main() {{ {page.snippets()} }}"""
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lcuferry"]
    hosts.run(["c++", "-std=c++17", "-xc++", "-", "-o", tmp_path / "page", *flags], input=source)
    page.assert_claims(hosts.run([tmp_path / "page"], env=hosts.environment("sim")))
