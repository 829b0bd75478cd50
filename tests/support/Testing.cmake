# Labels choose the builds that run a test:
#   once     slow, or blind to the compiler and the sanitizers: the default build only
#   preload  needs `mpislice run`, whose allocator hooks cannot share a process with ASan's
mpislice_require(MPS_CMOCKA cmocka libcmocka-dev)
find_program(MPISLICE_PYTEST NAMES pytest-3 pytest)
if(NOT MPISLICE_PYTEST)
  message(FATAL_ERROR "The tests need pytest. On Debian or Ubuntu, install python3-pytest, "
                      "or configure with -DBUILD_TESTING=OFF.")
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(MPISLICE_TEST_SUPPORT ${CMAKE_CURRENT_LIST_DIR})

# mpi.env keeps MPI on this machine, and keeps ranks from waiting in MPI_Finalize: Open MPI 4.1's
# launcher can deadlock if one waits there while another aborts.
# Tests share the cores, so their ranks yield and are unbound.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/mpi.env MPISLICE_TEST_ENVIRONMENT)
list(APPEND MPISLICE_TEST_ENVIRONMENT
  OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_hwloc_base_binding_policy=none
  ASAN_OPTIONS=detect_leaks=0
  PYTHONDONTWRITEBYTECODE=1
  MPISLICE_TEST_BUILD=${PROJECT_BINARY_DIR})
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
if(launcher MATCHES HYDRA AND NOT MPISLICE_SANITIZE)
  add_library(yield_when_idle MODULE ${CMAKE_CURRENT_LIST_DIR}/yield_when_idle.c)
  target_link_libraries(yield_when_idle PRIVATE ${CMAKE_DL_LIBS})
  list(APPEND MPISLICE_TEST_ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:yield_when_idle>)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/build.json.in ${PROJECT_BINARY_DIR}/tests/build.json @ONLY)

function(mpislice_limit_test name timeout labels)
  if(NOT timeout)
    set(timeout 300)
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout} LABELS "${labels}"
    ENVIRONMENT "${MPISLICE_TEST_ENVIRONMENT};MPISLICE_LOG_DIR=${PROJECT_BINARY_DIR}/tests/logs")
endfunction()

# mpislice_test_program(<name> <source>...): a program in tests/bin, linked with the library.
function(mpislice_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${MPISLICE_TEST_SUPPORT})
  target_link_libraries(${name} PRIVATE mpislice Threads::Threads)
endfunction()

# mpislice_mpi_test(<program> RANKS <n>... [EACH_TUNING] [ALONE] [ARGUMENT a] [LABELS ...] [TIMEOUT s]):
# a test for each rank count. With EACH_TUNING, slices take the routes of every processor. ALONE is
# for ranks that wait so often that yielding to another test would slow them several times.
function(mpislice_mpi_test program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EACH_TUNING;ALONE" "TIMEOUT;ARGUMENT" "RANKS;LABELS")
  set(suffixes ranks)
  if(arg_EACH_TUNING)
    set(suffixes ranks.xeon ranks.sapphire ranks.zen3 ranks.zen4 ranks.zen5)
  endif()
  foreach(ranks IN LISTS arg_RANKS)
    foreach(suffix IN LISTS suffixes)
      set(name ${program}.${ranks}_${suffix})
      add_test(NAME ${name}
        COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:${program}> ${arg_ARGUMENT})
      mpislice_limit_test(${name} "${arg_TIMEOUT}" "${arg_LABELS}")
      set_tests_properties(${name} PROPERTIES RUN_SERIAL ${arg_ALONE})
      string(REGEX REPLACE "^ranks\\.?" "" tuning ${suffix})
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT MPISLICE_TUNING=${tuning})
    endforeach()
  endforeach()
endfunction()

# mpislice_script_test(<file.py> [LABELS ...] [TIMEOUT s]): a pytest file that uses harness.py.
function(mpislice_script_test file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" TIMEOUT LABELS)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${MPISLICE_PYTEST} -q -rs ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  mpislice_limit_test(${name} "${arg_TIMEOUT}" "${arg_LABELS}")
endfunction()

add_library(test_suite OBJECT ${CMAKE_CURRENT_LIST_DIR}/mpi_suite.c
  ${CMAKE_CURRENT_LIST_DIR}/selection.c ${CMAKE_CURRENT_LIST_DIR}/specimen.c
  ${CMAKE_CURRENT_LIST_DIR}/ring.c ${CMAKE_CURRENT_LIST_DIR}/spy.c)
target_link_libraries(test_suite PUBLIC mpislice PkgConfig::MPS_CMOCKA)
target_compile_options(test_suite PRIVATE -O2) # its loops would take most of a debug build's time

# mpislice_suite(<name> ...): <name>.c, a cmocka program on mpi_suite.h, with mpislice_mpi_test's options.
function(mpislice_suite name)
  mpislice_test_program(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE test_suite)
  mpislice_mpi_test(${name} ${ARGN})
endfunction()
