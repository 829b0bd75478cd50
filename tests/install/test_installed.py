"""An installed tree that has been moved, and the Debian package."""

import re
import shlex
import shutil

import pytest
from consumers import assert_runs, configure_consumer, copy_consumer
from harness import BUILD, CONFIG, HAS_BOOST, HAS_OTHER_MPI, OTHER_MPI, SOURCE
from harness import checked, compile_program, mpirun, run

needs_boost = pytest.mark.skipif(not HAS_BOOST, reason="built without Boost.MPI")
STRICT = ["-g", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    checked(["cmake", "--install", BUILD, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved")


def build_with_pkg_config(prefix, folder, name):
    (found,) = prefix.rglob("mpislice.pc")
    command = ["pkg-config", "--cflags", "--libs", "mpislice"]
    flags = shlex.split(checked(command, env={"PKG_CONFIG_PATH": str(found.parent)}))
    return compile_program(copy_consumer(folder) / name, folder / "app", *STRICT, *flags)


def test_pkg_config_is_enough_for_mpicc_and_brings_no_boost(prefix, tmp_path):
    program = build_with_pkg_config(prefix, tmp_path, "app.c")
    assert_runs(program)
    assert "libboost" not in checked(["readelf", "-d", program])


@needs_boost
def test_pkg_config_is_enough_for_mpicxx(prefix, tmp_path):
    assert_runs(build_with_pkg_config(prefix, tmp_path, "app.cpp"))


@pytest.mark.parametrize(
    "language, program", [("C", "app_c"), pytest.param("CXX", "app_boost", marks=needs_boost)]
)
def test_find_package_brings_the_dependencies(language, program, prefix, tmp_path):
    build = configure_consumer(tmp_path, language, f"-DCMAKE_PREFIX_PATH={prefix}")
    checked(["cmake", "--build", build])
    assert_runs(build / program)


def build_project(prefix, folder, text, *options):
    """Builds a project of these CMake lines, beside the consumer's sources."""
    source = copy_consumer(folder)
    (source / "CMakeLists.txt").write_text(text)
    checked(["cmake", "-GNinja", source, f"-DCMAKE_PREFIX_PATH={prefix}", *options], cwd=folder)
    checked(["cmake", "--build", folder])
    return folder / "app"


def test_find_package_suits_an_old_project_and_keeps_its_boost_libraries(prefix, tmp_path):
    text = """cmake_minimum_required(VERSION 3.1)
        project(old)
        set(Boost_LIBRARIES m)
        find_package(mpislice REQUIRED)
        if(NOT Boost_LIBRARIES MATCHES "^m(;|$)")
          message(FATAL_ERROR "changed to ${Boost_LIBRARIES}")
        endif()
        add_executable(app app.c)
        target_link_libraries(app mpislice::mpislice)"""
    assert_runs(build_project(prefix, tmp_path, text, "-DCMAKE_POLICY_VERSION_MINIMUM=3.5"))


def test_find_package_follows_a_link_to_the_library_folder(prefix, tmp_path):
    """As /lib is one to /usr/lib."""
    (tmp_path / "root").mkdir()
    for folder in prefix.glob("lib*"):
        (tmp_path / "root" / folder.name).symlink_to(folder)
    build = configure_consumer(tmp_path, "C", f"-DCMAKE_PREFIX_PATH={tmp_path}/root")
    checked(["cmake", "--build", build])
    assert_runs(build / "app_c")


@needs_boost
def test_find_package_adds_boost_mpi_to_the_boost_libraries(prefix, tmp_path):
    text = """cmake_minimum_required(VERSION 3.16)
        project(bare CXX)
        find_package(Boost CONFIG COMPONENTS serialization)
        find_package(mpislice REQUIRED)
        if(NOT Boost_LIBRARIES MATCHES mpi)
          message(FATAL_ERROR "it is ${Boost_LIBRARIES}")
        endif()"""
    build_project(prefix, tmp_path, text, f"-DBoost_DIR={CONFIG['boost_dir']}")


@pytest.mark.skipif(not HAS_OTHER_MPI, reason="needs two MPIs")
def test_a_program_for_another_mpi_does_not_compile(prefix, tmp_path):
    command = [f"mpicc.{OTHER_MPI}", "-fsyntax-only", f"-I{prefix}/include", "app.c"]
    result = run(command, cwd=copy_consumer(tmp_path))
    assert result.returncode != 0 and "this mpislice was built for" in result.stderr


def test_the_moved_command_finds_the_library_that_it_preloads(prefix, tmp_path):
    command = ["env", "-u", "LD_LIBRARY_PATH", prefix / "bin/mpislice", "run"]
    program = build_with_pkg_config(prefix, tmp_path, "app.c")
    job = mpirun(1, [*command, program, "overrun"], tmp_path / "logs")
    assert job.status != 0
    assert job.findings()[0]["kind"] == "extent"

    maps = checked([*command, "cat", "/proc/self/maps"])
    libraries = re.findall(r"/\S*libmpislice\S*", maps)
    assert libraries and all(path.startswith(str(prefix)) for path in libraries)


def test_nothing_installed_points_back_to_the_checkout(prefix):
    for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert not re.search(f"{SOURCE}/include|{BUILD}/", path.read_text()), path
    for path in [prefix / "bin/mpislice", *prefix.rglob("*.so")]:
        assert f"{BUILD}/" not in checked(["readelf", "-d", path])


def test_the_library_has_a_soname_and_exports_only_its_public_names(prefix):
    (library,) = prefix.rglob("libmpislice.so")
    assert "[libmpislice.so.0]" in checked(["readelf", "-d", library])
    exported = set(checked(["nm", "-D", "--defined-only", "-j", library]).split())
    headers = "".join(path.read_text() for path in (prefix / "include/mpislice").glob("*.h"))
    assert exported == set(re.findall(r"^MPS_API\b[^;]*?\b(mps_\w+)\(", headers, re.MULTILINE))


@pytest.mark.skipif(not shutil.which("man"), reason="man is not installed")
def test_the_man_page_has_every_command_and_option(prefix):
    (page,) = prefix.rglob("mpislice.1")
    result = run(["man", "--warnings", "-l", page], env={"LC_ALL": "C", "MANWIDTH": "200"})
    assert (result.returncode, result.stderr) == (0, "")
    mpislice = prefix / "bin/mpislice"
    commands = re.findall(r"^  (\w+)  ", checked([mpislice, "--help"]), re.MULTILINE)
    assert len(commands) >= 3
    for command in commands:
        assert f"mpislice {command}" in result.stdout
        usage = checked([mpislice, command, "--help"])
        for option in re.findall(r"^ +(?:-., )?(--[a-z-]+)", usage, re.MULTILINE):
            assert option in result.stdout


@pytest.mark.skipif(
    not (shutil.which("dpkg-shlibdeps") and CONFIG["mpicc"].startswith("/usr/bin/")),
    reason="needs Debian's tools and Debian's MPI",
)
def test_the_debian_package_has_its_dependencies_and_works(tmp_path):
    checked(["cpack", "-G", "DEB", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path])
    (package,) = tmp_path.glob("mpislice_*.deb")
    depends = checked(["dpkg-deb", "--field", package, "Depends"])
    for name in ["libunwind", "libdw", "libjansson", "libc6", "mpi"]:
        assert name in depends
    assert ("libboost-mpi-dev" in depends) == HAS_BOOST
    assert "cmocka" not in depends

    checked(["dpkg-deb", "--extract", package, tmp_path / "root"])
    assert list(tmp_path.glob("root/usr/share/man/man1/mpislice.1*"))
    assert "mpislice" in checked([tmp_path / "root/usr/bin/mpislice", "--version"])
    assert_runs(build_with_pkg_config(tmp_path / "root/usr", tmp_path, "app.c"))
