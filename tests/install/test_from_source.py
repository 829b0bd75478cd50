"""Building from the sources: as a subproject, in C alone, and with a dependency missing."""

import json
import re
import shutil
from pathlib import Path

import pytest
from consumers import SAME_MPI, assert_runs, configure_consumer
from harness import CONFIG, HAS_BOOST, HAS_OTHER_MPI, OTHER_MPI, SOURCE, checked, run

NO_CXX = {"CXX": "/no/such/compiler"}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A git repository of the working files."""
    copy = tmp_path_factory.mktemp("sources") / "mpislice"
    shutil.copytree(SOURCE, copy, ignore=shutil.ignore_patterns("build", ".*", "mpislice-logs"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        checked(["git", *command], cwd=copy, env={"GIT_CONFIG_GLOBAL": "/dev/null"})
    return copy


def test_fetch_content_builds_no_tests_and_leaves_the_parents_flags_alone(sources, tmp_path):
    programs = ["app_c", "app_boost"] if HAS_BOOST else ["app_c"]
    options = [f"-DGIT_URL=file://{sources}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *SAME_MPI]
    build = configure_consumer(tmp_path, "C;CXX" if HAS_BOOST else "C", *options)
    checked(["cmake", "--build", build, "--target", *programs])
    for program in programs:
        assert_runs(build / program)

    commands = json.loads((build / "compile_commands.json").read_text())
    folders = {Path(each["file"]).relative_to(tmp_path).parts[:4] for each in commands}
    assert {parts[3] for parts in folders if parts[0] == "build"} == {"src"}
    (own,) = [each["command"] for each in commands if each["file"].endswith("/app.c")]
    assert not [word for word in own.split() if word.startswith(("-W", "-O", "-D", "-std", "-f"))]
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()


def configure(sources, build, *options, env=None):
    command = ["cmake", "-GNinja", "-S", sources, "-B", build, "-DBUILD_TESTING=OFF", *options]
    result = run([*command, f"-DMPI_C_COMPILER={CONFIG['mpicc']}"], env={**NO_CXX, **(env or {})})
    return result.returncode, " ".join((result.stdout + result.stderr).split())


def add_module(folder, module):
    """Shows pkg-config one more module, but none of those that it requires privately."""
    libraries = checked(["pkg-config", "--cflags", "--libs", module])
    text = f"Name: {module}\nDescription:\nVersion: 1\nLibs: {libraries}"
    (folder / f"{module}.pc").write_text(text)


def test_each_missing_dependency_is_named_and_the_library_needs_only_libunwind(sources, tmp_path):
    build = tmp_path / "build"
    env = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}

    def assert_names(package, *options):
        status, output = configure(sources, build, *options, env=env)
        assert status != 0 and f"install {package}" in output, output

    assert_names("libopenmpi-dev", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON")
    assert_names("libunwind-dev", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=OFF")
    add_module(tmp_path, "libunwind")
    assert_names("libdw-dev")
    assert_names("g++", "-DMPISLICE_TOOLS=OFF", "-DMPISLICE_BOOST=ON")

    options = ["-DMPISLICE_BOOST=AUTO", "-DCMAKE_BUILD_TYPE=None"]
    options += ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
    status, output = configure(sources, build, *options, env=env)
    assert status == 0 and "without the C++ bindings" in output, output
    checked(["cmake", "--build", build])
    checked(["cmake", "--install", build, "--prefix", tmp_path / "prefix"])
    assert not list((tmp_path / "prefix").rglob("*boost*.cmake"))
    consumer = configure_consumer(tmp_path / "user", "C", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    checked(["cmake", "--build", consumer])
    assert_runs(consumer / "app_c")


def test_without_boost_the_bindings_are_left_out_unless_asked_for(sources, tmp_path):
    env = {"CXX": "c++"}
    status, output = configure(sources, tmp_path, "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON", env=env)
    assert status == 0 and "libboost-mpi-dev" in output, output
    status, output = configure(sources, tmp_path, "-DMPISLICE_BOOST=ON", env=env)
    assert status != 0 and "install libboost-mpi-dev" in output, output


@pytest.mark.skipif(not HAS_OTHER_MPI, reason="needs two MPIs")
@pytest.mark.parametrize("option", ["MPI_C_COMPILER", "CMAKE_C_COMPILER"])
def test_naming_one_wrapper_chooses_all_of_its_mpi_for_users_too(sources, tmp_path, option):
    command = ["cmake", "-GNinja", "-S", sources, "-B", tmp_path, "-DBUILD_TESTING=OFF"]
    for _ in range(2):
        checked([*command, f"-D{option}=mpicc.{OTHER_MPI}", "-DMPISLICE_TOOLS=OFF"])
    config = (tmp_path / "mpislice-config.cmake").read_text()
    tools = {shutil.which(f"{tool}.{OTHER_MPI}") for tool in ("mpicc", "mpicxx", "mpiexec")}
    assert set(re.findall(r'EXISTS "([^$"]+)"', config)) == tools
    assert f"lib{OTHER_MPI}-dev" in (tmp_path / "CPackConfig.cmake").read_text()
