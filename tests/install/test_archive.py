"""The Linux archive, used from C and C++."""

import shutil

import pytest

from support import build, hosts, packages

EXAMPLES = build.ROOT / "examples"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return packages.unpack("-linux-*.tar.gz", tmp_path_factory.mktemp("linux"))


def test_cpp_through_cmake(prefix, tmp_path):
    project = shutil.copytree(EXAMPLES / "cpp", tmp_path / "project")
    hosts.run(["cmake", "-S", project, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"])
    hosts.run(["cmake", "--build", tmp_path, "--target", "operations"])
    assert str(prefix / "lib" / "libcuferry.so.0") in hosts.run(["ldd", tmp_path / "operations"])
    for back_end in hosts.BACK_ENDS:
        printed = hosts.run([tmp_path / "operations"], env=packages.environment(back_end))
        hosts.assert_operations_output(printed, back_end)


def test_a_kernel_in_c_through_pkg_config(prefix, tmp_path):
    packages.require("pkg-config")
    environment = packages.environment("sim", PKG_CONFIG_PATH=str(prefix / "lib" / "pkgconfig"))
    assert hosts.run(["pkg-config", "--modversion", "cuferry"], env=environment) == f"{packages.VERSION}\n"
    flags = hosts.run(["pkg-config", "--cflags", "--libs", "cuferry"], env=environment).split()
    hosts.run(["cc", EXAMPLES / "own_kernel.c", *flags, f"-Wl,-rpath,{prefix}/lib", "-o", tmp_path / "program"])
    assert hosts.run([tmp_path / "program"], env=environment) == "2500009 items, 0 wrong\n"


@pytest.mark.parametrize(("profile", "cards"), [("maxwell", 1), ("display+compute", 2)])
def test_cuferry_info_checks_old_and_new_cards(prefix, profile, cards):
    printed = hosts.run([prefix / "bin" / "cuferry-info"], env=packages.environment("sim", CUSIM_PROFILE=profile))
    assert all(f"GPU {card}: ok" in printed for card in range(cards))


def test_the_c_tests_pass_on_glibc_2_17_itself(prefix, tmp_path):
    packages.require("micromamba")
    compiler = build.ROOT / "build" / "toolchain" / "bin" / "x86_64-conda-linux-gnu-gcc"
    system = hosts.run([compiler, "-print-sysroot"]).strip() + "/lib64"
    loader = [f"{system}/ld-2.17.so", "--library-path", f"{system}:{prefix}/lib"]
    assert "version 2.17" in hosts.run([*loader, f"{system}/libc.so.6"])
    for name in ("distance", "sort", "convolution", "bispectrum", "wavelet", "interface"):
        source = build.ROOT / "tests" / "c" / f"test_{name}.c"
        flags = [f"-I{prefix}/include", f"-L{prefix}/lib", "-lcuferry", "-lm", "-pthread"]
        hosts.run([compiler, "-O1", source, *flags, "-o", tmp_path / name])
        assert "checks held, 0 did not" in hosts.run([*loader, tmp_path / name], env=packages.environment())
