if(NOT MPISLICE_HAS_BOOST)
  return()
endif()

find_package(Boost QUIET CONFIG COMPONENTS unit_test_framework)
if(NOT TARGET Boost::unit_test_framework)
  mpislice_missing("Boost.Test for its tests" libboost-test-dev
                   " Or configure with -DBUILD_TESTING=OFF.")
endif()

# One translation unit, because Boost's headers are most of the compile time. C++20, for std::span;
# the examples and test_compiling.py cover C++17.
mpislice_test_program(bindings_test main_test.cpp containers_test.cpp point_to_point_test.cpp
                      requests_test.cpp collectives_test.cpp reductions_test.cpp
                      runs_test.cpp steady_state_test.cpp)
target_link_libraries(bindings_test PRIVATE mpislice::boost Boost::unit_test_framework)
target_compile_options(bindings_test PRIVATE -O0)
set_target_properties(bindings_test PROPERTIES CXX_STANDARD 20 UNITY_BUILD ON
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
mpislice_mpi_test(bindings_test RANKS 2 5)

mpislice_script_test(test_compiling.py LABELS once)
if(MPISLICE_TOOLS)
  mpislice_test_program(fatal_misuses fatal_misuses.cpp)
  target_link_libraries(fatal_misuses PRIVATE mpislice::boost)
  mpislice_script_test(test_fatal_misuses.py)
endif()
